#include "audit/study/methods.h"

#include <inttypes.h>
#include <stdio.h>

#include "audit/study/bracketing.h"
#include "oracle/base/parse.h"

#define FMA "+fma"

static void set_texts(hu_method *method, const char *name, const char *description)
{
    snprintf(method->name, sizeof method->name, "%s", name);
    snprintf(method->description, sizeof method->description, "%s", description);
}

static bool takes(const char **cursor, const char *word)
{
    const bool is_there = strncmp(*cursor, word, strlen(word)) == 0;
    *cursor += is_there ? strlen(word) : 0;
    return is_there;
}

bool hu_find_own_method(const char *text, uint64_t seed, hu_method *method)
{
    *method = (hu_method){.seed = seed, .any_length = true};
    const char *rest = text;
    if (hu_is_bracketing(text)) {
        *method =
            (hu_method){HU_METHOD_BRACKETED, .is_fused = strstr(text, "fma"), .bracketing = text};
        set_texts(method, text, "as written");
        return true;
    }
    if (takes(&rest, "smallest-first")) {
        method->kind = HU_METHOD_SMALLEST_FIRST;
        set_texts(method, text, "sorted by magnitude, rising");
    } else if (takes(&rest, "largest-first")) {
        method->kind = HU_METHOD_LARGEST_FIRST;
        set_texts(method, text, "sorted by magnitude, falling");
    } else if (takes(&rest, "shuffled-") && hu_scan_integer(&rest, &method->shuffle) &&
               method->shuffle > 0) {
        method->kind = HU_METHOD_SHUFFLED;
        set_texts(method, text, "one of the random orders");
    } else {
        return false;
    }
    method->is_fused = takes(&rest, FMA);
    method->can_fuse = !method->is_fused;
    return *rest == '\0';
}

static hu_method named_method(const hu_named_order *named, const char *name,
                              const char *description)
{
    const hu_order_word walk = named->words[HU_PART_WALK];
    hu_method method = {HU_METHOD_NAMED, .is_fused = named->words[HU_PART_PRODUCT] == HU_ORDER_FMA,
                        .can_fuse = !named->words[HU_PART_PRODUCT],
                        .any_length = walk == HU_ORDER_USUAL || walk == HU_ORDER_REVERSED,
                        .named = *named};
    set_texts(&method, name, description);
    return method;
}

hu_method hu_method_of(const hu_chosen_order *chosen)
{
    if (!chosen->stored)
        return named_method(&chosen->named, chosen->label, "as asked");
    const hu_order *order = &chosen->stored->order;
    hu_method method = {HU_METHOD_STORED, .is_fused = order->fused, .stored = order};
    snprintf(method.name, sizeof method.name, "%s", chosen->label);
    snprintf(method.description, sizeof method.description, "an order file, which adds in %s",
             order->accumulator->name);
    return method;
}

void hu_add_method(const hu_method *method, bool has_fused_column, hu_methods *methods)
{
    for (size_t i = 0; i < methods->count && method->kind != HU_METHOD_STORED; i++) {
        const char *rest = method->name;
        if (takes(&rest, methods->items[i].name) &&
            (!*rest || (has_fused_column && strcmp(rest, FMA) == 0)))
            return;
    }
    methods->items[methods->count++] = *method;
}

static hu_status add_row(hu_context *ctx, const char *name, const char *description,
                         hu_methods *methods)
{
    hu_method *method = &methods->items[methods->count++];
    if (hu_find_own_method(name, 0, method))
        return HU_OK;
    hu_named_order named;
    HU_TRY(hu_parse_order(ctx, name, &named));
    *method = named_method(&named, name, description);
    return HU_OK;
}

/* Blocks are a power of two near the root of the length, where their error is least. */
static hu_status add_blocked(hu_context *ctx, int64_t terms, hu_methods *methods)
{
    int64_t size = 2;
    while (2 * size * size < terms)
        size *= 2;
    char name[32], description[64];
    snprintf(name, sizeof name, "blocked-%" PRId64, size);
    snprintf(description, sizeof description, "blocks of %" PRId64 ", then their sums", size);
    return add_row(ctx, name, description, methods);
}

hu_status hu_list_methods(hu_context *ctx, const hu_sum *layout, const hu_study_format *formats,
                          int format_count, hu_methods *methods)
{
    const bool has_products = layout->operands[HU_ROLE_B].data;
    const bool has_taps = layout->window_count > 0 && layout->term_rank > 1;
    bool below_float32 = true;
    bool below_float64 = false;
    bool is_native = true; /* the libraries add narrower types in float32 */
    for (int i = 0; i < format_count; i++) {
        is_native &= formats[i].kind == HU_STUDY_FLOAT32 || formats[i].kind == HU_STUDY_FLOAT64;
        below_float32 &= formats[i].kind == HU_STUDY_NARROW || formats[i].kind == HU_STUDY_OCP;
        below_float64 |= formats[i].kind != HU_STUDY_FLOAT64;
    }
    const struct {
        bool applies;
        const char *name; /* NULL for the blocks */
        const char *description;
    } rows[] = {
        {true, "sequential", "a plain loop, first to last"},
        {true, "reversed", "last to first"},
        {true, "smallest-first"},
        {true, "largest-first"},
        {has_taps && has_products, "channels-first", "channel by channel, as in NCHW"},
        {has_taps && has_products, "channels-last", "tap by tap, as in NHWC"},
        {has_taps && !has_products, "columns-first", "column by column"},
        {layout->operands[HU_ROLE_BIAS].data, "sequential+bias-first", "starting from the bias"},
        {true, "pairwise", "pairs, then pairs of pairs"},
        {true, NULL},
        {true, "lanes-4", "SIMD, 4 running sums"},
        {true, "lanes-8", "SIMD, 8 running sums"},
        {true, "split-4", "split-K, 4 parts in turn"},
        {true, "lanes-32", "the GPU's warp-tree"},
        {true, "lanes-128", "the GPU's block-tree"},
        {!has_products && !has_taps, "numpy",
         is_native ? "as NumPy sums a row" : "NumPy's tree, in this format"},
        {!has_products && !has_taps, "pytorch",
         is_native ? "as PyTorch does" : "PyTorch's, likewise"},
        {!has_products && !has_taps, "onnxruntime",
         is_native ? "as ONNX Runtime does" : "ONNX Runtime's, likewise"},
        {true, "kahan", "carries what each step lost"},
        {true, "neumaier", "adds up the losses apart"},
        {below_float32, "float32", "a float32 accumulator"},
        {below_float64, "float64", "a float64 accumulator"},
    };
    for (size_t i = 0; i < HU_COUNT(rows); i++)
        if (rows[i].applies)
            HU_TRY(rows[i].name ? add_row(ctx, rows[i].name, rows[i].description, methods)
                                : add_blocked(ctx, hu_sum_terms(layout), methods));
    return HU_OK;
}
