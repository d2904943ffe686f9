/* What the options of `orders` set; api/options.c has their names and help. */
#ifndef HU_API_STUDY_OPTIONS_H
#define HU_API_STUDY_OPTIONS_H

#include "api/job.h"

hu_status hu_set_study_formats(hu_job *job, const char *value);
hu_status hu_set_study_trace(hu_job *job, const char *value);
hu_status hu_set_study_steps(hu_job *job, const char *value);
hu_status hu_set_study_shuffles(hu_job *job, const char *value);
hu_status hu_set_study_lines(hu_job *job, const char *value);
hu_status hu_set_study_delimiter(hu_job *job, const char *value);
hu_status hu_set_study_decimal(hu_job *job, const char *value);

#endif
