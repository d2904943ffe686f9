#include <inttypes.h>

#include "io/dumps/json.h"
#include "io/order_file.h"
#include "io/order_notation.h"

static void write_words(const char *key, const char *words, hu_text *json)
{
    if (!words)
        return;
    hu_text_printf(json, "  \"%s\": ", key);
    hu_json_quote(json, words);
    hu_text_printf(json, ",\n");
}

static void write_trees(const hu_stored_order *stored, const hu_program *program, hu_text *json)
{
    hu_text_printf(json, "  \"trees\": [");
    for (int64_t t = 0; t < stored->order.tree_count; t++) {
        hu_text_printf(json, "%s\n    \"", t > 0 ? "," : "");
        hu_write_tree_notation(program->steps + program->starts[t],
                               program->starts[t + 1] - program->starts[t], stored->terms, json);
        hu_text_printf(json, "\"");
    }
    hu_text_printf(json, "\n  ]");
}

static void start_axis(int number, int64_t stride, hu_text *json)
{
    hu_text_printf(json, "%s\n    {\"stride\": %" PRId64 ", \"classes\": \"",
                   number > 0 ? "," : ",\n  \"axes\": [", stride);
}

static void write_rule(const hu_order *order, hu_text *json)
{
    const hu_tree_rule *rule = order->rule;
    if (!rule && order->tree_count > 1 && order->outputs_per_tree > 1) {
        start_axis(0, order->outputs_per_tree, json);
        for (int64_t t = 0; t < order->tree_count; t++)
            hu_text_printf(json, "%s%" PRId64, t > 0 ? " " : "", t);
        hu_text_printf(json, "\"}\n  ]");
    }
    if (!rule)
        return;
    for (int i = 0; i < rule->axis_count; i++) {
        start_axis(i, rule->axes[i].stride, json);
        hu_write_repeats(rule->axes[i].classes, rule->axes[i].extent, json);
        hu_text_printf(json, "\"}%s", i + 1 == rule->axis_count ? "\n  ]" : "");
    }
    if (rule->table) {
        hu_text_printf(json, ",\n  \"table\": \"");
        hu_write_repeats(rule->table, hu_rule_entries(rule), json);
        hu_text_printf(json, "\"");
    }
}

static void write_members(const hu_stored_order *stored, const hu_program *program, hu_text *json)
{
    const hu_order *order = &stored->order;
    hu_text_printf(json, "  \"order\": %d,\n", HU_ORDER_VERSION);
    write_words("name", stored->name, json);
    write_words("description", stored->description, json);
    hu_text_printf(json, "  \"terms\": %" PRId64 ",\n", stored->terms);
    write_words("accumulator", order->accumulator->name, json);
    write_words("products", order->fused ? "fused" : "rounded", json);
    write_words("division", order->final_step == HU_DIVIDE ? "divide" : "reciprocal", json);
    write_trees(stored, program, json);
    write_rule(order, json);
    for (int i = 0; i < stored->rank; i++)
        hu_text_printf(json, "%s%" PRId64 "%s", i > 0 ? ", " : ",\n  \"shape\": [",
                       stored->shape[i], i + 1 == stored->rank ? "]" : "");
}

hu_status hu_write_order(const hu_stored_order *stored, const char *notes, hu_text *json)
{
    hu_program program;
    const hu_status status = hu_compile_order(stored->ctx, &stored->order, &program);
    if (status == HU_OK) {
        hu_text_printf(json, "{\n");
        write_members(stored, &program, json);
        hu_text_printf(json, "%s%s\n}\n", notes ? ",\n  " : "", notes ? notes : "");
    }
    hu_program_free(stored->ctx, &program);
    return status == HU_OK ? json->status : status;
}
