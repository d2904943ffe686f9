#include "audit/causes/explain.h"

#include "audit/causes/convention.h"
#include "audit/causes/inferred.h"
#include "audit/causes/order.h"
#include "audit/causes/precision_words.h"

static bool fails(const hu_result *result)
{
    return result->verdict >= HU_IMPRECISE;
}

hu_status hu_explain(hu_context *ctx, const hu_evaluated *evaluated, hu_tensor *got,
                     const hu_declaration *declaration, hu_result *result)
{
    if (fails(result)) {
        HU_TRY(hu_find_conventions(ctx, evaluated, got, declaration, result));
        /* The reference is not that of the convention that it follows. */
        if (!fails(result))
            return HU_OK;
    }

    if (fails(result))
        HU_TRY(hu_infer_faults(&(hu_suspect){ctx, evaluated, got, declaration, result}));
    hu_drop_resemblances(result);

    if (result->is_sum && hu_result_was_compared(result))
        HU_TRY(hu_explain_order(ctx, evaluated, got, declaration, result));
    return HU_OK;
}
