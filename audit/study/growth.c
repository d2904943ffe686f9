#include "audit/study/growth.h"

#include <math.h>

#include "oracle/base/integers.h"

enum { MOST_STRETCHES = 64, TERM_BUDGET = 1 << 17, SHORT_SUM = 16 };

/* Adds each method's squared relative error on the stretch that `adding` has. */
static hu_status measure_stretch(hu_adding *adding, const hu_methods *methods, hu_growth *growth)
{
    hu_accumulator total, magnitudes;
    hu_add_leaves(adding->addends, false, &total);
    hu_add_leaves(adding->addends, true, &magnitudes);
    const double magnitude = hu_accumulator_value(&magnitudes, 1, 0);
    for (size_t m = 0; m < methods->count && magnitude != 0; m++) {
        if (!methods->items[m].any_length)
            continue;
        HU_TRY(hu_add_up(adding, &methods->items[m], false));
        hu_accumulator error = total;
        hu_accumulate(&error, adding->result, -1);
        const double relative = hu_accumulator_value(&error, 1, 0) / magnitude;
        growth->errors[m][growth->count] += relative * relative;
    }
    return HU_OK;
}

static hu_status measure_length(hu_context *ctx, const hu_addends *addends, int64_t length,
                                const hu_methods *methods, hu_growth *growth)
{
    const int64_t stretches =
        hu_clamp(TERM_BUDGET / length, 1, hu_min(addends->count / length, MOST_STRETCHES));
    hu_addends part;
    hu_adding adding = {ctx, &part};
    hu_status status = HU_OK;
    for (int64_t i = 0; i < stretches && status == HU_OK; i++) {
        part = hu_addends_part(addends, i * length, length);
        status = measure_stretch(&adding, methods, growth);
    }
    hu_adding_free(&adding);
    for (size_t m = 0; m < methods->count; m++)
        growth->errors[m][growth->count] =
            sqrt(growth->errors[m][growth->count] / (double)stretches);
    growth->lengths[growth->count] = length;
    growth->stretches[growth->count++] = stretches;
    return status;
}

hu_status hu_measure_growth(hu_context *ctx, const hu_addends *addends, const hu_methods *methods,
                            hu_growth *growth)
{
    const bool is_short = addends->count <= SHORT_SUM;
    for (int64_t length = 2; length < addends->count; length += is_short ? 1 : length)
        if (is_short || 4 * length < 3 * addends->count)
            HU_TRY(measure_length(ctx, addends, length, methods, growth));
    return addends->count > 0 ? measure_length(ctx, addends, addends->count, methods, growth)
                              : HU_OK;
}
