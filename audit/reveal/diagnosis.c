/* Each test either names what it has seen or leaves the kind unexplained, and relies on those
 * before it having found nothing. */
#include "audit/reveal/diagnosis.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "audit/reveal/probes.h"
#include "audit/reveal/words.h"
#include "oracle/base/memory.h"
#include "oracle/engine.h"

enum { FEW_PROBES = 192, MOST_ADDER_TERMS = 16 };

typedef struct inquiry {
    hu_groups *groups;
    const hu_box *box;
    const hu_skeleton *skeleton; /* or NULL */
    hu_finding *finding;
    hu_prober prober;
    hu_evidence evidence;
    hu_probe *probes;        /* room for each leaf, and FEW_PROBES more */
    const hu_format *result; /* the narrower of the inputs' and the results' */
} inquiry;

#define CONCLUDE(state, found, ...)                                                       \
    ((state)->finding->kind = found, hu_text_printf(&(state)->finding->why, __VA_ARGS__), \
     (state)->finding->why.status)

hu_status hu_diagnose_repetition(hu_groups *groups, int draws, hu_finding *finding)
{
    bool varies;
    HU_TRY(hu_groups_repeat(groups, draws, &varies));
    if (varies) {
        finding->kind = HU_KERNEL_VARYING;
        hu_text_printf(&finding->why,
                       "It gives other bits when it is called again with the same input, so its "
                       "order varies from call to call, or it has a state.");
    }
    return finding->why.status;
}

static hu_status test_repetition(inquiry *state)
{
    return hu_diagnose_repetition(state->groups, HU_MOST_DRAWS, state->finding);
}

/* What a division and a rounding can do to an answer near `value`. */
static double slack(const inquiry *state, double value)
{
    return 4 * hu_unit_roundoff(state->result) * fabs(value) +
           hu_smallest_value(state->result) * fabs((double)state->prober.divisor);
}

static hu_status test_single_terms(inquiry *state)
{
    hu_prober *prober = &state->prober;
    const int64_t count = hu_min(prober->leaf_count, FEW_PROBES + 8 * prober->lane_count);
    for (int sign = 1; sign >= -1; sign -= 2) {
        for (int64_t i = 0; i < count; i++)
            state->probes[i] = (hu_probe){
                1, {prober->leaves[i * (prober->leaf_count - 1) / hu_max(count - 1, 1)]}, {sign}};
        HU_TRY(hu_ask(prober, state->probes, count));
        for (const hu_probe *probe = state->probes; probe < state->probes + count; probe++) {
            if (fabs(probe->answer - sign) <= slack(state, 1))
                continue;
            hu_text *why = &state->finding->why;
            if (probe->leaves[0] == state->box->terms)
                hu_text_printf(why, "With a bias of %d and terms of 0", sign);
            else
                hu_text_printf(why, "With %d as term %" PRId64 " and 0 as the others", sign,
                               probe->leaves[0]);
            return CONCLUDE(state, HU_KERNEL_NOT_A_SUM, ", it gives %.7g, not %.7g.",
                            probe->answer / (double)prober->divisor,
                            sign / (double)prober->divisor);
        }
    }
    return HU_OK;
}

static const char *formats_of(int precision)
{
    return precision == 8    ? " (bfloat16)"
           : precision == 11 ? " (float16 or tf32)"
           : precision == 24 ? " (float32)"
           : precision == 53 ? " (float64)"
           : precision == 64 ? " (x87's long double)"
                             : "";
}

static hu_status test_bits_of_a_term(inquiry *state)
{
    const int count = state->result->precision - (state->prober.divisor == 1 ? 1 : 4);
    for (int i = 0; i < count; i++)
        state->probes[i] = (hu_probe){1, {state->prober.leaves[0]}, {1 + ldexp(1, -i - 1)}};
    HU_TRY(hu_ask(&state->prober, state->probes, count));
    for (int i = 0; i < count; i++)
        if (!(fabs(state->probes[i].answer - state->probes[i].values[0]) < ldexp(0.75, -i - 1)))
            return CONCLUDE(state, HU_KERNEL_NARROWER,
                            "It keeps only %d bits%s of a lone term, where %s has %d.", i + 1,
                            formats_of(i + 1), state->box->format->name,
                            state->box->format->precision);
    return HU_OK;
}

static double term_of(const hu_evidence *evidence, int64_t index)
{
    const double *b = evidence->values[HU_ROLE_B];
    return evidence->values[HU_ROLE_A][index] * (b ? b[index] : 1);
}

/* The limit is a quarter of what random terms typically add up to. */
static hu_status test_size_of_errors(inquiry *state)
{
    const hu_evidence *evidence = &state->evidence;
    const int64_t terms = state->box->terms;
    for (int draw = 0; draw < state->groups->draws; draw += 2) {
        double sum = evidence->values[HU_ROLE_BIAS] ? evidence->values[HU_ROLE_BIAS][draw] : 0;
        double size = fabs(sum);
        for (int64_t i = draw * terms; i < (draw + 1) * terms; i++) {
            sum += term_of(evidence, i);
            size += fabs(term_of(evidence, i));
        }
        const double divisor = (double)evidence->sum.divisor;
        const double error = fabs(evidence->results[draw] * divisor - sum);
        if (!(error <= 0.25 * size / sqrt((double)terms) + slack(state, sum)))
            return CONCLUDE(state, HU_KERNEL_NOT_A_SUM,
                            "A lone term comes through, but for random terms it gives %.7g, not "
                            "about %.7g.",
                            evidence->results[draw], sum / divisor);
    }
    return HU_OK;
}

/* Whether the tree gives every draw in the inputs' format, with either final step. */
static hu_status replays(inquiry *state, const hu_skeleton *skeleton, hu_compensation compensation,
                         bool *fits)
{
    *fits = false;
    for (hu_final_step step = HU_DIVIDE; step <= HU_MULTIPLY_BY_RECIPROCAL && !*fits; step++) {
        const hu_order arithmetic = {
            .accumulator = state->box->format, .compensation = compensation, .final_step = step};
        int matches;
        HU_TRY(hu_evidence_replay(&state->evidence, skeleton, arithmetic, &matches));
        *fits = matches == state->groups->draws;
    }
    return HU_OK;
}

static hu_status replays_in_turn(inquiry *state, hu_compensation compensation, bool *fits)
{
    hu_skeleton chain;
    hu_status status = hu_skeleton_start(state->box->ctx, state->box->terms, &chain);
    for (int64_t leaf = 0;
         leaf < chain.terms + hu_box_has(state->box, HU_ROLE_BIAS) && status == HU_OK; leaf++)
        hu_skeleton_join(&chain, chain.root, leaf);
    if (status == HU_OK)
        status = replays(state, &chain, compensation, fits);
    hu_skeleton_free(&chain);
    return status;
}

static hu_status test_compensation(inquiry *state)
{
    bool fits = false;
    if (state->skeleton && hu_fused_terms(state->skeleton) == 0)
        HU_TRY(replays(state, state->skeleton, HU_KAHAN, &fits));
    if (fits)
        return CONCLUDE(state, HU_KERNEL_COMPENSATED,
                        "It carries each rounding error into the next addition: Kahan's method "
                        "gives its bits on all %d random sums.",
                        state->groups->draws);
    HU_TRY(replays_in_turn(state, HU_NEUMAIER, &fits));
    return !fits ? HU_OK
                 : CONCLUDE(state, HU_KERNEL_COMPENSATED,
                            "It adds up its rounding errors apart: Neumaier's method gives its "
                            "bits on all %d random sums.",
                            state->groups->draws);
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static int smallest_first(const void *a, const void *b)
{
    const double sizes[] = {fabs(*(const double *)a), fabs(*(const double *)b)};
    return ascending(&sizes[0], &sizes[1]);
}

/* The draws whose terms cancel in pairs have ties, which a sort may break either way. */
static bool matches_plain_draws(const inquiry *state)
{
    const hu_tensor *computed = state->evidence.computed;
    for (int draw = 0; draw < state->groups->draws; draw += 2)
        if (hu_load_real(computed->data, computed->dtype, draw) != state->evidence.results[draw])
            return false;
    return true;
}

/* By value and by size, up and down. It leaves the evidence sorted. */
static hu_status test_sorting(inquiry *state, bool *sorts)
{
    const int64_t terms = state->box->terms;
    double *values = state->evidence.values[HU_ROLE_A];
    *sorts = false;
    for (int way = 0; way < 4 && !*sorts && !hu_box_has(state->box, HU_ROLE_B); way++) {
        for (double *row = values; row < values + state->groups->draws * terms; row += terms) {
            qsort(row, (size_t)terms, sizeof *row, way < 2 ? ascending : smallest_first);
            for (int64_t i = 0; i < terms / 2 && way % 2; i++) {
                const double moved = row[i];
                row[i] = row[terms - 1 - i];
                row[terms - 1 - i] = moved;
            }
        }
        HU_TRY(replays_in_turn(state, HU_UNCOMPENSATED, sorts));
        *sorts |= matches_plain_draws(state);
    }
    return HU_OK;
}

/* Allows for a sum that is rounded before it is divided. */
static hu_status is_exact(inquiry *state, bool *exact)
{
    hu_evidence *evidence = &state->evidence;
    hu_tier_counts counts = {0};
    HU_TRY(hu_evaluate_sum(state->box->ctx, &evidence->sum, evidence->computed, &counts));
    *exact = true;
    for (int draw = 0; draw < state->groups->draws; draw++) {
        const double truth =
            hu_load_real(evidence->computed->data, evidence->computed->dtype, draw);
        *exact &= fabs(evidence->results[draw] - truth) <=
                  (evidence->sum.divisor == 1 ? 0 : 2 * hu_spacing_at(state->result, truth));
    }
    return HU_OK;
}

static hu_probe cancel_around(const hu_prober *prober, int64_t plus, int64_t minus, int64_t one)
{
    return (hu_probe){3, {plus, minus, one}, {prober->huge, -prober->huge, prober->one}};
}

/* Of three terms in a tree, two meet first. So of the three ways to give them +M, -M and 1, just
 * one keeps the 1. */
typedef struct triples {
    int count;
    int keeping[4]; /* how many triples keep it in 0, 1, 2 and 3 ways */
    int residues;   /* answers that are neither 0 nor 1 */
} triples;

static hu_status ask_triples(inquiry *state, triples *seen)
{
    hu_prober *prober = &state->prober;
    hu_random random = {state->groups->seed};
    *seen = (triples){prober->term_count < 3 ? 0 : FEW_PROBES / 3};
    for (int i = 0; i < seen->count; i++) {
        const int64_t step = hu_min(INT64_C(1) << i % 8, (prober->term_count - 1) / 2);
        const int64_t *leaves =
            prober->leaves + hu_random_below(&random, (uint64_t)(prober->term_count - 2 * step));
        for (int way = 0; way < 3; way++)
            state->probes[3 * i + way] =
                cancel_around(prober, leaves[way * step], leaves[(way + 1) % 3 * step],
                              leaves[(way + 2) % 3 * step]);
    }
    HU_TRY(hu_ask(prober, state->probes, INT64_C(3) * seen->count));
    for (int i = 0; i < seen->count; i++) {
        int kept = 0;
        for (int way = 0; way < 3; way++) {
            const double ones = round(state->probes[3 * i + way].answer / prober->one);
            kept += ones == 1;
            seen->residues += ones != 0 && ones != 1;
        }
        seen->keeping[kept]++;
    }
    return HU_OK;
}

static hu_status test_triples(inquiry *state)
{
    triples seen;
    bool exact;
    bool sorts = false;
    HU_TRY(ask_triples(state, &seen));
    HU_TRY(is_exact(state, &exact));
    if (seen.count > 0 && seen.keeping[3] == seen.count && exact)
        return CONCLUDE(state, HU_KERNEL_EXACT,
                        "It loses nothing before its last rounding, however the terms cancel, so "
                        "no order shows.");
    if (seen.keeping[1] < seen.count / 4)
        HU_TRY(test_sorting(state, &sorts));
    if (sorts)
        return CONCLUDE(state, HU_KERNEL_DATA_DEPENDENT,
                        "It sorts the terms, and adds them up one at a time.");
    if (seen.count > 0 && seen.keeping[3] == seen.count)
        return CONCLUDE(state, HU_KERNEL_COMPENSATED,
                        "A small term survives two huge ones that cancel, wherever they are, yet "
                        "its sums are not exact. It compensates, or keeps terms apart by size.");
    if (seen.residues > 0)
        return CONCLUDE(state, HU_KERNEL_OTHER_ARITHMETIC,
                        "M + 1 - M is neither 0 nor 1 for a huge M, so its additions do not round "
                        "to nearest, or they overflow early.");
    if (seen.keeping[0] == seen.count && state->prober.term_count > MOST_ADDER_TERMS)
        return CONCLUDE(state, HU_KERNEL_DATA_DEPENDENT,
                        "Two huge terms swallow a small one, wherever the three are. It sorts the "
                        "terms, or aligns them all to the largest.");
    if (seen.keeping[0] > 0 && seen.keeping[2] + seen.keeping[3] == 0)
        return CONCLUDE(
            state, HU_KERNEL_MULTI_TERM,
            "In %d of %d triples of terms, no two meet before the third. It adds "
            "several terms in one step, as a tensor core does, or orders them by value.",
            seen.keeping[0], seen.count);
    return HU_OK;
}

/* For each addition below another: a term of each operand, and one that the next addition brings.
 */
static int64_t list_nests(const hu_skeleton *skeleton, hu_probe *probes, double first,
                          double second, double third)
{
    const hu_branch *nodes = skeleton->nodes;
    int64_t count = 0;
    for (int64_t node = skeleton->terms + 1; node < skeleton->count; node++) {
        const int64_t sides[] = {nodes[node].left, nodes[node].right};
        for (int side = 0; side < 2; side++) {
            if (hu_is_leaf(skeleton, sides[side]))
                continue;
            const hu_branch *inner = &nodes[sides[side]];
            const hu_probe probe = {
                3,
                {nodes[inner->left].lowest, nodes[inner->right].lowest, nodes[sides[!side]].lowest},
                {first, second, third}};
            if (hu_max(probe.leaves[0], hu_max(probe.leaves[1], probe.leaves[2])) < skeleton->terms)
                probes[count++] = probe;
        }
    }
    return count;
}

static hu_status count_lost(inquiry *state, int64_t count, int64_t *lost)
{
    HU_TRY(hu_ask(&state->prober, state->probes, count));
    *lost = 0;
    for (int64_t i = 0; i < count; i++)
        *lost += state->probes[i].answer == 0;
    return HU_OK;
}

static hu_status test_nesting(inquiry *state)
{
    const hu_prober *prober = &state->prober;
    if (!state->skeleton)
        return HU_OK;
    const int64_t count =
        list_nests(state->skeleton, state->probes, prober->huge, -prober->huge, prober->one);
    int64_t lost;
    HU_TRY(count_lost(state, count, &lost));
    return lost == 0 ? HU_OK
                     : CONCLUDE(state, HU_KERNEL_MULTI_TERM,
                                "At %" PRId64 " of %" PRId64 " places, three partial sums meet and "
                                "no two of them first. It adds several terms in one step, as a "
                                "tensor core does, or orders them by value.",
                                lost, count);
}

/* 3 * 2^k + 1 loses the 1 in a format of k bits or fewer, even if both are scaled first. */
static hu_status test_precision(inquiry *state)
{
    static const int ladder[] = {8, 11, 24, 53, 64, 113};
    const hu_prober *prober = &state->prober;
    const hu_format *format = state->box->format;
    int fewest = 0;
    int64_t with_fewest = 0;
    for (size_t i = 0; i < HU_COUNT(ladder) && state->skeleton; i++) {
        const double large = ldexp(3 * prober->one, ladder[i]);
        if (large > hu_largest_value(format))
            break;
        const int64_t count =
            list_nests(state->skeleton, state->probes, large, prober->one, -large);
        int64_t lost;
        HU_TRY(count_lost(state, count, &lost));
        if (lost > 0 && fewest == 0) {
            fewest = ladder[i];
            with_fewest = lost;
        }
        if (lost < count)
            continue;
        if (count == 0 || (fewest == ladder[i] && fewest == format->precision))
            break;
        if (fewest < ladder[i])
            return CONCLUDE(state, HU_KERNEL_MIXED,
                            "Its additions form a tree, but not in one format: %" PRId64
                            " of %" PRId64 " keep %d bits%s, and the others up to %d%s.",
                            with_fewest, count, fewest, formats_of(fewest), ladder[i],
                            formats_of(ladder[i]));
        return CONCLUDE(state, fewest > format->precision ? HU_KERNEL_WIDER : HU_KERNEL_NARROWER,
                        "Its additions form a tree and keep %d bits%s, where %s has %d. No replay "
                        "gives its bits%s.",
                        fewest, formats_of(fewest), format->name, format->precision,
                        fewest <= 53 ? ": it may round its products, or its sum before dividing"
                                     : "");
    }
    return HU_OK;
}

static hu_status test_early_division(inquiry *state)
{
    hu_evidence *evidence = &state->evidence;
    const hu_format *format = state->box->format;
    const double divisor = (double)evidence->sum.divisor;
    const double reciprocal = hu_round_to(format, HU_NEAREST_EVEN, 1 / divisor);
    bool fits = false;
    for (int multiplies = 0; multiplies <= 1 && state->skeleton && divisor != 1 && !fits;
         multiplies++) {
        HU_TRY(hu_evidence_load(evidence, state->groups->labels[state->prober.lanes->output]));
        double *values = evidence->values[HU_ROLE_A];
        for (int64_t i = 0; i < state->groups->draws * state->box->terms; i++)
            values[i] = multiplies ? values[i] * reciprocal : values[i] / divisor;
        evidence->sum.divisor = 1;
        HU_TRY(replays(state, state->skeleton, HU_UNCOMPENSATED, &fits));
    }
    return !fits ? HU_OK
                 : CONCLUDE(state, HU_KERNEL_OTHER_ARITHMETIC,
                            "Its additions form a tree, but it scales each term before adding it, "
                            "and an order can only divide last.");
}

/* For the kinds whose words say that the additions form a tree. */
static hu_status add_outline(const hu_skeleton *skeleton, hu_text *why)
{
    hu_tree tree = {skeleton->ctx, skeleton->terms};
    hu_text_printf(why, "\nAs probed, and not confirmed by a replay: ");
    hu_status status = hu_skeleton_to_tree(skeleton, false, &tree);
    if (status == HU_OK)
        status = hu_outline_tree(&tree, why);
    hu_tree_free(&tree);
    return status == HU_OK ? why->status : status;
}

typedef hu_status (*test_fn)(inquiry *state);

static hu_status run_tests(inquiry *state, int group, size_t count)
{
    static const test_fn tests[] = {test_repetition,     test_single_terms, test_bits_of_a_term,
                                    test_size_of_errors, test_compensation, test_triples,
                                    test_nesting,        test_precision,    test_early_division};
    const hu_format *results = hu_dtype_format(state->box->result_dtype);
    state->result =
        results->precision < state->box->format->precision ? results : state->box->format;
    state->finding->kind = HU_KERNEL_UNEXPLAINED;
    HU_TRY(hu_prober_start(&state->prober, state->groups, group));
    HU_TRY(hu_evidence_load(&state->evidence, group));
    HU_TRY(hu_alloc(state->box->ctx, (size_t)state->prober.leaf_count + FEW_PROBES,
                    sizeof(hu_probe), &state->probes));
    if (state->prober.term_count == 0)
        count = 1;
    for (size_t i = 0;
         i < count && i < HU_COUNT(tests) && state->finding->kind == HU_KERNEL_UNEXPLAINED; i++)
        HU_TRY(tests[i](state));
    const hu_kernel_kind kind = state->finding->kind;
    return kind == HU_KERNEL_MIXED || kind == HU_KERNEL_WIDER
               ? add_outline(state->skeleton, &state->finding->why)
               : HU_OK;
}

static hu_status inquire(hu_groups *groups, int group, const hu_skeleton *skeleton, size_t tests,
                         hu_finding *finding)
{
    inquiry state = {groups, groups->box, skeleton, finding, .evidence = {groups}};
    const hu_status status = run_tests(&state, group, tests);
    hu_prober_free(&state.prober);
    hu_evidence_free(&state.evidence);
    hu_free(groups->box->ctx, state.probes);
    return status;
}

hu_status hu_diagnose(hu_groups *groups, int group, const hu_skeleton *skeleton,
                      hu_finding *finding)
{
    return inquire(groups, group, skeleton->nodes ? skeleton : NULL, SIZE_MAX, finding);
}

hu_status hu_diagnose_briefly(hu_groups *groups, hu_finding *finding)
{
    return inquire(groups, groups->count - 1, NULL, 4, finding);
}
