/* Fills a node's inputs with data of some kind. docs/golden.md says what each kind is.
 *
 * Only integers, MPFR and the operations that IEEE 754 defines to the bit are used, and no
 * expression draws twice, so the data depend on neither the C library nor the compiler. */
#ifndef HU_GOLDEN_DATA_DRAWING_H
#define HU_GOLDEN_DATA_DRAWING_H

#include "golden/case.h"
#include "oracle/base/random.h"
#include "oracle/convert.h"

enum { HU_MOST_CASE_INPUTS = 16 };

typedef struct hu_drawing {
    hu_context *ctx;
    const hu_meaning *meaning; /* of the first output */
    /* Those of the call's inputs that are to be filled, which are row-major; NULL for the rest. */
    hu_tensor *drawn[HU_MOST_CASE_INPUTS];
    hu_random random;
} hu_drawing;

/* The input that a kind of data is about, and whose type is the case's. */
int hu_principal_input(const hu_op *op);

/* Whether the operator is one of these of ONNX's, written "A|B". */
bool hu_op_is(const hu_op *op, const char *types);

/* Each gives HU_INVALID where there are no such data: the first as far as the operator, the types
 * and the shapes tell, and the second once it has tried. */
hu_status hu_check_data_kind(hu_context *ctx, const hu_meaning *meaning, hu_data_kind kind);
hu_status hu_draw_data(hu_drawing *drawing, hu_data_kind kind);

/* ---- For the files of this folder ---- */

#define HU_SOFTMAXES "Softmax|LogSoftmax"
#define HU_VARIANCES "LayerNormalization|InstanceNormalization|GroupNormalization"
#define HU_SQUARES HU_VARIANCES "|RMSNormalization|ReduceL2"
#define HU_SELECTIONS "MaxPool|GlobalMaxPool|ReduceMax|ReduceMin|ArgMax|ArgMin"
#define HU_COMPARISONS "Min|Max|Clip|Equal|Less|LessOrEqual|Greater|GreaterOrEqual"
#define HU_ADDITIONS "Add|Sub|Sum"

static inline hu_tensor *hu_principal(const hu_drawing *drawing)
{
    return drawing->drawn[hu_principal_input(drawing->meaning->call.op)];
}

static inline int64_t hu_length(const hu_tensor *tensor)
{
    return tensor ? hu_shape_elements(&tensor->shape) : 0;
}

/* Rounds to a float type; any other type needs a whole number. */
void hu_put(hu_tensor *tensor, int64_t index, double value);

int64_t hu_draw_between(hu_drawing *drawing, int64_t low, int64_t high);
double hu_draw_fraction(hu_drawing *drawing);                /* in [0, 1) */
double hu_draw_bell(hu_drawing *drawing);                    /* of mean 0 and variance 1 */
double hu_draw_size(hu_drawing *drawing, int low, int high); /* in [2^low, 2^(high + 1)) */
double hu_draw_sign(hu_drawing *drawing, double size);       /* `size` or its negative */
double hu_draw_ordinary(hu_drawing *drawing, int input);     /* within the operator's domain */

/* `x`, which is of the format and not 0, or one of its two neighbours. */
double hu_draw_beside(hu_drawing *drawing, const hu_format *format, double x);

/* Shuffles the whole numbers from `first` on, which start again at 1 after `largest`. */
void hu_fill_distinct(hu_drawing *drawing, hu_tensor *tensor, int64_t first, int64_t largest);

/* Subnormal numbers of either sign, each of `low` to `high` bits. */
void hu_fill_subnormal(hu_drawing *drawing, hu_tensor *tensor, int low, int high);

/* Each changes ordinary data to another kind, and says whether it could. */
hu_status hu_draw_for_sum(hu_drawing *drawing, hu_data_kind kind, bool *found);
hu_status hu_draw_for_function(hu_drawing *drawing, hu_data_kind kind, bool *found);

/* Changes elements of x until outputs of a sum are ties and near-ties, or else cancel. */
hu_status hu_steer_sums(hu_drawing *drawing, bool to_ties, bool *found);

#endif
