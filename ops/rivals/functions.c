/* Other formulas for a function, and other modes of an operator that has some. */
#include <inttypes.h>
#include <math.h>

#include "ops/normalize/norm.h"
#include "ops/rivals/offers.h"
#include "ops/rivals/rivals.h"
#include "oracle/convert.h"

enum { X, SCALE, BIAS };

void hu_gelu_rivals(hu_offers *offers)
{
    const bool uses_tanh = hu_offered_value(offers, "approximate")->word;
    offers->independent = ~0U;
    if (!hu_draft(offers, HU_CAUSE_GELU_TANH, HU_ON_ARITHMETIC))
        return;
    hu_draft_word(offers, "approximate", !uses_tanh);
    hu_offer(offers,
             uses_tanh ? "That is the default of PyTorch and ONNX"
                       : "That is GPT-2's, JAX's default, and PyTorch's approximate='tanh'",
             "Gelu was computed with %s, which differ by up to 0.00047",
             uses_tanh ? "erf, not with tanh" : "tanh, not with erf");
}

void hu_mode_rivals(hu_offers *offers)
{
    const hu_call *call = &offers->meaning->call;
    for (int i = 0; i < call->op->attribute_count; i++) {
        const hu_attribute *attribute = &call->op->attributes[i];
        const hu_value *own = &call->attributes[i];
        const char *name = attribute->option.name;
        if (attribute->kind == HU_SWITCH && own->is_set &&
            hu_draft(offers, HU_CAUSE_MODE, HU_ALONE)) {
            hu_draft_number(offers, name, !own->numbers[0]);
            hu_offer(offers, NULL, "it was computed with %s %s", name,
                     own->numbers[0] ? "off" : "on");
        }
        for (int word = 0; attribute->kind == HU_WORD && own->is_set; word++) {
            const hu_list_text other = hu_word_text(attribute, word);
            if (!other.text[0] || !hu_draft(offers, HU_CAUSE_MODE, HU_ALONE))
                break;
            hu_draft_word(offers, name, word);
            if (word != own->word)
                hu_offer(offers, NULL, "it was computed with the %s %s, not %s", name, other.text,
                         hu_word_text(attribute, own->word).text);
        }
    }
}

static void multiply(const void *factor, int64_t first, int64_t count, double *values)
{
    (void)first;
    for (int64_t i = 0; i < count; i++)
        values[i] *= *(const double *)factor;
}

/* With c = (n - 1) / n, scale / sqrt(variance / c + epsilon) is
 * scale * sqrt(c) / sqrt(variance + c * epsilon). The new scale is rounded to float32 or wider. */
static void offer_unbiased_variance(hu_offers *offers, const hu_norm *norm)
{
    const hu_call *call = &offers->meaning->call;
    const int64_t n = hu_row_length(&norm->x.shape, norm->along);
    if (norm->statistics != HU_STATISTICS_OF_ROW || n < 2 || call->output != HU_NORM_Y ||
        !hu_draft(offers, HU_CAUSE_UNBIASED_VARIANCE, HU_ON_ARITHMETIC))
        return;
    const double c = (double)(n - 1) / (double)n;
    const double root = sqrt(c);
    const hu_tensor *x = call->inputs[X];
    const double one = 1;
    hu_tensor ones = {.dtype = HU_FLOAT64, .data = (void *)&one};
    if (hu_op_attribute_named(call->op, "axis") < 0)
        ones.shape = (hu_shape){1, {x->shape.dims[1]}};
    hu_tensor *scale;
    hu_draft_tensor(offers, SCALE,
                    hu_tensor_map(offers->ctx, call->inputs[SCALE] ? call->inputs[SCALE] : &ones,
                                  x->dtype == HU_FLOAT64 ? HU_FLOAT64 : HU_FLOAT32, multiply, &root,
                                  &scale),
                    &scale);
    hu_draft_real(offers, "epsilon", (float)(c * norm->epsilon));
    offers->draft.node.input_count = 0;
    offers->draft.node.has_out_dtype = true;
    offers->draft.node.out_dtype = offers->meaning->dtype;
    hu_offer(offers, "PyTorch's var and std do that by default, but no normalization layer does",
             "the variance was divided by %" PRId64 ", not by %" PRId64, n - 1, n);
}

void hu_norm_rivals(hu_offers *offers)
{
    static const struct {
        float value;
        const char *who;
    } epsilons[] = {
        {1e-5F, "That is the default of PyTorch and ONNX"},
        {1e-3F, "That is the default of Keras"},
        {1e-6F, "That is the default of Flax's LayerNorm"},
        {1e-12F, "That is BERT's, and much like none"},
    };
    hu_norm norm;
    hu_row_job job;
    const hu_call *call = &offers->meaning->call;
    if (hu_norm_job(offers->ctx, call, &norm, &job) != HU_OK)
        return;
    /* The others have a scale for each channel, so only a batch item stands alone. */
    offers->independent = hu_op_attribute_named(call->op, "axis") >= 0 ? ~norm.along : 1;
    for (int axis = 0; axis < norm.x.shape.rank; axis++)
        if (norm.operands[HU_NORM_SCALE].strides[axis] || norm.operands[HU_NORM_BIAS].strides[axis])
            offers->independent &= ~(1U << axis);
    offer_unbiased_variance(offers, &norm);
    for (size_t i = 0; i < HU_COUNT(epsilons); i++) {
        if (epsilons[i].value == norm.epsilon || !hu_draft(offers, HU_CAUSE_EPSILON, HU_ALONE))
            continue;
        hu_draft_real(offers, "epsilon", epsilons[i].value);
        hu_offer(offers, epsilons[i].who, "an epsilon of %g fits, not %g", epsilons[i].value,
                 norm.epsilon);
    }
    if (call->output != HU_NORM_Y || !call->inputs[BIAS] ||
        !hu_draft(offers, HU_CAUSE_BIAS_MISSING, HU_ON_BIAS))
        return;
    hu_tensor *zeros;
    const hu_tensor *bias = call->inputs[BIAS];
    hu_draft_tensor(offers, BIAS, hu_tensor_zeros(offers->ctx, bias->dtype, &bias->shape, &zeros),
                    &zeros);
    hu_offer(offers, NULL, "the bias was not added");
}
