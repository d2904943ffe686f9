/* The page and the heatmap that a job may ask of an audit. */
#ifndef HU_API_PICTURES_H
#define HU_API_PICTURES_H

#include "api/job.h"
#include "audit/html/page.h"

/* With no room if the job asks for neither. */
hu_gallery hu_job_gallery(const hu_job *job);

hu_status hu_check_picture_paths(const hu_job *job);

/* For a report that has its page, if the job wants one. */
hu_status hu_save_pictures(const hu_job *job, const hu_gallery *gallery, hu_report *report);

/* Returns `status`, after putting the flag before an error. */
hu_status hu_for_flag(hu_context *ctx, const char *flag, hu_status status);

#endif
