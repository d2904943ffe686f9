#include "audit/result.h"

#include <stdarg.h>
#include <stdio.h>

#include "oracle/base/parse.h"
#include "oracle/base/text.h"

const char *hu_verdict_name(hu_verdict verdict)
{
    static const char *const names[] = {"exact", "rounding", "unchecked", "imprecise", "wrong"};
    return names[verdict];
}

#define DESCRIBE(id, name, kind) {name, HU_OF_##kind},

static const struct {
    const char *name;
    hu_cause_kind kind;
} causes[HU_CAUSES] = {HU_EACH_CAUSE(DESCRIBE)};

const char *hu_cause_name(hu_cause_id id)
{
    return causes[id].name;
}

hu_cause_kind hu_cause_kind_of(hu_cause_id id)
{
    return causes[id].kind;
}

hu_status hu_parse_cause(hu_context *ctx, const char *name, hu_cause_id *id)
{
    for (*id = 0; *id < HU_CAUSES; ++*id)
        if (hu_same_name(name, hu_cause_name(*id)))
            return HU_OK;
    hu_text known = {.ctx = ctx};
    for (hu_cause_id cause = 0; cause < HU_CAUSES; cause++)
        hu_text_printf(&known, "%s%s", cause > 0 ? ", " : "", hu_cause_name(cause));
    hu_set_error(ctx, "'%s' is not one of the causes %s", name, hu_text_string(&known));
    hu_text_free(&known);
    return HU_INVALID;
}

hu_list_text hu_arithmetic_text(const hu_result *result)
{
    hu_list_text name;
    if (strcmp(result->precision, result->accumulator) == 0)
        snprintf(name.text, sizeof name.text, "%s arithmetic", result->precision);
    else
        snprintf(name.text, sizeof name.text, "%s arithmetic with %s sums", result->precision,
                 result->accumulator);
    return name;
}

void hu_result_decide(hu_result *result, hu_verdict verdict, bool proven, const char *reason, ...)
{
    result->verdict = verdict;
    result->proven = proven;
    va_list arguments;
    va_start(arguments, reason);
    vsnprintf(result->reason, sizeof result->reason, reason, arguments);
    va_end(arguments);
}

void hu_result_skip(hu_result *result, const hu_tensor *reference, const char *why)
{
    result->is_skipped = true;
    result->dtype = reference->dtype;
    result->shape = reference->shape;
    result->comparison.elements = hu_shape_elements(&reference->shape);
    result->worst.index = -1;
    hu_result_decide(result, HU_UNCHECKED, false, HU_SKIPPED "%s", why);
}

void hu_result_add_cause(hu_result *result, hu_cause_id id, double explains, const char *text, ...)
{
    if (result->cause_count == HU_MOST_CAUSES)
        return;
    hu_cause *cause = &result->causes[result->cause_count++];
    *cause = (hu_cause){.id = id, .group = id <= HU_CAUSE_BFLOAT16_INPUTS ? HU_GROUP_OF_INPUTS : 0};
    cause->fails = hu_cause_fails(id);
    cause->explains = explains;
    va_list arguments;
    va_start(arguments, text);
    vsnprintf(cause->text, sizeof cause->text, text, arguments);
    va_end(arguments);
}

bool hu_cause_is_certain(const hu_result *result, const hu_cause *cause)
{
    for (int i = 0; i < result->cause_count; i++)
        if (hu_are_alternatives(cause, &result->causes[i]))
            return false;
    return !cause->is_tentative;
}

bool hu_result_has_cause(const hu_result *result, hu_cause_id id)
{
    for (int i = 0; i < result->cause_count; i++)
        if (result->causes[i].id == id)
            return true;
    return false;
}

const hu_result *hu_deciding_result(const hu_result *results, size_t count)
{
    const hu_result *worst = NULL;
    for (const hu_result *result = results; result < results + count; result++)
        if (result->counted && (!worst || result->verdict > worst->verdict ||
                                (result->verdict == worst->verdict && result->required.order &&
                                 !worst->required.order)))
            worst = result;
    return worst;
}

hu_verdict hu_overall_verdict(const hu_result *results, size_t count)
{
    const hu_result *worst = hu_deciding_result(results, count);
    return worst ? worst->verdict : HU_UNCHECKED;
}
