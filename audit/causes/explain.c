#include "audit/causes/explain.h"

static bool fails(const hu_result *result)
{
    return result->verdict >= HU_IMPRECISE;
}

/* Whether one cause accounts for all that fails. */
static bool is_explained(const hu_result *result)
{
    for (int i = 0; i < result->cause_count; i++)
        if (result->causes[i].fails && result->causes[i].explains == 1)
            return !result->has_unnamed_fault;
    return false;
}

hu_status hu_explain(hu_context *ctx, const hu_evaluated *evaluated, hu_tensor *got,
                     const hu_declaration *declaration, hu_result *result)
{
    (void)ctx, (void)evaluated, (void)got, (void)declaration;
    if (fails(result)) {
        /* Another convention. */
    }

    if (fails(result) && !is_explained(result)) {
        /* What the faulty elements themselves show. */
    }

    if (result->is_sum && hu_result_was_compared(result)) {
        /* The order of the additions. */
    }
    return HU_OK;
}
