/* How far an honest result may be from the exact value; docs/elementwise.md has the table. */
#include <math.h>

#include "ops/elementwise/traversal.h"
#include "oracle/elementary/exp.h"
#include "oracle/growth.h"
#include "oracle/strided.h"

enum { LIMIT_COST = 2 };

typedef enum measure { NO_LIMIT, IN_ULP, IN_U, IN_U_OF_X, IN_U_OF_LINE, IN_U_OF_TERMS } measure;

static const struct {
    measure measure;
    double size;
} policies[HU_REAL_FORMULAS] = {
    [HU_ADD] = {IN_U_OF_TERMS},
    [HU_SQRT] = {IN_ULP, 1},
    [HU_HARD_SIGMOID] = {IN_U_OF_LINE, 4},
    [HU_HARD_SWISH] = {IN_U_OF_X, 4},
    [HU_POW] = {IN_ULP, 16},
    [HU_EXP] = {IN_ULP, 16},
    [HU_LOG] = {IN_ULP, 16},
    [HU_ERF] = {IN_ULP, 16},
    [HU_TANH] = {IN_ULP, 16},
    [HU_SIGMOID] = {IN_U, 16},
    [HU_SIN] = {IN_ULP, 16},
    [HU_COS] = {IN_ULP, 16},
    [HU_GELU] = {IN_U_OF_X, 16},
    [HU_GELU_TANH] = {IN_U_OF_X, 16},
};

bool hu_elementwise_has_limit(const hu_call *call)
{
    const hu_formula formula = hu_formula_of(call);
    return formula == HU_ADD ? call->input_count > 2 : policies[formula].measure != NO_LIMIT;
}

/* Any order of n - 1 additions, and the rounding of the reference from which it is measured. */
static void limit_sum(const hu_traversal *walk, int64_t first, hu_formula_block *block,
                      double *allowed)
{
    const hu_limits *limits = walk->job;
    const double growth =
        hu_growth(hu_unit_roundoff(limits->arithmetic), (uint64_t)walk->feed_count);
    memset(allowed, 0, (size_t)block->count * sizeof *allowed);
    for (int term = 0; term < walk->feed_count; term++) {
        hu_traversal_reals(walk, term, first, block->count, block->values);
        for (int64_t i = 0; i < block->count; i++)
            allowed[i] += growth * fabs(block->values[i]);
    }
}

static void limit_in_ulp(const hu_traversal *walk, int64_t first, int64_t count, double *allowed)
{
    const hu_limits *limits = walk->job;
    const hu_tensor *reference = limits->reference;
    const double per_binade =
        policies[walk->formula].size * 2 * hu_unit_roundoff(limits->arithmetic);
    const double lowest = hu_smallest_normal(limits->arithmetic);
    hu_load_doubles(walk->ctx->kernels, hu_element_at(reference, first), reference->dtype, 1, count,
                    allowed);
    for (int64_t i = 0; i < count; i++) {
        const double binade =
            hu_double_from_bits(hu_double_bits(allowed[i]) & hu_double_bits(INFINITY));
        allowed[i] = per_binade * (binade > lowest ? binade : lowest);
    }
}

static void add_absolute_part(const hu_traversal *walk, int64_t first, hu_formula_block *block,
                              double *allowed)
{
    const hu_limits *limits = walk->job;
    const bool is_periodic = walk->formula == HU_SIN || walk->formula == HU_COS;
    if (is_periodic && limits->arithmetic == &hu_float64) {
        /* ONNX Runtime reduces a small x by the double nearest to pi, which is off by 0.35u. */
        const double unit = hu_unit_roundoff(&hu_float64) / 2;
        hu_traversal_load(walk, first, block);
        for (int64_t i = 0; i < block->count; i++) {
            const double x = fabs(block->operands[0][i]);
            allowed[i] += x < 16 ? unit * x : 0;
        }
    } else if (walk->formula == HU_ERF && hu_dtype_size(walk->meaning->dtype) == 2) {
        /* For these types PyTorch takes 1 - erfc in float32, however small x is. */
        for (int64_t i = 0; i < block->count; i++)
            allowed[i] += 8 * hu_unit_roundoff(&hu_float32);
    }
}

static void visit(const hu_traversal *walk, int64_t first, hu_formula_block *block)
{
    const hu_limits *limits = walk->job;
    double *allowed = limits->allowed + (first - limits->first);
    const measure kind = policies[walk->formula].measure;
    if (kind == IN_U_OF_TERMS) {
        limit_sum(walk, first, block, allowed);
        return;
    }
    if (kind == IN_ULP) {
        limit_in_ulp(walk, first, block->count, allowed);
        add_absolute_part(walk, first, block, allowed);
        return;
    }
    const double unit = policies[walk->formula].size * hu_unit_roundoff(limits->arithmetic);
    hu_traversal_load(walk, first, block);
    for (int64_t i = 0; i < block->count; i++) {
        const double x = fabs(block->operands[0][i]);
        const double offset = fabs(block->operands[2][i]);
        /* Beyond 1 + |offset| the product's size no longer matters: the result is 0 or 1. */
        if (kind == IN_U_OF_LINE)
            allowed[i] = unit * (fmin(x * fabs(block->operands[1][i]), 1 + offset) + offset);
        else if (walk->formula == HU_HARD_SWISH && block->operands[0][i] < -4)
            allowed[i] = 0; /* x is multiplied by a factor that is clamped to 0 */
        else
            allowed[i] = kind == IN_U ? unit : unit * x;
    }
}

hu_status hu_limit_elementwise(hu_context *ctx, const hu_meaning *meaning, const hu_limits *limits)
{
    hu_traversal walk;
    HU_TRY(hu_traversal_start(ctx, meaning, &walk));
    if (limits->count) {
        walk.first = limits->first;
        walk.end = limits->first + *limits->count;
    }
    return hu_traversal_run(&walk, visit, (void *)limits, LIMIT_COST);
}
