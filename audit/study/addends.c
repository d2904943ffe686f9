#include "audit/study/addends.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "oracle/base/memory.h"
#include "oracle/terms.h"

static hu_sum flat_layout(int64_t count, hu_operand b, hu_operand bias)
{
    hu_sum flat = {{[HU_ROLE_B] = b, [HU_ROLE_BIAS] = bias}, .divisor = 1};
    hu_sum_add_term_axis(&flat, count, 0, 0);
    return flat;
}

static double stored(hu_addends *addends, double given)
{
    const double value = hu_study_round(&addends->format, given);
    addends->changed += value != given && !isnan(given);
    return value;
}

hu_status hu_addends_of_sum(hu_context *ctx, const hu_sum *sum, int64_t output,
                            const hu_study_format *format, hu_addends *addends)
{
    const hu_element element = hu_element_at(sum, output);
    *addends = (hu_addends){*format,
                            .has_bias = sum->operands[HU_ROLE_BIAS].data && !sum->is_scaled,
                            .is_scaled = sum->is_scaled,
                            .divisor = element.divisor,
                            .layout = *sum,
                            .output = output};
    HU_TRY(hu_alloc(ctx, (size_t)element.terms + 1, sizeof(double), &addends->a));
    if (sum->operands[HU_ROLE_B].data)
        HU_TRY(hu_alloc(ctx, (size_t)element.terms + 1, sizeof(double), &addends->b));
    hu_terms terms = hu_terms_of(ctx, sum, &element);
    for (hu_term term; hu_next_term(&terms, &term); addends->count++) {
        addends->a[addends->count] = stored(addends, term.a);
        if (addends->b)
            addends->b[addends->count] = stored(addends, term.b);
    }
    addends->alpha = stored(addends, hu_sum_alpha(sum));
    addends->beta = stored(addends, sum->operands[HU_ROLE_BIAS].data ? hu_sum_beta(sum) : 1);
    addends->late_bias = sum->is_scaled ? stored(addends, element.bias) : 0;
    addends->a[addends->count] = sum->is_scaled ? 0 : stored(addends, element.bias);
    if (addends->b)
        addends->b[addends->count] = 1;
    if (!hu_sum_is_plain(sum)) {
        addends->layout =
            flat_layout(addends->count, sum->operands[HU_ROLE_B],
                        addends->has_bias ? sum->operands[HU_ROLE_BIAS] : (hu_operand){0});
        addends->output = 0;
    }
    return hu_check_cancelled(ctx);
}

hu_status hu_addends_of_numbers(hu_context *ctx, const hu_numbers *numbers,
                                const hu_study_format *format, hu_addends *addends)
{
    *addends = (hu_addends){
        *format,      numbers->count,
        .alpha = 1,   .beta = 1,
        .divisor = 1, .layout = flat_layout(numbers->count, (hu_operand){0}, (hu_operand){0})};
    HU_TRY(hu_alloc_zeroed(ctx, (size_t)numbers->count + 1, sizeof(double), &addends->a));
    char *next = numbers->spellings.data;
    for (int64_t i = 0; i < numbers->count && !hu_cancel_requested(ctx); i++, next++) {
        const char *spelling = next;
        addends->a[i] = hu_study_round_spelling(format, spelling, strtod(spelling, &next));
    }
    return hu_check_cancelled(ctx);
}

void hu_addends_free(hu_context *ctx, hu_addends *addends)
{
    hu_free(ctx, addends->a);
    hu_free(ctx, addends->b);
}

hu_addends hu_addends_part(const hu_addends *addends, int64_t first, int64_t count)
{
    return (hu_addends){
        addends->format,
        count,
        addends->a + first,
        addends->b ? addends->b + first : NULL,
        .alpha = 1,
        .beta = 1,
        .divisor = 1,
        .layout = flat_layout(count, addends->layout.operands[HU_ROLE_B], (hu_operand){0})};
}

void hu_add_leaves(const hu_addends *addends, bool as_magnitudes, hu_accumulator *total)
{
    hu_accumulator_clear(total);
    for (int64_t i = 0; i < hu_leaf_count(addends); i++) {
        const double factor = hu_factor_at(addends, i);
        hu_accumulate(total, as_magnitudes ? copysign(addends->a[i], factor) : addends->a[i],
                      factor);
    }
}

void hu_finish_exactly(const hu_addends *addends, hu_rational *total)
{
    hu_rational_scale(total, addends->alpha, addends->divisor);
    hu_rational_add_product(total, addends->beta, addends->late_bias);
}

hu_list_text hu_leaf_name(const hu_addends *addends, int64_t leaf)
{
    hu_list_text name = {"bias"};
    if (leaf < addends->count)
        snprintf(name.text, sizeof name.text, "x%" PRId64, leaf);
    return name;
}
