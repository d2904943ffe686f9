/* A black box: the caller's kernel for a sum operator, with inputs that are ours to write. */
#ifndef HU_AUDIT_REVEAL_BOX_H
#define HU_AUDIT_REVEAL_BOX_H

#include "ops/node.h"
#include "oracle/terms.h"

enum { HU_MOST_REVEALED_TERMS = 1 << 18 };

/* Start with {ctx, kernel, user}, and close it even on failure. */
typedef struct hu_box {
    hu_context *ctx;
    hu_kernel_fn kernel;
    void *user;

    hu_tensor *inputs[HU_MAX_INPUTS]; /* row-major, in the order of the sum's roles */
    int input_count;
    hu_dtype dtype;
    const hu_format *format;
    hu_sum sum;
    hu_shape shape; /* of the output */
    int64_t outputs;
    int64_t terms;

    hu_tensor *result;     /* of the last call */
    hu_dtype result_dtype; /* that results are rounded to */
    int64_t calls;
    int64_t probes;
} hu_box;

/* With zeros of the shapes and type of `like`, which has HU_MAX_INPUTS entries. Unless `rows` is 0,
 * it replaces the first length of the first. */
hu_status hu_box_open(hu_box *box, const hu_node *node, hu_tensor *const *like, int64_t rows);
void hu_box_close(hu_box *box);

static inline bool hu_box_has(const hu_box *box, hu_role role)
{
    return box->sum.operands[role].data;
}

/* FMA then changes nothing. */
static inline bool hu_box_has_exact_products(const hu_box *box, const hu_format *accumulator)
{
    return 2 * box->format->precision <= accumulator->precision;
}

hu_status hu_box_call(hu_box *box);
double hu_box_result(const hu_box *box, int64_t output);

/* Sets every element of an operand, if the sum has it. */
void hu_box_fill(hu_box *box, hu_role role, double value);

/* Sets all of `a` or `b` from a value for each term, so that every output has the same terms. That
 * cannot be where windows overlap: see `slot` below. */
void hu_box_spread(hu_box *box, hu_role role, const double *values);

/* Where one term of an output comes from. */
typedef struct hu_term_place {
    int64_t offsets[2]; /* in `a` and `b`, from hu_box_origin */
    int64_t slot;       /* which of the values that were spread over `a` it gets */
    bool is_padding;
} hu_term_place;

int64_t hu_box_origin(const hu_box *box, const hu_element *element, hu_role role);
hu_term_place hu_box_place(const hu_box *box, const hu_element *element, int64_t term);

#endif
