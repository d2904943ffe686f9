/* The inputs that a job takes, alike for an operator and a model. */
#ifndef HU_API_SLOTS_H
#define HU_API_SLOTS_H

#include "api/names.h"

typedef struct hu_slots {
    const hu_job *job;
    int count;
    int positional; /* the first so many are filled by position; the rest have defaults */
    /* Of a model. */
    hu_indices values;
    int *of_value; /* each value's slot, or HU_NONE */
    hu_near_names near;
} hu_slots;

/* Free them even on failure. */
hu_status hu_slots_new(const hu_job *job, hu_slots *slots);
void hu_slots_free(hu_slots *slots);

/* For use inside a printf call. */
hu_list_text hu_slot_name(const hu_slots *slots, int slot);

/* HU_NONE if there is none. */
int hu_slot_named(const hu_slots *slots, const char *name);

/* Whether the name is that of an output or another tensor that is no input. */
bool hu_names_no_slot(const hu_slots *slots, const char *name);

/* "'name' problem: conv2d takes x, w, b". */
hu_status hu_fail_about_slots(const hu_slots *slots, const char *problem, const char *name);

/* For reading the source that goes into the slot, which may be past the last. */
hu_status hu_slot_source_options(const hu_slots *slots, int slot, hu_source_options *options);

/* The tensor as the slot takes it, or an error that says how it differs from what is declared. */
hu_status hu_slot_accept(const hu_slots *slots, int slot, const hu_named_tensor *found,
                         hu_tensor **tensor);

#endif
