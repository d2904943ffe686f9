#include "audit/causes/precision_words.h"

#include <stdio.h>

static void append(hu_cause *cause, const char *first, const char *second)
{
    const size_t length = strlen(cause->text);
    snprintf(cause->text + length, sizeof cause->text - length, "%s%s", first, second);
}

void hu_doubt_cause(hu_cause *cause, const char *why)
{
    if (!cause->is_tentative)
        append(cause, ". ", why);
    cause->is_tentative = true;
}

void hu_call_resemblance(hu_cause *cause, const char *why)
{
    hu_doubt_cause(cause, why);
    cause->is_resemblance = true;
}

void hu_drop_resemblances(hu_result *result)
{
    const hu_cause *end = result->causes + result->cause_count;
    bool is_explained = false;
    for (const hu_cause *cause = result->causes; cause < end; cause++)
        is_explained |=
            cause->fails && cause->explains == 1 && hu_cause_kind_of(cause->id) != HU_OF_PRECISION;
    result->cause_count = 0;
    for (const hu_cause *cause = result->causes; cause < end; cause++)
        if (!is_explained || !cause->is_resemblance)
            result->causes[result->cause_count++] = *cause;
}

void hu_mention_alternatives(hu_result *result)
{
    const hu_cause *end = result->causes + result->cause_count;
    for (hu_cause *cause = result->causes; cause < end; cause++) {
        const char *before = ". The data cannot tell this from ";
        for (const hu_cause *other = result->causes; other < end; other++)
            if (hu_are_alternatives(cause, other)) {
                append(cause, before, hu_cause_name(other->id));
                before = " or ";
            }
    }
}

void hu_copy_causes(const hu_result *from, hu_result *to)
{
    for (int i = 0; i < from->cause_count && to->cause_count < HU_MOST_CAUSES; i++)
        to->causes[to->cause_count++] = from->causes[i];
}

void hu_name_truncated_output(const hu_format *format, hu_result *result)
{
    hu_result_add_cause(result, HU_CAUSE_OUTPUT_TRUNCATED, 1,
                        "the outputs were cut off to %s, toward zero, instead of being rounded to "
                        "nearest. If that is intended, pass --allow output-truncated",
                        format->name);
}

void hu_name_flushing(const char *what, hu_result *result)
{
    hu_result_add_cause(result, HU_CAUSE_FLUSH_TO_ZERO, 1,
                        "it matches the reference with subnormal %s flushed to zero. If that is "
                        "intended, pass --allow flush-to-zero",
                        what);
}

void hu_name_truncation(double explains, const char *step, hu_result *result)
{
    hu_result_add_cause(result, HU_CAUSE_ACCUMULATOR_TRUNCATES, explains,
                        "%s an accumulator that cuts off %s instead of rounding it. If that is "
                        "intended, pass --allow accumulator-truncates",
                        step ? "it matches" : "the errors lean toward zero, as with",
                        step ? step : "each sum");
    if (!step)
        hu_call_resemblance(hu_newest_cause(result), "No order that was tried gives the same bits");
}
