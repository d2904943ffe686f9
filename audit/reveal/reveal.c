#include "audit/reveal/reveal.h"

#include <inttypes.h>
#include <math.h>

#include "audit/reveal/check.h"
#include "audit/reveal/diagnosis.h"
#include "audit/reveal/naming.h"
#include "audit/reveal/rule.h"
#include "audit/reveal/search.h"
#include "oracle/base/memory.h"

enum { FEWEST_DRAWS = 12, USUAL_DRAWS = 32, ELEMENTS_FOR_DRAWS = 1 << 28 };

/* One go at explaining the groups as they stand. */
typedef struct attempt {
    hu_groups *groups;
    hu_finding *finding;
    hu_evidence evidence;
    hu_check rivals; /* each arithmetic that has fitted every group so far, the plainest first */
    hu_skeleton trees[HU_MOST_REVEALED_TREES];
    int tree_count;
    uint8_t tree_of[HU_MOST_GROUPS];
    bool has_failed;
} attempt;

static void list_rivals(const hu_box *box, hu_check *rivals)
{
    const hu_format *const formats[] = {box->format, &hu_float32, &hu_float64};
    const bool divides = box->sum.divisor != 1 || box->sum.divide_by_taps;
    for (size_t i = 0; i < HU_COUNT(formats); i++) {
        if (i > 0 && formats[i]->precision <= box->format->precision)
            continue;
        rivals->orders[rivals->count++] = (hu_order){.accumulator = formats[i]};
        if (divides)
            rivals->orders[rivals->count++] =
                (hu_order){.accumulator = formats[i], .final_step = HU_MULTIPLY_BY_RECIPROCAL};
    }
}

/* If the tree gives every draw with some of the rivals, only those stay. */
static hu_status fit(attempt *state, const hu_skeleton *tree, bool *fits)
{
    hu_check *rivals = &state->rivals;
    int kept = 0;
    for (int i = 0; i < rivals->count && hu_evidence_is_covered(&state->evidence, tree); i++) {
        int matches;
        HU_TRY(hu_evidence_replay(&state->evidence, tree, rivals->orders[i], &matches));
        if (matches == state->groups->draws)
            rivals->orders[kept++] = rivals->orders[i];
    }
    *fits = kept > 0;
    rivals->count = *fits ? kept : rivals->count;
    return HU_OK;
}

static hu_status give_up_on_many(hu_groups *groups, hu_finding *finding)
{
    HU_TRY(hu_diagnose_briefly(groups, finding));
    if (finding->kind == HU_KERNEL_UNEXPLAINED) {
        finding->kind = HU_KERNEL_MANY_TREES;
        hu_text_printf(&finding->why,
                       "Given the same terms, its outputs disagree in more than %d ways.",
                       HU_MOST_REVEALED_TREES);
    }
    return finding->why.status;
}

/* The tree, if there is one, has reproduced only `matched` of `tried` results. */
static hu_status give_up(attempt *state, int group, const hu_skeleton *tree, int64_t matched,
                         int64_t tried)
{
    hu_finding *finding = state->finding;
    state->has_failed = true;
    HU_TRY(hu_diagnose(state->groups, group, tree, finding));
    if (finding->kind != HU_KERNEL_UNEXPLAINED)
        return HU_OK;
    if (tree->nodes) {
        hu_text_printf(&finding->why,
                       "The probes give a tree, but that reproduces only %" PRId64 " of %" PRId64
                       " random sums. Its order depends on the data, or its arithmetic is of "
                       "another kind.",
                       matched, tried);
    } else {
        finding->kind = HU_KERNEL_DATA_DEPENDENT;
        hu_text_printf(&finding->why, "It repeats its results, but its answers to the probes "
                                      "contradict each other, so its order depends on the data.");
    }
    return finding->why.status;
}

static hu_status explain_group(attempt *state, int group)
{
    bool fits = false;
    HU_TRY(hu_evidence_load(&state->evidence, group));
    for (int i = 0; i < state->tree_count && !fits; i++) {
        state->tree_of[group] = (uint8_t)i;
        HU_TRY(fit(state, &state->trees[i], &fits));
    }
    if (fits)
        return HU_OK;
    if (state->tree_count == HU_MOST_REVEALED_TREES) {
        state->has_failed = true;
        return give_up_on_many(state->groups, state->finding);
    }
    state->tree_of[group] = (uint8_t)state->tree_count;
    hu_skeleton *tree = &state->trees[state->tree_count++];
    hu_prober prober;
    hu_status status = hu_prober_start(&prober, state->groups, group);
    if (status == HU_OK)
        status = hu_search_tree(&prober, state->groups->seed, tree);
    hu_prober_free(&prober);
    HU_TRY(status);
    int matches = 0;
    if (tree->nodes)
        HU_TRY(fit(state, tree, &fits));
    if (tree->nodes && !fits)
        HU_TRY(hu_evidence_replay(&state->evidence, tree, state->rivals.orders[0], &matches));
    return fits ? HU_OK : give_up(state, group, tree, matches, state->groups->draws);
}

static int64_t count_padding(const hu_box *box, int64_t output)
{
    const hu_element element = hu_element_at(&box->sum, output);
    int64_t count = 0;
    for (int64_t term = 0; term < box->terms && box->sum.window_count > 0; term++)
        count += hu_box_place(box, &element, term).is_padding;
    return count;
}

/* Those with least padding go first, since their trees may serve the borders too. */
static hu_status explain_groups(attempt *state)
{
    const hu_groups *groups = state->groups;
    int64_t *padding;
    HU_TRY(hu_alloc(groups->box->ctx, (size_t)groups->count, sizeof *padding, &padding));
    for (int i = 0; i < groups->count; i++)
        padding[i] = count_padding(groups->box, groups->items[i].first);
    hu_status status = HU_OK;
    for (int done = 0; done < groups->count && status == HU_OK && !state->has_failed; done++) {
        int next = 0;
        for (int i = 1; i < groups->count; i++)
            if (padding[i] < padding[next] ||
                (padding[i] == padding[next] && groups->items[i].first < groups->items[next].first))
                next = i;
        padding[next] = INT64_MAX;
        status = explain_group(state, next);
    }
    hu_free(groups->box->ctx, padding);
    return status;
}

static hu_status store_rule(const attempt *state, hu_stored_order *stored)
{
    const hu_groups *groups = state->groups;
    const hu_box *box = groups->box;
    hu_tree_use *uses = state->finding->uses;
    for (int i = 0; i < state->tree_count; i++)
        uses[i] = (hu_tree_use){box->outputs};
    for (int i = 0; i < groups->count; i++) {
        hu_tree_use *use = &uses[state->tree_of[i]];
        use->first = hu_min(use->first, groups->items[i].first);
        use->outputs += groups->items[i].size;
    }
    if (state->tree_count == 1)
        return HU_OK;
    uint8_t *trees;
    HU_TRY(hu_alloc(box->ctx, (size_t)box->outputs, sizeof *trees, &trees));
    for (int64_t i = 0; i < box->outputs; i++)
        trees[i] = state->tree_of[groups->labels[i]];
    const hu_status status = hu_find_rule(stored, &box->shape, trees);
    hu_free(box->ctx, trees);
    return status;
}

static hu_status store(const attempt *state)
{
    const hu_box *box = state->groups->box;
    HU_TRY(hu_stored_order_new(box->ctx, box->terms, &state->finding->order));
    hu_stored_order *stored = state->finding->order;
    const bool may_fuse = !hu_box_has_exact_products(box, state->rivals.orders[0].accumulator);
    for (int i = 0; i < state->tree_count; i++)
        stored->order.fused |= may_fuse && hu_fused_terms(&state->trees[i]) > 0;
    for (int i = 0; i < state->tree_count; i++) {
        hu_tree *tree;
        HU_TRY(hu_stored_order_new_tree(stored, &tree));
        HU_TRY(hu_skeleton_to_tree(&state->trees[i], stored->order.fused, tree));
    }
    return store_rule(state, stored);
}

static hu_status confirm(attempt *state)
{
    hu_groups *groups = state->groups;
    hu_finding *finding = state->finding;
    hu_order *order = &finding->order->order;
    hu_check *check = &state->rivals;
    for (int i = 0; i < check->count; i++) {
        order->accumulator = check->orders[i].accumulator;
        order->final_step = check->orders[i].final_step;
        check->orders[i] = *order;
    }
    HU_TRY(hu_check_orders(groups->box, groups, groups->seed, check));
    for (int i = 0; i < check->count; i++) {
        if (check->matched[i] < check->checked)
            continue;
        *order = check->orders[i];
        finding->kind =
            order->accumulator == groups->box->format ? HU_KERNEL_TREE : HU_KERNEL_WIDER;
        finding->checked = check->checked;
        finding->is_final_step_open = i + 1 < check->count &&
                                      check->orders[i + 1].accumulator == order->accumulator &&
                                      check->matched[i + 1] == check->checked;
        return hu_name_finding(groups->box, finding);
    }
    hu_stored_order_free(finding->order);
    finding->order = NULL;
    const int group = groups->labels[check->missed];
    return give_up(state, group, &state->trees[state->tree_of[group]], check->matched[0],
                   check->checked);
}

static hu_status try_groups(hu_groups *groups, hu_finding *finding)
{
    const hu_box *box = groups->box;
    /* Without windows, groups differ only by their trees. */
    if (groups->has_overflowed ||
        (groups->count > HU_MOST_REVEALED_TREES && box->sum.window_count == 0))
        return give_up_on_many(groups, finding);
    attempt *state;
    HU_TRY(hu_alloc_zeroed(box->ctx, 1, sizeof *state, &state));
    state->groups = groups;
    state->finding = finding;
    state->evidence.groups = groups;
    list_rivals(box, &state->rivals);
    hu_status status = explain_groups(state);
    if (status == HU_OK && !state->has_failed)
        status = store(state);
    if (status == HU_OK && !state->has_failed)
        status = confirm(state);
    for (int i = 0; i < state->tree_count; i++)
        hu_skeleton_free(&state->trees[i]);
    hu_evidence_free(&state->evidence);
    hu_free(box->ctx, state);
    return status;
}

static hu_status find_divisor(hu_box *box)
{
    if (hu_box_has(box, HU_ROLE_B) || box->sum.window_count > 0)
        return HU_OK;
    hu_store_real(box->inputs[HU_ROLE_A]->data, box->dtype, 0, 1);
    HU_TRY(hu_box_call(box));
    const double share = hu_box_result(box, 0);
    if (fabs(share - 1) < 0.25)
        box->sum.divisor = 1;
    else if (fabs(share * (double)box->terms - 1) < 0.25)
        box->sum.divisor = box->terms;
    return HU_OK;
}

/* Two trees can agree by chance on every draw, and then look like one that follows no rule. So
 * more draws get a say before that is the finding. */
static hu_status reveal(hu_groups *groups, hu_finding *finding)
{
    hu_box *box = groups->box;
    const int64_t elements = box->outputs + hu_shape_elements(&box->inputs[HU_ROLE_A]->shape);
    const int draws = (int)hu_clamp(ELEMENTS_FOR_DRAWS / elements, FEWEST_DRAWS, USUAL_DRAWS);
    HU_TRY(find_divisor(box));
    HU_TRY(hu_groups_draw(groups, draws));
    HU_TRY(hu_diagnose_repetition(groups, draws / 8, finding));
    if (finding->kind == HU_KERNEL_VARYING)
        return HU_OK;
    HU_TRY(try_groups(groups, finding));
    if (finding->kind != HU_KERNEL_DATA_DEPENDENT && finding->kind != HU_KERNEL_UNEXPLAINED)
        return HU_OK;
    const int count = groups->count;
    HU_TRY(hu_groups_draw(groups, HU_MOST_DRAWS / USUAL_DRAWS * draws));
    if (groups->count == count)
        return HU_OK;
    hu_text_free(&finding->why);
    finding->why = (hu_text){box->ctx};
    return try_groups(groups, finding);
}

hu_status hu_reveal(hu_box *box, uint64_t seed, hu_finding *finding)
{
    hu_groups groups = {box, seed};
    const hu_status status = reveal(&groups, finding);
    hu_groups_free(&groups);
    return status;
}

hu_status hu_try_other_rows(const hu_box *box, hu_box *other, uint64_t seed,
                            const hu_finding *finding, hu_other_rows *outcome)
{
    if (finding->order->rank > 0 || other->terms != box->terms)
        return HU_OK;
    other->sum.divisor = box->sum.divisor;
    other->result_dtype = box->result_dtype;
    hu_check check = {{finding->order->order}, .count = 1};
    HU_TRY(hu_check_orders(other, NULL, seed + (uint64_t)outcome->rows, &check));
    outcome->checked = check.checked;
    outcome->matched = check.matched[0];
    return HU_OK;
}

void hu_finding_free(hu_finding *finding)
{
    hu_text_free(&finding->why);
    hu_stored_order_free(finding->order);
}
