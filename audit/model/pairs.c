#include "audit/model/pairs.h"

#include <inttypes.h>
#include <math.h>

#include "audit/model/squares.h"
#include "audit/report.h"
#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/convert.h"

enum { MOST_SHOWN = 10 };

static hu_status measure(hu_context *ctx, hu_tensor *const *sides, const hu_tensor *reference,
                         hu_pair *pair)
{
    HU_TRY(hu_compare(ctx, sides[0], sides[1], &pair->comparison));
    hu_squares totals[2] = {{0}};
    for (int64_t first = 0; first < pair->comparison.elements; first += HU_CHUNK) {
        HU_TRY(hu_check_cancelled(ctx));
        const int64_t count = hu_min(HU_CHUNK, pair->comparison.elements - first);
        double a[HU_CHUNK], b[HU_CHUNK], right[HU_CHUNK];
        hu_tensor_read_reals(sides[0], first, count, a);
        hu_tensor_read_reals(sides[1], first, count, b);
        hu_tensor_read_reals(reference, first, count, right);
        for (int64_t i = 0; i < count; i++) {
            const double errors[2] = {fabs(a[i] - right[i]), fabs(b[i] - right[i])};
            if (!isfinite(errors[0]) || !isfinite(errors[1]))
                continue;
            const double apart = fabs(a[i] - b[i]);
            pair->largest = apart > pair->largest ? apart : pair->largest;
            for (int side = 0; side < 2; side++) {
                hu_add_square(&totals[side], errors[side]);
                pair->nearer[side] += errors[side] < errors[!side];
            }
        }
    }
    for (int side = 0; side < 2; side++)
        pair->rms[side] = hu_root_mean_square(&totals[side]);
    return HU_OK;
}

static hu_status compare_tensors(hu_findings *findings, hu_tensor *const *sides,
                                 const hu_tensor *reference, hu_pair *pending)
{
    hu_context *ctx = findings->graph->ctx;
    if (!pending->has_parted) {
        pending->has_parted =
            hu_tensor_bytes(sides[0]) > 0 &&
            memcmp(sides[0]->data, sides[1]->data, hu_tensor_bytes(sides[0])) != 0;
        memcpy(pending->parting, pending->layers, sizeof pending->parting);
    }
    if (!reference || !hu_shape_equal(&reference->shape, &sides[0]->shape))
        return HU_OK;
    HU_TRY(hu_reserve(ctx, findings->pair_count + 1, sizeof *pending, &findings->pairs,
                      &findings->pair_capacity));
    hu_pair *pair = &findings->pairs[findings->pair_count++];
    *pair = *pending;
    return measure(ctx, sides, reference, pair);
}

static hu_status compare_two(hu_findings *findings, const hu_track *first, const hu_track *second,
                             int output, hu_pair *pending)
{
    const hu_graph *graph = findings->graph;
    const int value = findings->layers[pending->layers[0]].value;
    hu_tensor *a = first->local_given[value];
    hu_tensor *b = second->local_given[value];
    const bool is_output = graph->values[value].is_output;
    if ((pending->has_parted && !is_output) || a->dtype != b->dtype ||
        !hu_shape_equal(&a->shape, &b->shape))
        return HU_OK;
    hu_tensor *sides[2] = {NULL, NULL};
    hu_status status = hu_tensor_dense(graph->ctx, a, &sides[0]);
    if (status == HU_OK)
        status = hu_tensor_dense(graph->ctx, b, &sides[1]);
    if (status == HU_OK)
        status = compare_tensors(findings, sides, is_output ? first->global.results[output] : NULL,
                                 pending);
    hu_tensor_free(sides[0]);
    hu_tensor_free(sides[1]);
    return status;
}

hu_status hu_compare_runners(hu_findings *findings, const hu_track *tracks, int count,
                             const hu_layer *layers, hu_pair *pending)
{
    const hu_indices *outputs = &findings->graph->nodes[tracks->local.node].outputs;
    for (int output = 0; output < outputs->count; output++) {
        if (outputs->items[output] == HU_NONE)
            continue;
        for (int a = 0; a < (count > HU_MOST_CROSSED ? 1 : count); a++) {
            for (int b = a + 1; b < count; b++) {
                if (!layers[a].result || !layers[b].result)
                    continue;
                hu_pair *pair = &pending[a * count + b];
                pair->layers[0] = (size_t)(layers + a - findings->layers);
                pair->layers[1] = (size_t)(layers + b - findings->layers);
                HU_TRY(compare_two(findings, &tracks[a], &tracks[b], output, pair));
            }
        }
        layers += count;
    }
    return HU_OK;
}

static const hu_result *result_of(const hu_findings *findings, const hu_pair *pair, int side)
{
    return findings->layers[pair->layers[side]].result;
}

/* Whether each runner passes, of those that have been asked about. */
typedef struct passing {
    int count;
    const char *labels[HU_MOST_RUNNERS];
    bool passes[HU_MOST_RUNNERS];
} passing;

static bool passes(const hu_findings *findings, const char *label, passing *known)
{
    for (int i = 0; i < known->count; i++)
        if (strcmp(known->labels[i], label) == 0)
            return known->passes[i];
    const bool does = hu_deciding_layer(findings, label)->result->verdict <= HU_ROUNDING;
    if (known->count < HU_MOST_RUNNERS) {
        known->labels[known->count] = label;
        known->passes[known->count++] = does;
    }
    return does;
}

static bool both_pass(const hu_findings *findings, const hu_pair *pair, passing *known)
{
    return passes(findings, result_of(findings, pair, 0)->label, known) &&
           passes(findings, result_of(findings, pair, 1)->label, known);
}

/* 0 or 1, or -1 if neither clearly is. The nearer has an RMS error that is smaller by a twentieth,
 * and either has none or wins on more elements than three standard deviations of a coin would. */
static int nearer_side(const hu_pair *pair)
{
    const int side = pair->rms[1] < pair->rms[0];
    const double lead = (double)(pair->nearer[side] - pair->nearer[!side]);
    const bool is_clear =
        pair->rms[side] == 0 || lead > 3 * sqrt((double)(pair->nearer[0] + pair->nearer[1]));
    return is_clear && pair->rms[side] < 0.95 * pair->rms[!side] ? side : -1;
}

static void render_nearer(const hu_findings *findings, const hu_pair *pair, hu_text *text)
{
    const int nearer = nearer_side(pair);
    const int side = nearer == 1;
    hu_text_printf(text, "  %-19s", "nearer the truth");
    if (nearer < 0)
        hu_text_printf(text, "neither clearly is");
    else
        hu_text_append_clean(text, result_of(findings, pair, side)->label);
    hu_text_printf(
        text, ": RMS error %.3g against %.3g; nearer on %" PRId64 " elements against %" PRId64 "\n",
        pair->rms[side], pair->rms[!side], pair->nearer[side], pair->nearer[!side]);
}

static void render_order(const hu_result *result, hu_text *text)
{
    const hu_order_match *match = &result->order;
    if (match->fitting == 0)
        hu_text_printf(text, "%s", result->verdict == HU_EXACT ? "exact" : "an unknown order");
    else
        hu_text_printf(text, "%s%s", hu_order_is_certain(match) ? "" : "perhaps ",
                       hu_name_of_order(match->orders).text);
}

static void render_parting(const hu_findings *findings, const hu_pair *pair, hu_text *text)
{
    const hu_result *first = findings->layers[pair->parting[0]].result;
    const hu_result *second = findings->layers[pair->parting[1]].result;
    if (findings->graph->file) {
        hu_text_printf(text, "  %-19s", "first to differ");
        hu_text_append_clean(text, first->tensor);
        hu_text_printf(text, ", from the node ");
        hu_text_quote(text, first->node);
        hu_text_printf(text, "\n");
    }
    if (first->order.fitting == 0 && second->order.fitting == 0)
        return;
    hu_text_printf(text, "  %-19s", findings->graph->file ? "orders there" : "orders");
    render_order(first, text);
    hu_text_printf(text, " against ");
    render_order(second, text);
    hu_text_printf(text, "\n");
}

static void render_pair(const hu_findings *findings, const hu_pair *pair, hu_text *text)
{
    const hu_result *first = result_of(findings, pair, 0);
    const hu_comparison *comparison = &pair->comparison;
    const int64_t different = comparison->elements - comparison->equal;
    hu_text_printf(text, "\n");
    hu_text_append_clean(text, first->label);
    hu_text_printf(text, " against ");
    hu_text_append_clean(text, result_of(findings, pair, 1)->label);
    if (findings->graph->file || findings->graph->outputs.count > 1) {
        hu_text_printf(text, ", tensor ");
        hu_text_quote(text, first->tensor);
    }
    if (first->sample > 0)
        hu_text_printf(text, ", sample %d", first->sample);
    if (different == 0) {
        hu_text_printf(text, ": both pass, %s\n",
                       comparison->identical == comparison->elements ? "with the same bits"
                                                                     : "with equal values");
    } else {
        hu_text_printf(text, ": both pass, and %" PRId64 " of %" PRId64 " elements differ (%s%%)\n",
                       different, comparison->elements,
                       hu_percent_text(different, comparison->elements).text);
        hu_text_printf(text, "  %-19smedian %" PRId64 ", p99 %" PRId64 ", max %" PRId64 "\n",
                       "ULP distance", comparison->p50, comparison->p99, comparison->max);
        hu_text_printf(text, "  %-19s%.3g\n", "largest difference", pair->largest);
        render_nearer(findings, pair, text);
    }
    if (pair->has_parted)
        render_parting(findings, pair, text);
}

void hu_render_pairs(const hu_findings *findings, hu_text *text)
{
    int64_t count = 0;
    passing known = {0};
    for (size_t i = 0; i < findings->pair_count; i++)
        if (both_pass(findings, &findings->pairs[i], &known) && count++ < MOST_SHOWN)
            render_pair(findings, &findings->pairs[i], text);
    if (count > MOST_SHOWN)
        hu_text_printf(text, "\n--json has %" PRId64 " more such comparisons.\n",
                       count - MOST_SHOWN);
}

static json_t *json_pair(const hu_findings *findings, const hu_pair *pair)
{
    hu_context *ctx = findings->graph->ctx;
    const hu_result *sides[2] = {result_of(findings, pair, 0), result_of(findings, pair, 1)};
    const hu_comparison *comparison = &pair->comparison;
    const int nearer = nearer_side(pair);
    json_t *names =
        json_pack("{s:[o, o], s:i, s:o}", "labels", hu_json_string(ctx, sides[0]->label),
                  hu_json_string(ctx, sides[1]->label), "sample", sides[0]->sample, "tensor",
                  hu_json_string(ctx, sides[0]->tensor));
    json_t *apart =
        json_pack("{s:I, s:I, s:I, s:o, s:o}", "elements", (json_int_t)comparison->elements,
                  "different", (json_int_t)(comparison->elements - comparison->equal),
                  "nan_mismatches", (json_int_t)comparison->nan_mismatches, "ulp",
                  hu_json_ulp(comparison), "largest_difference", hu_json_measure(pair->largest));
    json_t *errors = json_pack(
        "{s:[o, o], s:o, s:o, s:o}", "rms_error", hu_json_measure(pair->rms[0]),
        hu_json_measure(pair->rms[1]), "nearer_on", hu_json_integers(2, pair->nearer), "nearer",
        nearer < 0 ? json_null() : hu_json_string(ctx, sides[nearer]->label), "first_differing",
        pair->has_parted ? hu_json_string(ctx, findings->layers[pair->parting[0]].result->node)
                         : json_null());
    return hu_json_merge(hu_json_merge(names, apart), errors);
}

json_t *hu_json_pairs(const hu_findings *findings)
{
    json_t *list = json_array();
    passing known = {0};
    for (size_t i = 0; i < findings->pair_count; i++)
        if (both_pass(findings, &findings->pairs[i], &known))
            list = hu_json_append(list, json_pair(findings, &findings->pairs[i]));
    return list;
}
