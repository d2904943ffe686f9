#include "oracle/orders/named.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "oracle/base/parse.h"

#define SEQUENTIAL "sequential"

static const struct {
    hu_order_part part;
    const char *name;
    const char *meaning;  /* a '#' stands for the size */
    int32_t largest_size; /* 0 for a word that has none */
    hu_order_word needs;  /* in another part; BLOCKED stands for any cut */
} words[HU_ORDER_WORDS] = {
    [HU_ORDER_REVERSED] = {HU_PART_WALK, "reversed", "from the last term to the first"},
    [HU_ORDER_CHANNELS_FIRST] = {HU_PART_WALK, "channels-first", "channel by channel"},
    [HU_ORDER_CHANNELS_LAST] = {HU_PART_WALK, "channels-last",
                                "tap by tap, through all channels at each"},
    [HU_ORDER_CHANNEL_BLOCKS] = {HU_PART_WALK, "channel-blocks",
                                 "# channels at a time, and those tap by tap", INT32_MAX},
    [HU_ORDER_COLUMNS_FIRST] = {HU_PART_WALK, "columns-first", "column by column"},
    [HU_ORDER_BLOCKED] = {HU_PART_CUT, "blocked", "in blocks of # terms", INT32_MAX},
    [HU_ORDER_BALANCED] = {HU_PART_CUT, "balanced", "in blocks of # terms, the last two evened out",
                           INT32_MAX},
    [HU_ORDER_SPLIT] = {HU_PART_CUT, "split", "in # equal blocks", 1 << 14},
    [HU_ORDER_MULTIPLE] = {HU_PART_MULTIPLE, "multiple", "to a multiple of #", INT32_MAX,
                           HU_ORDER_BALANCED},
    [HU_ORDER_JOIN_PAIRWISE] = {HU_PART_JOIN, "join-pairwise", "whose sums are added in pairs",
                                .needs = HU_ORDER_BLOCKED},
    [HU_ORDER_PAIRWISE] = {HU_PART_CORE, "pairwise", "neighbours in pairs, then pairs of pairs"},
    [HU_ORDER_HALVES] = {HU_PART_CORE, "halves", "each half by itself, and so on down"},
    [HU_ORDER_LANES] = {HU_PART_CORE, "lanes", "# running sums that take the terms in turn",
                        HU_MOST_ORDER_LANES},
    [HU_ORDER_NUMPY] = {HU_PART_CORE, "numpy",
                        "as NumPy sums a row: halved down to at most 128 terms, which go into 8 "
                        "running sums"},
    [HU_ORDER_PYTORCH] = {HU_PART_CORE, "pytorch",
                          "as PyTorch sums a row: 4 vectors of 32 bytes, set aside every 16 steps"},
    [HU_ORDER_PYTORCH_STRIDED] = {HU_PART_CORE, "pytorch-strided",
                                  "as PyTorch sums without vectors: 4 running sums, set aside "
                                  "every 16 steps"},
    [HU_ORDER_PYTORCH_COLUMNS] = {HU_PART_CORE, "pytorch-columns",
                                  "as PyTorch sums columns: one running sum, set aside every 16 "
                                  "steps"},
    [HU_ORDER_ONNXRUNTIME] = {HU_PART_CORE, "onnxruntime",
                              "as ONNX Runtime sums a row: 2 aligned vectors of 16 bytes, then the "
                              "terms before and after them"},
    [HU_ORDER_VECTORS] = {HU_PART_VECTORS, "vectors", "# vectors of those, added in turn",
                          HU_MOST_ORDER_LANES, HU_ORDER_LANES},
    [HU_ORDER_MERGE_NEIGHBOURS] = {HU_PART_MERGE, "merge-neighbours", "merged with neighbours",
                                   .needs = HU_ORDER_LANES},
    [HU_ORDER_MERGE_IN_TURN] = {HU_PART_MERGE, "merge-in-turn", "merged from left to right",
                                .needs = HU_ORDER_LANES},
    [HU_ORDER_TAIL_LAST] = {HU_PART_TAIL, "tail-last", "then the terms left over, one at a time",
                            .needs = HU_ORDER_LANES},
    [HU_ORDER_TAIL_FIRST_LANE] = {HU_PART_TAIL, "tail-first-lane",
                                  "what steps of # terms leave over in the first lane", INT32_MAX,
                                  HU_ORDER_LANES},
    [HU_ORDER_ALIGNED] = {HU_PART_ALIGNMENT, "aligned",
                          "the first lane starting with the terms before a 16-byte boundary",
                          .needs = HU_ORDER_LANES},
    [HU_ORDER_OFFSET] = {HU_PART_ALIGNMENT, "offset", "the first row # past a boundary", 3,
                         HU_ORDER_ONNXRUNTIME},
    [HU_ORDER_FMA] = {HU_PART_PRODUCT, "fma", "with fused multiply-adds"},
    [HU_ORDER_KAHAN] = {HU_PART_PRODUCT, "kahan", "with Kahan's correction"},
    [HU_ORDER_NEUMAIER] = {HU_PART_PRODUCT, "neumaier", "with Neumaier's correction"},
    [HU_ORDER_BIAS_FIRST] = {HU_PART_BIAS, "bias-first", "starting from the bias"},
    [HU_ORDER_BIAS_AFTER_BLOCK] = {HU_PART_BIAS, "bias-after-block",
                                   "the bias after the first block", .needs = HU_ORDER_BLOCKED},
    [HU_ORDER_RECIPROCAL] = {HU_PART_DIVISION, "reciprocal",
                             "multiplied by the divisor's reciprocal"},
    [HU_ORDER_FLOAT64] = {HU_PART_ACCUMULATOR, "float64", "in float64"},
    [HU_ORDER_FLOAT32] = {HU_PART_ACCUMULATOR, "float32", "in float32"},
    [HU_ORDER_FLOAT16] = {HU_PART_ACCUMULATOR, "float16", "in float16"},
    [HU_ORDER_BFLOAT16] = {HU_PART_ACCUMULATOR, "bfloat16", "in bfloat16"},
};

hu_named_order hu_order_with(hu_named_order order, hu_order_word word, int64_t size)
{
    if (word != HU_ORDER_USUAL) {
        order.words[words[word].part] = (uint8_t)word;
        order.sizes[words[word].part] = words[word].largest_size > 0 ? (int32_t)size : 0;
    }
    return order;
}

hu_order_name hu_name_of_order(const hu_named_order *order)
{
    const bool is_plain =
        !order->words[HU_PART_WALK] && !order->words[HU_PART_CUT] && !order->words[HU_PART_CORE];
    hu_order_name name;
    char *const limit = name.text + sizeof name.text;
    char *end = name.text + snprintf(name.text, sizeof name.text, "%s", is_plain ? SEQUENTIAL : "");
    for (hu_order_part part = 0; part < HU_ORDER_PARTS; part++) {
        if (order->words[part])
            end += snprintf(end, (size_t)(limit - end), "%s%s", end > name.text ? "+" : "",
                            words[order->words[part]].name);
        if (order->sizes[part] > 0)
            end += snprintf(end, (size_t)(limit - end), "-%" PRId32, order->sizes[part]);
    }
    return name;
}

/* Whether the `length` bytes at `text` are this word, with a size if it takes one. */
static bool spells(const char *text, size_t length, hu_order_word word, int64_t *size)
{
    const size_t stem = strlen(words[word].name);
    if (length < stem || strncmp(text, words[word].name, stem) != 0)
        return false;
    if (words[word].largest_size == 0)
        return length == stem;
    const char *digits = text + stem + 1;
    return text[stem] == '-' && hu_scan_integer(&digits, size) && digits == text + length;
}

static hu_status fail_no_word(hu_context *ctx, const char *text, size_t length)
{
    char typed[64];
    snprintf(typed, sizeof typed, "%.*s", (int)(length < sizeof typed ? length : sizeof typed),
             text);
    hu_suggestion slip = {.typed = typed};
    hu_suggest(&slip, SEQUENTIAL);
    const char *size = "";
    for (hu_order_word word = HU_ORDER_USUAL + 1; word < HU_ORDER_WORDS; word++) {
        hu_suggest(&slip, words[word].name);
        if (slip.best == words[word].name)
            size = words[word].largest_size > 0 ? "-N" : "";
    }
    if (slip.best)
        return hu_fail(ctx, HU_INVALID, "'%s' is no word of an order's name; did you mean %s%s?",
                       typed, slip.best, size);
    return hu_fail(ctx, HU_INVALID,
                   "'%s' is no word of an order's name, such as " SEQUENTIAL
                   ", pairwise, lanes-8+fma, numpy, pytorch or onnxruntime",
                   typed);
}

static hu_status take_word(hu_context *ctx, const char *text, size_t length, hu_named_order *order)
{
    for (hu_order_word word = HU_ORDER_USUAL + 1; word < HU_ORDER_WORDS; word++) {
        int64_t size = 1;
        if (!spells(text, length, word, &size))
            continue;
        const hu_order_word taken = order->words[words[word].part];
        if (taken)
            return hu_fail(ctx, HU_INVALID, "%s does not go with %s", words[word].name,
                           words[taken].name);
        if (words[word].largest_size > 0 && (size < 1 || size > words[word].largest_size))
            return hu_fail(ctx, HU_INVALID, "%s takes a number from 1 to %" PRId32,
                           words[word].name, words[word].largest_size);
        *order = hu_order_with(*order, word, size);
        return HU_OK;
    }
    if (length == strlen(SEQUENTIAL) && strncmp(text, SEQUENTIAL, length) == 0)
        return HU_OK;
    return fail_no_word(ctx, text, length);
}

static hu_status check_words(hu_context *ctx, const char *name, const hu_named_order *order)
{
    const hu_order_word core = order->words[HU_PART_CORE];
    if (core && strstr(name, SEQUENTIAL))
        return hu_fail(ctx, HU_INVALID, "%s does not go with " SEQUENTIAL, words[core].name);
    for (hu_order_part part = 0; part < HU_ORDER_PARTS; part++) {
        const hu_order_word needed = words[order->words[part]].needs;
        const hu_order_word found = order->words[words[needed].part];
        if (needed == HU_ORDER_BLOCKED ? !found : needed && needed != found)
            return hu_fail(ctx, HU_INVALID, "%s needs %s", words[order->words[part]].name,
                           words[needed].name);
    }
    const int32_t lanes = order->sizes[HU_PART_CORE];
    if ((lanes & (lanes - 1)) != 0 || lanes * order->sizes[HU_PART_VECTORS] > HU_MOST_ORDER_LANES)
        return hu_fail(ctx, HU_INVALID,
                       "the lanes must be a power of two, and at most %d in all vectors",
                       HU_MOST_ORDER_LANES);
    return HU_OK;
}

hu_status hu_parse_order(hu_context *ctx, const char *name, hu_named_order *order)
{
    /* The rows of the GPU's table. */
    if (strcmp(name, "warp-tree") == 0)
        name = "lanes-32+fma";
    else if (strcmp(name, "block-tree") == 0)
        name = "lanes-128+fma";
    *order = (hu_named_order){{0}};
    for (const char *word = name;; word++) {
        const size_t length = strcspn(word, "+");
        HU_TRY(take_word(ctx, word, length, order));
        word += length;
        if (*word == '\0')
            return check_words(ctx, name, order);
    }
}

static const char *clause(const hu_named_order *order, hu_order_part part)
{
    if (order->words[part])
        return words[order->words[part]].meaning;
    if (part == HU_PART_CORE)
        return "one term at a time";
    if (part == HU_PART_MERGE && order->words[HU_PART_CORE] == HU_ORDER_LANES)
        return "merged by adding the upper half to the lower";
    return NULL;
}

void hu_describe_order(const hu_named_order *order, hu_text *text)
{
    const char *separator = "";
    for (hu_order_part part = 0; part < HU_ORDER_PARTS; part++) {
        const char *meaning = clause(order, part);
        if (!meaning)
            continue;
        const size_t before = strcspn(meaning, "#");
        hu_text_printf(text, "%s%.*s", separator, (int)before, meaning);
        if (meaning[before])
            hu_text_printf(text, "%" PRId32 "%s", order->sizes[part], meaning + before + 1);
        separator = ", ";
    }
}
