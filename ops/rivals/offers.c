#include "ops/rivals/offers.h"

#include <stdarg.h>
#include <stdio.h>

#include "oracle/base/memory.h"

void hu_kept_tensors_free(hu_context *ctx, hu_kept_tensors *kept)
{
    for (size_t i = 0; i < kept->count; i++)
        hu_tensor_free(kept->items[i]);
    hu_free(ctx, kept->items);
    *kept = (hu_kept_tensors){0};
}

hu_status hu_offer_rivals(hu_offers *offers)
{
    const hu_op *op = offers->base->node.op;
    if (op->rivals)
        op->rivals(offers);
    hu_offer_output_layouts(offers);
    return offers->status;
}

bool hu_draft(hu_offers *offers, hu_cause_id cause, hu_topic topic)
{
    if (offers->status != HU_OK || !(offers->topics >> topic & 1))
        return false;
    offers->draft = *offers->base;
    offers->draft.independent = offers->independent;
    offers->slip = (hu_slip){cause, topic};
    offers->is_void = false;
    return true;
}

const hu_value *hu_offered_value(const hu_offers *offers, const char *attribute)
{
    const hu_call *call = &offers->meaning->call;
    return &call->attributes[hu_op_attribute_named(call->op, attribute)];
}

static hu_value *change(hu_offers *offers, const char *attribute)
{
    const int number = hu_op_attribute_named(offers->draft.node.op, attribute);
    hu_value *value = &offers->draft.node.attributes[number];
    offers->draft.is_recomputed = true;
    offers->slip.changed |= 1U << number;
    *value = (hu_value){.is_set = true, .word = HU_NO_WORD};
    return value;
}

void hu_draft_numbers(hu_offers *offers, const char *attribute, int count, const int64_t *numbers)
{
    const hu_node *node = &offers->draft.node;
    hu_value *value = change(offers, attribute);
    const hu_attribute *described = &node->op->attributes[value - node->attributes];
    value->count = count;
    for (int i = 0; i < count; i++) {
        value->numbers[i] = numbers[i];
        offers->is_void |= described->kind != HU_SWITCH &&
                           (numbers[i] < described->low || numbers[i] > described->high);
    }
}

void hu_draft_number(hu_offers *offers, const char *attribute, int64_t number)
{
    hu_draft_numbers(offers, attribute, 1, &number);
}

void hu_draft_word(hu_offers *offers, const char *attribute, int word)
{
    change(offers, attribute)->word = word;
}

void hu_draft_real(hu_offers *offers, const char *attribute, float real)
{
    change(offers, attribute)->real = real;
}

static void replace_input(hu_offers *offers, int input, hu_tensor *tensor)
{
    offers->draft.inputs[input] = tensor;
    offers->draft.is_recomputed = true;
    offers->slip.is_beyond_attributes = true;
}

void hu_draft_tensor(hu_offers *offers, int input, hu_status made, hu_tensor *const *tensor)
{
    hu_kept_tensors *kept = offers->kept;
    hu_status status = made;
    if (made == HU_OK)
        status = hu_reserve(offers->ctx, kept->count + 1, sizeof(hu_tensor *), &kept->items,
                            &kept->capacity);
    if (status == HU_OK) {
        kept->items[kept->count++] = *tensor;
        replace_input(offers, input, *tensor);
        return;
    }
    if (made == HU_OK)
        hu_tensor_free(*tensor);
    offers->status = status;
}

void hu_draft_view(hu_offers *offers, int input, const hu_tensor *view)
{
    hu_tensor *shared;
    if (!view)
        replace_input(offers, input, NULL);
    else if (offers->status == HU_OK)
        hu_draft_tensor(offers, input,
                        hu_tensor_share(offers->ctx, view, offers->draft.inputs[input], &shared),
                        &shared);
}

void hu_draft_remedy(hu_offers *offers, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(offers->slip.remedy, sizeof offers->slip.remedy, format, arguments);
    va_end(arguments);
}

void hu_offer(hu_offers *offers, const char *who, const char *did, ...)
{
    if (offers->status != HU_OK || offers->is_void)
        return;
    va_list arguments;
    va_start(arguments, did);
    vsnprintf(offers->slip.did, sizeof offers->slip.did, did, arguments);
    va_end(arguments);
    offers->slip.who = who;
    offers->status = offers->take(offers);
}

hu_list_text hu_word_text(const hu_attribute *attribute, int word)
{
    const char *start = attribute->words;
    for (; word > 0 && *start; word--) {
        start += strcspn(start, "|");
        start += *start == '|';
    }
    hu_list_text text;
    snprintf(text.text, sizeof text.text, "%.*s", (int)strcspn(start, "|"), start);
    return text;
}

void hu_offer_missing_bias(hu_offers *offers, int input)
{
    if (!offers->base->inputs[input] || !hu_draft(offers, HU_CAUSE_BIAS_MISSING, HU_ON_BIAS))
        return;
    hu_draft_view(offers, input, NULL);
    hu_draft_remedy(offers, "If that is intended, leave the input %s out",
                    hu_op_input_name(offers->base->node.op, input).text);
    hu_offer(offers, NULL, "the bias was not added");
}
