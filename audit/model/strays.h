/* How far a float tensor strays from the unrounded evaluation of a stretch. */
#ifndef HU_AUDIT_MODEL_STRAYS_H
#define HU_AUDIT_MODEL_STRAYS_H

#include "oracle/tensor.h"

/* Elements under an attention mask are so large that they would hide any error in the others, so
 * the two are measured apart. */
enum { HU_OPEN_ELEMENTS, HU_MASKED_ELEMENTS, HU_ELEMENT_CLASSES };

/* Over the elements where both are finite. */
typedef struct hu_stray {
    double rms[HU_ELEMENT_CLASSES];
    double max[HU_ELEMENT_CLASSES];
} hu_stray;

bool hu_has_mask(const hu_tensor *truth);

/* A NULL tensor is all zeros, which gives the truth's own size. */
hu_stray hu_stray_from(const hu_tensor *truth, bool has_mask, const hu_tensor *tensor);

void hu_stray_widen(hu_stray *stray, hu_stray other);

/* The largest ratio of the classes' RMS errors, or of their largest ones. */
double hu_rms_ratio(const hu_stray *stray, const hu_stray *yardstick);
double hu_max_ratio(const hu_stray *stray, const hu_stray *yardstick);

/* The elements where `got` is Inf or NaN and neither the truth nor the reference is the same, or is
 * a number and neither of them is. Where `witness` is not NULL, those where it and `got` have both
 * gone to Inf or NaN do not count. `format` is the one whose range `got` is held in. */
int64_t hu_special_mismatches(const hu_tensor *got, const hu_tensor *truth,
                              const hu_tensor *reference, const hu_tensor *witness,
                              const hu_format *format);

#endif
