#include "audit/causes/order_search.h"

#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/convert.h"
#include "oracle/orders/build.h"
#include "oracle/replay.h"

/* Work is counted in additions of one batch in float32; other formats go an element at a time. */
enum { LEAST_WORK = 1 << 22, TERMS_PER_WORK = 256, SLOW_FORMAT_WORK = 16 };
enum { LEAST_COMPARED = 64 };

typedef struct candidate {
    const hu_named_order *order;
    uint64_t fingerprint;
    const struct candidate *same_as; /* an earlier one with the same trees, which runs for both */
    bool is_out;
    int64_t matched;
    int64_t telling_matched;
} candidate;

typedef struct contest {
    const hu_order_search *search;
    hu_order_builder builder;
    hu_replayer replayer;
    candidate *candidates;
    size_t count;
    int64_t compared; /* with the batch that is loaded */
    int64_t telling;
    unsigned telling_lanes; /* of that batch */
    int64_t work_left;
} contest;

bool hu_is_telling(const hu_sum_case *audited, int64_t index)
{
    return !hu_same_real(hu_case_got(audited, index), hu_case_reference(audited, index));
}

static contest start_contest(const hu_order_search *search)
{
    const hu_sum_case *audited = search->audited;
    const double terms = (double)hu_sum_outputs(audited->sum) * (double)hu_sum_terms(audited->sum);
    return (contest){search,
                     {audited->ctx, audited->sum, audited->declared.accumulator},
                     {audited->ctx, audited->sum},
                     .work_left = LEAST_WORK + (int64_t)fmin(terms / TERMS_PER_WORK, 0x1p60)};
}

static void end_contest(contest *state)
{
    hu_free(state->builder.ctx, state->candidates);
    hu_replayer_free(&state->replayer);
    hu_order_builder_free(&state->builder);
}

static hu_status load_next_batch(contest *state)
{
    const int64_t *elements = state->search->elements + state->compared;
    const int count = (int)hu_min(HU_REPLAY_WIDTH, state->search->count - state->compared);
    state->telling_lanes = 0;
    for (int i = 0; i < count; i++)
        state->telling_lanes |= (unsigned)hu_is_telling(state->search->audited, elements[i]) << i;
    state->compared += count;
    state->telling += __builtin_popcount(state->telling_lanes);
    return hu_replayer_load(&state->replayer, elements, count);
}

/* A bit for each element of the batch that has the order's value. */
static hu_status replay_batch(contest *state, const hu_named_order *named, unsigned *matches)
{
    const hu_sum_case *audited = state->search->audited;
    const hu_order *order = &state->builder.order;
    double values[HU_REPLAY_WIDTH];
    HU_TRY(hu_build_order(&state->builder, named));
    HU_TRY(hu_replayer_run(&state->replayer, order, values));
    state->work_left -= (int64_t)order->trees->count * order->tree_count *
                        (order->accumulator == &hu_float32 ? 1 : SLOW_FORMAT_WORK);
    *matches = 0;
    for (int i = 0; i < state->replayer.count; i++)
        *matches |= (unsigned)hu_same_real(
                        hu_round_to(audited->declared.output, HU_NEAREST_EVEN, values[i]),
                        hu_case_got(audited, state->replayer.outputs[i]))
                    << i;
    return HU_OK;
}

/* An unrelated order matches a telling element about one time in six. */
static hu_status try_candidate(contest *state, candidate *tried)
{
    unsigned matches;
    HU_TRY(replay_batch(state, tried->order, &matches));
    tried->matched += __builtin_popcount(matches);
    tried->telling_matched += __builtin_popcount(matches & state->telling_lanes);
    tried->is_out = state->search->needs_all ? tried->matched < state->compared
                                             : 3 * tried->telling_matched < state->telling;
    return HU_OK;
}

static hu_status screen(contest *state)
{
    const hu_catalogue *catalogue = state->search->catalogue;
    HU_TRY(hu_alloc(state->builder.ctx, catalogue->count, sizeof(candidate), &state->candidates));
    HU_TRY(load_next_batch(state));
    for (size_t i = 0; i < catalogue->count && state->work_left > 0; i++) {
        candidate *tried = &state->candidates[state->count];
        *tried = (candidate){&catalogue->items[i]};
        HU_TRY(try_candidate(state, tried));
        if (tried->is_out)
            continue;
        HU_TRY(hu_order_fingerprint(&state->builder, &tried->fingerprint));
        bool is_repeated = false;
        for (const candidate *earlier = state->candidates; earlier < tried; earlier++) {
            if (earlier->fingerprint != tried->fingerprint)
                continue;
            tried->same_as = tried->same_as ? tried->same_as : earlier;
            is_repeated |= strcmp(hu_name_of_order(earlier->order).text,
                                  hu_name_of_order(tried->order).text) == 0;
        }
        state->count += !is_repeated;
    }
    return HU_OK;
}

static bool is_running(const candidate *entry)
{
    return !entry->is_out && !entry->same_as;
}

/* The first of those that match most, or NULL. Those far behind it are put out. */
static const candidate *rank(contest *state)
{
    candidate *const end = state->candidates + state->count;
    const candidate *leader = NULL;
    for (const candidate *entry = state->candidates; entry < end; entry++)
        if (is_running(entry) && (!leader || entry->matched > leader->matched))
            leader = entry;
    if (!leader)
        return NULL;
    const int64_t misses = state->compared - leader->matched;
    for (candidate *entry = state->candidates; entry < end; entry++)
        entry->is_out |= !entry->same_as && leader->matched - entry->matched > misses / 2 + 4;
    return leader;
}

static void list_winners(const contest *state, const candidate *leader, hu_order_match *match)
{
    *match = (hu_order_match){.compared = state->compared,
                              .matched = leader->matched,
                              .telling = state->telling,
                              .telling_matched = leader->telling_matched};
    for (int synonyms = 0; synonyms <= 1; synonyms++) {
        for (size_t i = 0; i < state->count; i++) {
            const candidate *entry = &state->candidates[i];
            const candidate *runner = synonyms ? entry->same_as : entry;
            if (!runner || !is_running(runner) || runner->matched < leader->matched)
                continue;
            if (match->fitting < HU_LISTED_ORDERS)
                match->orders[match->fitting] = *entry->order;
            match->fitting++;
            match->distinct += !synonyms;
        }
    }
}

static hu_status run_contest(contest *state, hu_order_match *match)
{
    HU_TRY(screen(state));
    state->work_left = hu_max(state->work_left, LEAST_WORK / 2);
    const candidate *leader = rank(state);
    while (leader && state->compared < state->search->count &&
           (state->work_left > 0 || state->compared < LEAST_COMPARED)) {
        HU_TRY(load_next_batch(state));
        for (size_t i = 0; i < state->count; i++)
            if (is_running(&state->candidates[i]))
                HU_TRY(try_candidate(state, &state->candidates[i]));
        leader = rank(state);
    }
    if (leader)
        list_winners(state, leader, match);
    return HU_OK;
}

hu_status hu_search_orders(const hu_order_search *search, hu_order_match *match)
{
    *match = (hu_order_match){0};
    contest state = start_contest(search);
    const hu_status status = run_contest(&state, match);
    end_contest(&state);
    return status;
}

static hu_status keep_missed(contest *state, hu_order_search *search, const hu_named_order *order)
{
    int64_t kept = 0;
    while (state->compared < search->count) {
        unsigned matches;
        HU_TRY(load_next_batch(state));
        HU_TRY(replay_batch(state, order, &matches));
        for (int i = 0; i < state->replayer.count; i++)
            if (!(matches >> i & 1))
                search->elements[kept++] = state->replayer.outputs[i];
    }
    search->count = kept;
    return HU_OK;
}

hu_status hu_keep_missed(hu_order_search *search, const hu_order_match *match)
{
    search->count = match->compared;
    contest state = start_contest(search);
    const hu_status status = keep_missed(&state, search, match->orders);
    end_contest(&state);
    return status;
}
