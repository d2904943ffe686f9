/* One element at close range, for --at: its exact value, its neighbours, and each result. */
#ifndef HU_AUDIT_ELEMENT_H
#define HU_AUDIT_ELEMENT_H

#include "audit/audit.h"
#include "audit/report.h"

typedef struct hu_sighting {
    const hu_evaluated *evaluated;
    int64_t index; /* row-major */
    const char *tensor;
    const char *node; /* NULL outside a model */
    int sample;
    bool ends_stretch; /* the node's inputs are not the runner's own, but halfulp's */
    /* All NULL where there is no result. `got` is row-major and aligned. */
    const hu_result *result;
    hu_tensor *got;
    const hu_declaration *declaration;
} hu_sighting;

/* Start with all zeros but the context of the two texts. */
typedef struct hu_closeup {
    hu_text text;
    json_t *elements;
    hu_text last_head; /* the lines about the last exact value */
} hu_closeup;

/* Results of the same exact value as the last are listed under it. */
hu_status hu_closeup_add(hu_closeup *closeup, const hu_sighting *sighting);

/* Leaves it as at the start. */
void hu_closeup_clear(hu_closeup *closeup);

/* Appends it to a report. Takes over `fields`, and returns them extended, or NULL. */
json_t *hu_render_closeup(const hu_closeup *closeup, hu_text *text, json_t *fields);

#endif
