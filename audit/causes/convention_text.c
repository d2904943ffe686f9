#include "audit/causes/convention_text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "oracle/base/text.h"

/* The first slips of readings that fit alike are alternatives, and so are the second. */
enum { FIRST_GROUP = 100 };

static void write_value(const hu_attribute *attribute, const hu_value *value, bool in_model,
                        hu_text *text)
{
    if (value->word != HU_NO_WORD) {
        hu_list_text word = hu_word_text(attribute, value->word);
        const bool is_upper = in_model && strcmp(attribute->option.name, "auto-pad") == 0;
        for (char *letter = word.text; is_upper && *letter; letter++)
            *letter = (char)toupper((unsigned char)*letter);
        hu_text_printf(text, "%s", word.text);
    } else if (attribute->kind == HU_REAL) {
        hu_text_printf(text, "%g", value->real);
    } else if (attribute->kind == HU_NUMBERS && in_model) {
        hu_text_printf(text, "%s", hu_integers_text(value->count, value->numbers).text);
    } else {
        for (int i = 0; i < value->count; i++)
            hu_text_printf(text, "%s%" PRId64, i > 0 ? "," : "", value->numbers[i]);
    }
}

static void write_flag(const hu_attribute *attribute, const hu_value *value, hu_text *text)
{
    hu_text_printf(text, " --%s", attribute->option.name);
    if (attribute->kind == HU_SWITCH) {
        hu_text_printf(text, "%s", value->numbers[0] ? "" : "=false");
        return;
    }
    hu_text_printf(text, " ");
    write_value(attribute, value, false, text);
}

static void write_onnx_attribute(const hu_attribute *attribute, const hu_value *value,
                                 hu_text *text)
{
    const char *name = attribute->option.name;
    const bool ends_in_capital = strcmp(name, "transa") == 0 || strcmp(name, "transb") == 0;
    hu_text_printf(text, " ");
    for (const char *letter = name; *letter; letter++)
        hu_text_printf(text, "%c",
                       *letter == '-'                  ? '_'
                       : ends_in_capital && !letter[1] ? toupper((unsigned char)*letter)
                                                       : *letter);
    hu_text_printf(text, "=");
    write_value(attribute, value, true, text);
}

/* What would make the two sides agree. */
static void write_remedy(const hu_node *node, const hu_slip *slip, hu_text *text)
{
    const bool in_model = node->opset != 0;
    if (slip->is_liberty) {
        hu_text_printf(text, "That much is allowed");
    } else if (slip->remedy[0]) {
        hu_text_printf(text, "%s", slip->remedy);
    } else if (slip->is_beyond_attributes) {
        hu_text_printf(text, "No %s says that; --allow %s lets it pass",
                       in_model ? "attribute" : "flag", hu_cause_name(slip->cause));
    } else {
        hu_text_printf(text,
                       in_model ? "The model would mean that with" : "If that is intended, pass");
        for (int i = 0; i < node->op->attribute_count; i++)
            if (slip->changed >> i & 1)
                (in_model ? write_onnx_attribute : write_flag)(&node->op->attributes[i],
                                                               &node->attributes[i], text);
    }
}

static void write_advice(const hu_node *node, const hu_slip *slip, hu_text *text)
{
    if (slip->who)
        hu_text_printf(text, ". %s", slip->who);
    hu_text_printf(text, ". ");
    write_remedy(node, slip, text);
}

static bool has_cause(const hu_candidate *candidate, hu_cause_id id)
{
    for (int i = 0; i < candidate->slip_count; i++)
        if (candidate->slips[i].cause == id)
            return true;
    return false;
}

/* `alternatives` is 0 for a cause that every fitting reading has. */
static hu_status name_slip(hu_context *ctx, const hu_candidate *candidate, int number,
                           int alternatives, hu_result *result)
{
    const hu_slip *slip = &candidate->slips[number];
    const hu_slip *other = candidate->slip_count > 1 ? &candidate->slips[!number] : NULL;
    if (hu_result_has_cause(result, slip->cause) || result->cause_count == HU_MOST_CAUSES)
        return HU_OK;
    hu_text text = {.ctx = ctx};
    hu_text_printf(&text, "%s%s%s", slip->did, other ? ", and " : "", other ? other->did : "");
    write_advice(&candidate->variant.node, slip, &text);
    if (other && other->cause == slip->cause)
        write_advice(&candidate->variant.node, other, &text);
    hu_result_add_cause(result, slip->cause, 1, "%s", hu_text_string(&text));
    result->causes[result->cause_count - 1].fails = !slip->is_liberty;
    result->causes[result->cause_count - 1].group = alternatives;
    const hu_status status = text.status;
    hu_text_free(&text);
    return status;
}

/* Of the failing causes so far, only one that was run and explains everything stays, as an
 * alternative. Says whether one did. */
static bool keep_equal_causes(const hu_result *judged, hu_result *result)
{
    int kept = 0;
    bool any = false;
    for (int i = 0; i < result->cause_count; i++) {
        hu_cause *cause = &result->causes[i];
        if (cause->fails && (cause->explains < 1 || judged->verdict == HU_IMPRECISE ||
                             result->has_unnamed_fault || cause->is_resemblance))
            continue;
        any |= cause->fails;
        cause->group = cause->fails ? FIRST_GROUP : cause->group;
        result->causes[kept++] = *cause;
    }
    result->cause_count = kept;
    return any;
}

static void name_alternatives(hu_cause *cause, const hu_result *result)
{
    const char *lead = ". The data cannot tell this from ";
    for (const hu_cause *other = result->causes; other < result->causes + result->cause_count;
         other++) {
        if (!hu_are_alternatives(cause, other))
            continue;
        const size_t length = strlen(cause->text);
        snprintf(cause->text + length, sizeof cause->text - length, "%s%s", lead,
                 hu_cause_name(other->id));
        lead = " or ";
    }
}

/* Puts the first `count` causes after the others. */
static void move_to_end(int count, hu_result *result)
{
    for (int moved = 0; moved < count; moved++) {
        const hu_cause cause = result->causes[0];
        memmove(result->causes, result->causes + 1,
                (size_t)(result->cause_count - 1) * sizeof cause);
        result->causes[result->cause_count - 1] = cause;
    }
}

static bool is_allowed(const hu_candidate *candidate, const hu_declaration *declaration)
{
    for (int i = 0; i < candidate->slip_count; i++)
        if (!candidate->slips[i].is_liberty && !declaration->allowed[candidate->slips[i].cause])
            return false;
    return true;
}

static void decide(bool allowed, const hu_result *judged, hu_result *result)
{
    const char *rest = judged->verdict == HU_IMPRECISE ? ", with less precision," : "";
    result->has_unnamed_fault = false;
    if (allowed && judged->verdict == HU_IMPRECISE)
        hu_result_decide(result, HU_IMPRECISE, judged->proven,
                         "follows another convention, which is allowed, but under that it %.500s",
                         judged->reason);
    else if (allowed)
        hu_result_decide(result, HU_ROUNDING, false,
                         "is right under another convention, which is allowed");
    else if (!hu_result_was_compared(result))
        result->verdict = HU_WRONG;
    else if (result->outside_bound > 0)
        hu_result_decide(result, HU_WRONG, result->proven,
                         "fails on %" PRId64 " of %" PRId64
                         " elements, and another convention%s explains it",
                         result->outside_bound, result->comparison.elements, rest);
    else
        hu_result_decide(result, HU_WRONG, result->proven,
                         "is further off than rounding would be, and another convention%s explains "
                         "it",
                         rest);
}

hu_status hu_name_conventions(hu_context *ctx, const hu_candidate *const *fitting, int count,
                              const hu_result *judged, const hu_declaration *declaration,
                              hu_result *result)
{
    const bool has_equals = keep_equal_causes(judged, result);
    const int earlier = result->cause_count;
    bool allowed = false;
    for (int i = 0; i < count; i++) {
        allowed |= is_allowed(fitting[i], declaration);
        for (int number = 0; number < fitting[i]->slip_count; number++) {
            bool is_shared = !has_equals;
            for (int other = 0; other < count; other++)
                is_shared &= has_cause(fitting[other], fitting[i]->slips[number].cause);
            HU_TRY(
                name_slip(ctx, fitting[i], number, is_shared ? 0 : FIRST_GROUP + number, result));
        }
    }
    for (int i = earlier; i < result->cause_count; i++)
        name_alternatives(&result->causes[i], result);
    move_to_end(earlier, result);
    for (int i = 0; i < judged->cause_count && result->cause_count < HU_MOST_CAUSES; i++)
        if (!hu_result_has_cause(result, judged->causes[i].id))
            result->causes[result->cause_count++] = judged->causes[i];
    decide(allowed, judged, result);
    return HU_OK;
}

hu_status hu_name_partial_convention(hu_context *ctx, const hu_candidate *candidate,
                                     double explains, int64_t left, hu_result *result)
{
    const hu_slip *slip = candidate->slips;
    if (slip->is_liberty || result->cause_count == HU_MOST_CAUSES)
        return HU_OK;
    hu_text text = {.ctx = ctx};
    hu_text_printf(&text, "%s as if %s, but %" PRId64 " of %" PRId64 " elements fail even so",
                   hu_result_was_compared(result) ? "most of it is" : "its shape is", slip->did,
                   left, hu_shape_elements(&result->got_shape));
    write_advice(&candidate->variant.node, slip, &text);
    hu_result_add_cause(result, slip->cause, explains, "%s", hu_text_string(&text));
    result->causes[result->cause_count - 1].fails = true;
    result->has_unnamed_fault = true;
    const hu_status status = text.status;
    hu_text_free(&text);
    return status;
}
