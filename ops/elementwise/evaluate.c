/* The results of the elementwise operators: correctly rounded, or in working precision. */
#include <math.h>

#include "ops/elementwise/traversal.h"
#include "oracle/base/memory.h"
#include "oracle/elementary/discrete.h"
#include "oracle/elementary/imitation.h"
#include "oracle/strided.h"

/* About the nanoseconds that an element takes. */
enum { ARITHMETIC_COST = 1, APPROXIMATION_COST = 4, MPFR_COST = 512 };

typedef struct evaluation {
    hu_tensor *output;
    hu_shortcut shortcut;
    atomic_int_fast64_t by_mpfr;
    atomic_bool is_undecided; /* for some element */
    const hu_working *working;
} evaluation;

/* Whether the operands are folded two at a time, and there are more than two. */
static bool folds(const hu_traversal *walk)
{
    return walk->meaning->call.op->repeats_input && walk->feed_count > 2;
}

static void set_exactly(mpfr_ptr number, const hu_feed *feed, int64_t index)
{
    if (hu_dtype_format(feed->dtype))
        mpfr_set_d(number, hu_feed_real(feed, index), MPFR_RNDN);
    else if (hu_dtype_is_signed_integer(feed->dtype))
        mpfr_set_sj(number, (int64_t)hu_feed_word(feed, index), MPFR_RNDN);
    else
        mpfr_set_uj(number, hu_feed_word(feed, index), MPFR_RNDN);
}

/* The first needs HU_EXACT_BITS if the walk folds. */
static void set_operands(const hu_traversal *walk, int64_t index, const mpfr_ptr *operands)
{
    const int at_once = folds(walk) ? 2 : walk->feed_count;
    for (int i = 0; i < at_once && i < HU_MAX_OPERANDS; i++)
        set_exactly(operands[i], &walk->feeds[i], index);
    for (int i = at_once; i < walk->feed_count; i++) {
        hu_fold_exactly(walk->formula, operands[0], operands[1]);
        set_exactly(operands[1], &walk->feeds[i], index);
    }
}

static void define_element(const hu_traversal *walk, int64_t index)
{
    evaluation *job = walk->job;
    const hu_dtype dtype = job->output->dtype;
    MPFR_DECL_INIT(total, HU_EXACT_BITS);
    MPFR_DECL_INIT(x, 64);
    MPFR_DECL_INIT(y, 64);
    MPFR_DECL_INIT(z, 64);
    const mpfr_ptr operands[HU_MAX_OPERANDS] = {folds(walk) ? total : x, y, z};
    set_operands(walk, index, operands);
    uint64_t bits;
    if (hu_define(walk->formula, (const mpfr_srcptr *)operands, hu_dtype_format(dtype), &bits))
        hu_store_bits(job->output->data, hu_dtype_size(dtype), index, bits);
    else
        job->is_undecided = true;
}

hu_status hu_define_elementwise(hu_context *ctx, const hu_meaning *meaning, int64_t index,
                                hu_exact_value *value)
{
    hu_traversal walk;
    HU_TRY(hu_traversal_start(ctx, meaning, &walk));
    MPFR_DECL_INIT(x, HU_EXACT_BITS);
    MPFR_DECL_INIT(y, 64);
    MPFR_DECL_INIT(z, 64);
    const mpfr_ptr operands[HU_MAX_OPERANDS] = {x, y, z};
    set_operands(&walk, index, operands);
    int variables = 0;
    while (!folds(&walk) && variables < walk.feed_count && meaning->call.inputs[variables])
        variables++;
    hu_define_exactly(walk.formula, (const mpfr_srcptr *)operands, variables, value);
    if (folds(&walk) && walk.formula == HU_ADD) {
        value->condition = 0;
        for (int i = 0; i < walk.feed_count; i++)
            value->condition += fabs(hu_feed_real(&walk.feeds[i], index));
        value->condition /= fabs(mpq_get_d(value->low));
    }
    hu_free(ctx, walk.feeds);
    return HU_OK;
}

static void visit_by_definition(const hu_traversal *walk, int64_t first, hu_formula_block *block)
{
    evaluation *job = walk->job;
    for (int64_t i = 0; i < block->count; i++)
        define_element(walk, first + i);
    job->by_mpfr += block->count;
}

/* Leaves two operands in the block, whose sum, minimum or maximum is that of all. */
static void load_folded(const hu_traversal *walk, int64_t first, hu_formula_block *block)
{
    const evaluation *job = walk->job;
    const bool adds = walk->formula == HU_ADD;
    hu_traversal_reals(walk, 0, first, block->count, block->operands[0]);
    for (int64_t i = 0; adds && i < block->count; i++)
        block->operands[1][i] = -0.0;
    for (int i = 1; i < walk->feed_count; i++) {
        hu_traversal_reals(walk, i, first, block->count, block->operands[adds ? 2 : 1]);
        if (adds) {
            walk->ctx->kernels->elementary->add_to_pair(block);
        } else {
            job->shortcut.kernel(block);
            memcpy(block->operands[0], block->values, sizeof block->values);
        }
    }
}

static void visit_by_shortcut(const hu_traversal *walk, int64_t first, hu_formula_block *block)
{
    evaluation *job = walk->job;
    int64_t open[HU_BLOCK_LENGTH];
    (folds(walk) ? load_folded : hu_traversal_load)(walk, first, block);
    int64_t opened = hu_take_shortcut(walk->ctx->kernels, &job->shortcut, block, job->output->dtype,
                                      hu_element_at(job->output, first), open);
    if (folds(walk) && walk->formula == HU_ADD)
        for (int64_t i = 0; i < block->count; i++)
            if (isnan(block->values[i]))
                open[opened++] = i;
    for (int64_t i = 0; i < opened; i++)
        define_element(walk, first + open[i]);
    if (opened > 0)
        job->by_mpfr += opened;
}

/* A format that holds every value of the operands that have a float type. */
static const hu_format *format_of_operands(const hu_traversal *walk)
{
    const hu_format *widest = hu_dtype_format(walk->feeds[0].dtype);
    for (int i = 1; widest && i < walk->feed_count; i++) {
        const hu_feed *feed = &walk->feeds[i];
        const hu_format *format = hu_dtype_format(feed->dtype);
        if (!format || hu_format_holds(widest, format))
            continue;
        const double first = hu_feed_real(feed, 0);
        if (feed->shape.rank > 0 || hu_round_to(widest, HU_NEAREST_EVEN, first) != first)
            widest = format == &hu_float64 ? format : &hu_float32;
    }
    /* What is left of a long sum is a pair of any doubles. */
    return widest && !folds(walk) ? widest : &hu_float64;
}

/* The walk's formula, or a quicker one for the same. */
static hu_formula quickest_formula(const hu_traversal *walk)
{
    if (walk->formula != HU_POW || walk->feeds[1].shape.rank > 0)
        return walk->formula;
    double exponent;
    hu_traversal_reals(walk, 1, 0, 1, &exponent);
    return hu_power_formula(exponent);
}

static hu_status evaluate_reals(hu_traversal *walk, evaluation *job, hu_tier_counts *counts)
{
    hu_context *ctx = walk->ctx;
    if (ctx->engine == HU_ENGINE_FAST)
        job->shortcut =
            hu_find_shortcut(ctx->kernels, quickest_formula(walk), format_of_operands(walk),
                             hu_dtype_format(job->output->dtype));
    const bool is_tested = job->shortcut.error > 0;
    if (job->shortcut.kernel)
        HU_TRY(hu_traversal_run(walk, visit_by_shortcut, job,
                                is_tested ? APPROXIMATION_COST : ARITHMETIC_COST));
    else
        HU_TRY(hu_traversal_run(walk, visit_by_definition, job, MPFR_COST));
    if (job->is_undecided)
        return hu_fail(ctx, HU_LIMIT,
                       "an element lies so near the middle of two %s values that %d bits of "
                       "precision do not decide its rounding",
                       hu_dtype_name(job->output->dtype), HU_MOST_ENCLOSING_BITS);
    counts->elements[HU_TIER_MPFR] += job->by_mpfr;
    counts->elements[is_tested ? HU_TIER_INTERVAL : HU_TIER_EXACT_SUM] +=
        hu_shape_elements(&job->output->shape) - job->by_mpfr;
    return HU_OK;
}

HU_SPECIALISED void narrow_words(size_t size, const uint64_t *words, int64_t count, void *data)
{
    for (int64_t i = 0; i < count; i++)
        hu_store_bits(data, size, i, words[i]);
}

static void store_words(const hu_traversal *walk, int64_t first, int64_t count, uint64_t *words)
{
    const hu_tensor *output = ((const evaluation *)walk->job)->output;
    if (output->dtype == HU_BOOL && walk->formula == HU_COPY)
        for (int64_t i = 0; i < count; i++)
            words[i] = words[i] != 0;
    HU_WITH_SIZE(hu_dtype_size(output->dtype), narrow_words, words, count,
                 hu_element_at(output, first));
}

static void visit_integers(const hu_traversal *walk, int64_t first, hu_formula_block *block)
{
    uint64_t words[HU_MAX_OPERANDS][HU_BLOCK_LENGTH];
    const int last = walk->feed_count - 1;
    for (int i = 0; i <= last; i++) {
        hu_traversal_words(walk, i, first, block->count, words[folds(walk) ? i > 0 : i]);
        if (i == last || (folds(walk) && i > 0))
            hu_integer_formula(walk->formula, walk->feeds[0].dtype, walk->feeds[last].dtype,
                               block->count, words[0], words[1], words[2]);
    }
    store_words(walk, first, block->count, words[0]);
}

static void visit_reals_to_integers(const hu_traversal *walk, int64_t first,
                                    hu_formula_block *block)
{
    uint64_t words[HU_BLOCK_LENGTH];
    hu_traversal_load(walk, first, block);
    hu_discrete_formula(walk->formula, block, walk->meaning->dtype, words);
    store_words(walk, first, block->count, words);
}

static void visit_truncated_powers(const hu_traversal *walk, int64_t first, hu_formula_block *block)
{
    uint64_t words[HU_BLOCK_LENGTH];
    hu_traversal_words(walk, 0, first, block->count, words);
    hu_traversal_reals(walk, 1, first, block->count, block->values);
    for (int64_t i = 0; i < block->count; i++)
        hu_truncated_power(words[i], walk->feeds[0].dtype, block->values[i], &words[i]);
    store_words(walk, first, block->count, words);
}

hu_status hu_evaluate_elementwise(hu_context *ctx, const hu_meaning *meaning, hu_tensor *output,
                                  hu_tier_counts *counts)
{
    hu_traversal walk;
    HU_TRY(hu_traversal_start(ctx, meaning, &walk));
    evaluation job = {output};
    if (hu_dtype_format(output->dtype))
        return evaluate_reals(&walk, &job, counts);
    if (hu_dtype_format(walk.feeds[0].dtype))
        return hu_traversal_run(&walk, visit_reals_to_integers, &job, ARITHMETIC_COST);
    if (walk.formula == HU_POW && hu_dtype_format(walk.feeds[1].dtype))
        return hu_traversal_run(&walk, visit_truncated_powers, &job, MPFR_COST);
    return hu_traversal_run(&walk, visit_integers, &job, ARITHMETIC_COST);
}

/* The seed picks the term with which a long sum starts. */
static void imitate_long_sum(const hu_traversal *walk, int64_t first, hu_formula_block *block)
{
    const hu_working *working = ((const evaluation *)walk->job)->working;
    const int start = (int)(working->seed % (uint64_t)walk->feed_count);
    hu_traversal_reals(walk, start, first, block->count, block->values);
    for (int i = 1; i < walk->feed_count; i++) {
        memcpy(block->operands[0], block->values, sizeof block->values);
        hu_traversal_reals(walk, (start + i) % walk->feed_count, first, block->count,
                           block->operands[1]);
        hu_imitate_formula(walk->ctx->kernels, HU_ADD, working, block);
    }
}

static void visit_imitating(const hu_traversal *walk, int64_t first, hu_formula_block *block)
{
    const evaluation *job = walk->job;
    const hu_kernels *kernels = walk->ctx->kernels;
    if (folds(walk)) {
        imitate_long_sum(walk, first, block);
    } else {
        hu_traversal_load(walk, first, block);
        hu_imitate_formula(kernels, walk->formula, job->working, block);
    }
    hu_store_doubles(kernels, block->values, block->count, job->output->dtype,
                     hu_element_at(job->output, first));
}

hu_status hu_imitate_elementwise(hu_context *ctx, const hu_meaning *meaning,
                                 const hu_working *working, hu_tensor *output)
{
    hu_traversal walk;
    HU_TRY(hu_traversal_start(ctx, meaning, &walk));
    walk.formula = quickest_formula(&walk);
    evaluation job = {output, .working = working};
    return hu_traversal_run(&walk, visit_imitating, &job,
                            walk.formula >= HU_POW ? APPROXIMATION_COST : ARITHMETIC_COST);
}
