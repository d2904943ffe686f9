#include "oracle/working.h"

#include "oracle/terms.h"

hu_status hu_imitate_sum(hu_context *ctx, const hu_sum *sum, const hu_working *working,
                         hu_tensor *output)
{
    const hu_format *format = working->accumulator;
    for (int64_t i = 0; i < hu_sum_outputs(sum); i++) {
        const hu_element element = hu_element_at(sum, i);
        hu_terms terms = hu_terms_of(ctx, sum, &element);
        double total = element.bias;
        for (hu_term term; hu_next_term(&terms, &term);)
            total = hu_round_to(format, HU_NEAREST_EVEN, total + term.a * term.b);
        hu_store_real(output->data, output->dtype, i, total / (double)element.divisor);
    }
    return hu_check_cancelled(ctx);
}
