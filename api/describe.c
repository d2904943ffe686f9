/* Reports about the library itself: its version, its operators, and its errors. */
#include <ctype.h>

#include "api/version.h"
#include "audit/report.h"
#include "ops/families.h"

const char *hu_version(void)
{
    return HU_VERSION;
}

enum { COLUMN = 28 };

static const char *const dialect_names[HU_DIALECTS] = {"torch", "onnx", "tf"};

static json_t *describe_attribute(const hu_attribute *attribute, hu_text *text)
{
    static const char *const kinds[] = {
        [HU_SWITCH] = "switch", [HU_NUMBER] = "integer", [HU_NUMBERS] = "integers",
        [HU_WORD] = "word",     [HU_STRING] = "text",    [HU_REAL] = "real",
        [HU_TYPE] = "type",     [HU_TENSOR] = "numbers"};
    const hu_option *option = &attribute->option;
    hu_text_printf(text, "  --%s%s%s\n        %s", option->name, option->value ? " " : "",
                   option->value ? option->value : "", option->help);
    json_t *defaults = json_object();
    const char *usual = attribute->defaults[HU_LIKE_TORCH];
    for (hu_dialect dialect = 0; dialect < HU_DIALECTS && usual; dialect++) {
        const char *value = hu_attribute_default(attribute, dialect);
        defaults = hu_json_merge(defaults, json_pack("{s:s}", dialect_names[dialect], value));
        if (dialect == HU_LIKE_TORCH)
            hu_text_printf(text, " (default %s", value);
        else if (strcmp(value, usual) != 0)
            hu_text_printf(text, "; %s with --like %s", value, dialect_names[dialect]);
    }
    hu_text_printf(text, "%s\n", usual ? ")" : "");
    return json_pack("{s:s, s:s, s:s?, s:s?, s:s, s:o}", "name", option->name, "kind",
                     kinds[attribute->kind], "words", attribute->words, "value", option->value,
                     "help", option->help, "defaults", defaults);
}

/* Returns the operator's JSON, and writes its line of the list to `line` and its flags to `flags`.
 */
static json_t *describe_operator(const hu_op *op, hu_text *line, hu_text *flags)
{
    static const char *const kinds[] = {"sum", "move", "function"};
    const size_t start = line->length;
    hu_text_printf(line, "%s", op->name);
    json_t *inputs = json_array();
    for (int i = 0; i < hu_op_input_count(op); i++) {
        const bool optional = i >= op->required_inputs;
        hu_list_text name = hu_op_input_name(op, i);
        inputs = hu_json_append(inputs,
                                json_pack("{s:s, s:b}", "name", name.text, "optional", optional));
        for (char *letter = name.text; *letter; letter++)
            *letter = (char)toupper((unsigned char)*letter);
        hu_text_printf(line, optional ? " [%s]" : " %s", name.text);
    }
    hu_text_printf(line, "%s", op->repeats_input ? "..." : "");
    const int used = (int)(line->length - start);
    hu_text_printf(line, "%s%*s%s\n", used < COLUMN ? "" : "\n",
                   used < COLUMN ? COLUMN - used : COLUMN, "", op->summary);
    if (op->onnx)
        hu_text_printf(flags, "  It is ONNX's %s, whose defaults --like onnx gives.\n", op->onnx);
    for (int i = 1; i < hu_op_output_count(op); i++)
        hu_text_printf(flags, "  --outputs %d adds %s.\n", i + 1, hu_op_output_name(op, i).text);

    json_t *attributes = json_array();
    for (int i = 0; i < op->attribute_count && op->attributes[i].kind != HU_IGNORED; i++)
        attributes = hu_json_append(attributes, describe_attribute(&op->attributes[i], flags));
    json_t *outputs = json_array();
    for (int i = 0; i < hu_op_output_count(op); i++)
        outputs = hu_json_append(outputs, json_string(hu_op_output_name(op, i).text));
    return json_pack("{s:s, s:s?, s:s, s:s, s:o, s:b, s:o, s:o}", "name", op->name, "onnx",
                     op->onnx, "summary", op->summary, "kind", kinds[op->kind], "inputs", inputs,
                     "repeats_input", op->repeats_input, "outputs", outputs, "flags", attributes);
}

hu_status hu_describe_operator(hu_context *context, const char *name, hu_report **report)
{
    *report = NULL;
    const hu_op *wanted = NULL;
    if (name)
        HU_TRY(hu_find_op(context, name, &wanted));
    hu_text text = {.ctx = context};
    hu_text unlisted = {.ctx = context};
    json_t *operators = json_array();
    if (wanted)
        operators = hu_json_append(operators, describe_operator(wanted, &text, &text));
    for (size_t i = 0; hu_family_at(i) && !wanted; i++) {
        hu_text_printf(&text, "%s%s:\n", i > 0 ? "\n" : "", hu_family_at(i)->title);
        for (const hu_op *const *op = hu_family_at(i)->operators; *op; op++)
            operators = hu_json_append(operators, describe_operator(*op, &text, &unlisted));
    }
    hu_text_free(&unlisted);
    if (!wanted)
        hu_text_printf(&text, "\n`halfulp ops NAME` lists an operator's flags.\n");
    return hu_report_new(context, HU_UNCHECKED, &text, json_pack("{s:o}", "operators", operators),
                         report);
}

hu_status hu_describe_error(hu_context *context, hu_status status, const char *message,
                            hu_report **report)
{
    static const char *const codes[] = {"ok",    "invalid",       "io",        "unsupported",
                                        "limit", "out-of-memory", "cancelled", "device"};
    *report = NULL;
    if ((size_t)status >= HU_COUNT(codes))
        return hu_fail(context, HU_INVALID, "%d is not a status", (int)status);
    hu_text text = {.ctx = context};
    hu_text_append_clean(&text, message);
    hu_text_printf(&text, "\n");
    return hu_report_new(context, HU_UNCHECKED, &text,
                         json_pack("{s:{s:s, s:o}}", "error", "code", codes[status], "message",
                                   hu_json_string(context, message)),
                         report);
}
