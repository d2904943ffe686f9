/* What the specification leaves open, or honest libraries commonly do. A result that takes a
 * liberty passes, and the audit names it. */
#ifndef HU_OPS_LIBERTY_H
#define HU_OPS_LIBERTY_H

typedef enum hu_liberty {
    HU_NO_LIBERTY,
    /* Of single elements: */
    HU_LIBERTY_NAN_IGNORED, /* a maximum or minimum passed over a NaN */
    HU_LIBERTY_UNSPECIFIED, /* as for a cast out of range, or which of two equal maxima is named */
    HU_LIBERTY_RECIPROCAL,  /* a quotient is a product with a rounded reciprocal */
    HU_LIBERTY_NEAR_SOURCE, /* a resize took the other neighbour of a place on the boundary */
    /* Readings of the whole operator: */
    HU_LIBERTY_KEEPS_LAST_WINDOW, /* in ceil mode before opset 22, one that starts in the padding */
    HU_LIBERTY_CROPS_SAME,        /* a negative total of SAME padding crops, as in ONNX Runtime */
    HU_LIBERTY_VALID_FLOORS,      /* ceil mode has no effect with auto_pad VALID */
    HU_LIBERTY_ROUNDED_LENGTH,    /* that of a resize or a range is worked out in floating point */
    HU_LIBERTY_SCALE_OF_LENGTHS,  /* a resize scales by the ratio of its whole lengths */
    HU_LIBERTY_SAME_FALLS_SHORT,  /* a transposed SAME output ends where the last kernel does */
    HU_LIBERTY_SWAPS_ODD_PAD,     /* ConvTranspose's formula for output_shape before opset 11 */
    HU_LIBERTY_SKIPS_PRODUCT,     /* with an alpha of 0, a and b are not read */
    HU_LIBERTIES
} hu_liberty;

#endif
