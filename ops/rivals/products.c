/* The rivals of the matrix products. */
#include "ops/rivals/offers.h"
#include "ops/rivals/rivals.h"

enum { A, B, C };

static void swap_last_two(int rank, int *order)
{
    for (int i = 0; i < rank; i++)
        order[i] = i < rank - 2 ? i : 2 * rank - 3 - i;
}

static void offer_transposed(hu_offers *offers, int input, const char *flag)
{
    const hu_tensor *given = offers->base->inputs[input];
    const hu_topic topic = input == A ? HU_ON_INPUT : HU_ON_WEIGHTS;
    const char *name = input == A ? "a" : "b";
    const char *who = input == B ? "PyTorch's Linear stores its weights transposed" : NULL;
    const int rank = given->shape.rank;
    int order[HU_MAX_RANK] = {0};
    swap_last_two(rank, order);
    if (rank < 2 || !hu_order_moves_elements(&given->shape, order) ||
        !hu_draft(offers, HU_CAUSE_TRANSPOSED_OPERAND, topic))
        return;
    if (given->shape.dims[rank - 1] == given->shape.dims[rank - 2] && flag) {
        const bool is_transposed = hu_offered_value(offers, flag)->numbers[0];
        hu_draft_number(offers, flag, !is_transposed);
        hu_offer(offers, who, "%s was %stransposed", name, is_transposed ? "not " : "");
        return;
    }
    hu_tensor *dense;
    hu_draft_tensor(offers, input,
                    hu_tensor_dense(offers->ctx, offers->base->inputs[input], &dense), &dense);
    hu_tensor view = *offers->draft.inputs[input];
    view.strides[rank - 2] = 1;
    view.strides[rank - 1] = view.shape.dims[rank - 2];
    hu_draft_view(offers, input, &view);
    if (view.shape.dims[rank - 1] == view.shape.dims[rank - 2])
        hu_offer(offers, who, "%s was transposed", name);
    else
        hu_offer(offers, "BLAS and cuBLAS take matrices that way",
                 "the elements of %s were read column by column", name);
}

void hu_matmul_rivals(hu_offers *offers)
{
    offer_transposed(offers, A, NULL);
    offer_transposed(offers, B, NULL);
    int order[HU_MAX_RANK] = {0};
    swap_last_two(offers->meaning->shape.rank, order);
    /* With fewer axes, any operator's output has that rival. */
    if (offers->meaning->shape.rank > 3)
        hu_offer_output_order(offers, order, "its last two axes swapped");
}

static void offer_ignored_factor(hu_offers *offers, const char *name, hu_topic topic)
{
    const double factor = hu_offered_value(offers, name)->real;
    if (factor == 1 || !hu_draft(offers, HU_CAUSE_FACTOR_IGNORED, topic))
        return;
    hu_draft_real(offers, name, 1);
    hu_offer(offers, NULL, "%s was 1, not %g", name, factor);
}

void hu_gemm_rivals(hu_offers *offers)
{
    offer_transposed(offers, A, "transa");
    offer_transposed(offers, B, "transb");
    offer_ignored_factor(offers, "alpha", HU_ON_ARITHMETIC);
    if (offers->base->inputs[C])
        offer_ignored_factor(offers, "beta", HU_ON_BIAS);
    hu_offer_missing_bias(offers, C);
}
