/* Which tensors float16 cannot hold. */
#ifndef HU_AUDIT_MODEL_MISFITS_H
#define HU_AUDIT_MODEL_MISFITS_H

#include "audit/model/findings.h"

/* Adds one sample's tensor to what is known of its value. */
void hu_note_misfit(const hu_tensor *tensor, hu_misfit *misfit);

static inline bool hu_is_misfit(const hu_misfit *misfit)
{
    return misfit->overflows > 0 || misfit->is_tiny;
}

#endif
