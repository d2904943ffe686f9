#include <inttypes.h>

#include "io/dumps/json.h"
#include "io/foreign.h"
#include "io/input_file.h"
#include "io/order_file.h"
#include "io/order_notation.h"
#include "oracle/base/memory.h"
#include "oracle/base/parse.h"

/* A range or a repeat of a few characters stands for any number of things in memory. */
enum { MOST_TERMS = 1 << 24, MOST_ADDITIONS = 1 << 26, MOST_BYTES = 1 << 28 };

static hu_status check_keys(hu_context *ctx, json_t *object, const char *const *known, size_t count)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        hu_suggestion slip = {.typed = json_object_iter_key(at)};
        size_t i = 0;
        while (i < count && strcmp(slip.typed, known[i]) != 0)
            hu_suggest(&slip, known[i++]);
        if (i == count)
            return hu_fail(ctx, HU_INVALID, "has the unknown key \"%.80s\"%s%s%s", slip.typed,
                           slip.best ? "; did you mean \"" : "", slip.best ? slip.best : "",
                           slip.best ? "\"?" : "");
    }
    return HU_OK;
}

static hu_status take_integer(hu_context *ctx, const json_t *value, const char *key, int64_t low,
                              int64_t high, int64_t *number)
{
    *number = json_integer_value(value);
    if (!json_is_integer(value) || *number < low || *number > high)
        return hu_fail(ctx, HU_INVALID, "needs \"%s\", a whole number from %" PRId64 " to %" PRId64,
                       key, low, high);
    return HU_OK;
}

/* NULL unless it is a string without a NUL. */
static const char *string_of(const json_t *value)
{
    const char *string = json_string_value(value);
    return string && strlen(string) == json_string_length(value) ? string : NULL;
}

static hu_status take_choice(hu_context *ctx, const json_t *root, const char *key,
                             const char *choices, int *index)
{
    const char *word = string_of(json_object_get(root, key));
    if (!word || !hu_find_choice(word, choices, index))
        return hu_fail(ctx, HU_INVALID, "needs \"%s\", one of %s", key, choices);
    return HU_OK;
}

static hu_status take_words(hu_context *ctx, const json_t *root, const char *key, char **copy)
{
    const json_t *value = json_object_get(root, key);
    if (!value || json_is_null(value))
        return HU_OK;
    const char *words = string_of(value);
    return words ? hu_copy_string(ctx, words, strlen(words), copy)
                 : hu_fail(ctx, HU_INVALID, "\"%s\" must be a string", key);
}

static hu_status take_arithmetic(hu_context *ctx, const json_t *root, hu_order *order)
{
    static const hu_format *const formats[] = {&hu_float32, &hu_float64, &hu_float16, &hu_bfloat16};
    int index;
    HU_TRY(take_choice(ctx, root, "accumulator", "float32|float64|float16|bfloat16", &index));
    order->accumulator = formats[index];
    HU_TRY(take_choice(ctx, root, "products", "rounded|fused", &index));
    order->fused = index == 1;
    HU_TRY(take_choice(ctx, root, "division", "divide|reciprocal", &index));
    order->final_step = index == 0 ? HU_DIVIDE : HU_MULTIPLY_BY_RECIPROCAL;
    return HU_OK;
}

static hu_status take_trees(const json_t *list, int64_t terms, hu_stored_order *stored)
{
    hu_context *ctx = stored->ctx;
    if (json_array_size(list) == 0)
        return hu_fail(ctx, HU_INVALID, "needs \"trees\", a list of one or more strings");
    if (json_array_size(list) > MOST_ADDITIONS / (size_t)(terms > 0 ? terms : 1))
        return hu_fail(ctx, HU_LIMIT,
                       "%zu trees of %" PRId64 " terms are over the limit of %d additions",
                       json_array_size(list), terms, MOST_ADDITIONS);
    int64_t budget = MOST_ADDITIONS;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *text = string_of(json_array_get(list, i));
        if (!text)
            return hu_fail(ctx, HU_INVALID, "tree %zu must be a string, such as \"0+1+(2+3)\"", i);
        hu_tree *tree;
        HU_TRY(hu_check_cancelled(ctx));
        HU_TRY(hu_stored_order_new_tree(stored, &tree));
        const hu_status status = hu_read_tree_notation(text, &budget, tree);
        if (status != HU_OK)
            return hu_fail_within(ctx, status, "tree %zu", i);
    }
    return HU_OK;
}

static hu_status take_repeats(hu_context *ctx, const json_t *object, const char *key,
                              int64_t *budget, int32_t **numbers, int64_t *count)
{
    const char *text = string_of(json_object_get(object, key));
    if (!text)
        return hu_fail(ctx, HU_INVALID, "needs \"%s\", a string such as \"0*56 1*8\"", key);
    const hu_status status = hu_read_repeats(ctx, text, budget, numbers, count);
    return status == HU_OK ? HU_OK : hu_fail_within(ctx, status, "\"%s\"", key);
}

static hu_status take_axis(json_t *axis, int64_t *budget, hu_stored_order *stored)
{
    static const char *const keys[] = {"stride", "classes"};
    hu_context *ctx = stored->ctx;
    HU_TRY(check_keys(ctx, axis, keys, HU_COUNT(keys)));
    int64_t stride;
    HU_TRY(take_integer(ctx, json_object_get(axis, "stride"), "stride", 1, INT64_MAX, &stride));
    int32_t *classes = NULL;
    int64_t extent;
    hu_status status = take_repeats(ctx, axis, "classes", budget, &classes, &extent);
    if (status == HU_OK)
        status = hu_stored_order_add_axis(stored, stride, extent, classes);
    hu_free(ctx, classes);
    return status;
}

static hu_status take_table(const json_t *root, hu_stored_order *stored)
{
    hu_context *ctx = stored->ctx;
    int64_t budget = HU_MOST_RULE_ENTRIES;
    int32_t *table = NULL;
    int64_t count;
    hu_status status = take_repeats(ctx, root, "table", &budget, &table, &count);
    if (status == HU_OK && count != hu_rule_entries(&stored->rule))
        status = hu_fail(ctx, HU_INVALID,
                         "\"table\" has %" PRId64 " entries, but the axes' classes make %" PRId64,
                         count, hu_rule_entries(&stored->rule));
    if (status == HU_OK)
        status = hu_stored_order_set_table(stored, table);
    hu_free(ctx, table);
    return status;
}

static hu_status take_rule(const json_t *root, hu_stored_order *stored)
{
    hu_context *ctx = stored->ctx;
    const json_t *axes = json_object_get(root, "axes");
    if (axes && json_array_size(axes) == 0)
        return hu_fail(ctx, HU_INVALID, "\"axes\" must be a list of one or more objects");
    int64_t budget = HU_MOST_RULE_ENTRIES;
    for (size_t i = 0; i < json_array_size(axes); i++) {
        const hu_status status = take_axis(json_array_get(axes, i), &budget, stored);
        if (status != HU_OK)
            return hu_fail_within(ctx, status, "axis %zu", i);
    }
    if (json_object_get(root, "table"))
        HU_TRY(take_table(root, stored));
    const hu_tree_rule *rule = &stored->rule;
    const int64_t entries = hu_rule_entries(rule);
    for (int64_t i = 0; i < entries; i++) {
        const int64_t tree = rule->table ? rule->table[i] : i;
        if (tree >= stored->order.tree_count)
            return hu_fail(ctx, HU_INVALID,
                           "gives some outputs tree %" PRId64 ", but has %" PRId64
                           ", numbered from 0",
                           tree, stored->order.tree_count);
    }
    return HU_OK;
}

static hu_status take_shape(const json_t *list, hu_stored_order *stored)
{
    if (list && (!json_is_array(list) || json_array_size(list) > HU_MAX_RANK))
        return hu_fail(stored->ctx, HU_INVALID, "\"shape\" must be a list of at most %d lengths",
                       HU_MAX_RANK);
    stored->rank = (int)json_array_size(list);
    for (int i = 0; i < stored->rank; i++) {
        const json_t *length = json_array_get(list, (size_t)i);
        stored->shape[i] = json_integer_value(length);
        if (!json_is_integer(length) || stored->shape[i] < 0)
            return hu_fail(stored->ctx, HU_INVALID, "\"shape\" must hold whole numbers from 0 on");
    }
    return HU_OK;
}

static hu_status check_version(hu_context *ctx, const json_t *root)
{
    const int64_t version = json_integer_value(json_object_get(root, "order"));
    if (version < 1)
        return hu_fail(ctx, HU_INVALID,
                       "is not an order file: that is an object with the version \"order\": %d",
                       HU_ORDER_VERSION);
    if (version > HU_ORDER_VERSION)
        return hu_fail(ctx, HU_UNSUPPORTED,
                       "is an order file of version %" PRId64
                       ", but this halfulp reads only up to version %d",
                       version, HU_ORDER_VERSION);
    return HU_OK;
}

static hu_status take_order(hu_context *ctx, json_t *root, hu_stored_order **stored)
{
    static const char *const keys[] = {"order",       "name",     "description", "terms",
                                       "accumulator", "products", "division",    "trees",
                                       "axes",        "table",    "shape",       "revealed"};
    HU_TRY(check_version(ctx, root));
    HU_TRY(check_keys(ctx, root, keys, HU_COUNT(keys)));
    if (json_integer_value(json_object_get(root, "terms")) > MOST_TERMS)
        return hu_fail(ctx, HU_LIMIT, "is over an order file's limit of %d terms", MOST_TERMS);
    int64_t terms;
    HU_TRY(take_integer(ctx, json_object_get(root, "terms"), "terms", 0, MOST_TERMS, &terms));
    HU_TRY(hu_stored_order_new(ctx, terms, stored));
    HU_TRY(take_words(ctx, root, "name", &(*stored)->name));
    HU_TRY(take_words(ctx, root, "description", &(*stored)->description));
    HU_TRY(take_arithmetic(ctx, root, &(*stored)->order));
    HU_TRY(take_trees(json_object_get(root, "trees"), terms, *stored));
    HU_TRY(take_rule(root, *stored));
    return take_shape(json_object_get(root, "shape"), *stored);
}

static hu_status fail_too_long(hu_context *ctx)
{
    return hu_fail(ctx, HU_LIMIT, "is over an order file's limit of %d MiB", MOST_BYTES >> 20);
}

hu_status hu_parse_order_text(hu_context *ctx, const char *text, size_t length,
                              hu_stored_order **stored)
{
    *stored = NULL;
    if (length > MOST_BYTES)
        return fail_too_long(ctx);
    json_t *root;
    HU_TRY(hu_json_load(ctx, text, length, &root));
    const hu_status status = take_order(ctx, root, stored);
    json_decref(root);
    if (status != HU_OK) {
        hu_stored_order_free(*stored);
        *stored = NULL;
    }
    return status;
}

hu_status hu_read_order(hu_context *ctx, const char *path, hu_stored_order **stored)
{
    *stored = NULL;
    hu_input_file file;
    HU_TRY(hu_input_open(ctx, path, &file));
    hu_tensor *bytes = NULL;
    hu_status status = file.head_size == 0
                           ? hu_fail(ctx, HU_INVALID, "is empty")
                           : hu_refuse_foreign(ctx, file.head, file.head_size, HU_WANT_JSON);
    if (status == HU_OK)
        status = hu_input_map(&file, &bytes);
    hu_input_close(&file);
    if (status == HU_OK)
        status = hu_parse_order_text(ctx, bytes->data, hu_tensor_bytes(bytes), stored);
    hu_tensor_free(bytes);
    return status;
}
