#include "oracle/fast/gather.h"

#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/fast/worker.h"

enum { MOST_HELD = 64 * HU_LONGEST_SPAN };

static int64_t room_for(const hu_sum *sum)
{
    return hu_round_up(hu_min(hu_sum_terms(sum), MOST_HELD), HU_ROW_MULTIPLE);
}

int64_t hu_gatherer_size(const hu_sum *sum)
{
    return 2 * room_for(sum) * (int64_t)sizeof(double) + HU_LONGEST_SPAN * (int64_t)sizeof(hu_run);
}

hu_status hu_gatherer_new(hu_context *ctx, const hu_plan *plan, hu_gatherer *gatherer)
{
    const int64_t room = room_for(plan->sum);
    *gatherer = (hu_gatherer){ctx, plan};
    HU_TRY(hu_alloc_zeroed(ctx, 2 * (size_t)room, sizeof(double), &gatherer->factors[0]));
    gatherer->factors[1] = gatherer->factors[0] + room;
    return hu_alloc(ctx, (size_t)hu_clamp(room, 1, HU_LONGEST_SPAN), sizeof(hu_run),
                    &gatherer->span.runs);
}

void hu_gatherer_free(hu_context *ctx, hu_gatherer *gatherer)
{
    hu_free(ctx, gatherer->factors[0]);
    hu_free(ctx, gatherer->span.runs);
}

void hu_gather_output(hu_gatherer *gatherer, int64_t output)
{
    const hu_sum *sum = hu_sum_without_gaps(gatherer->plan->sum, &output, &gatherer->piece);
    gatherer->element = hu_element_at(sum, output);
    gatherer->held = -1;
}

/* Lines are asked for in order, so the terms go on from those that were held last. */
static void hold_transposed(hu_gatherer *gatherer, int64_t first)
{
    if (first == 0)
        gatherer->terms = hu_terms_of(gatherer->ctx, &gatherer->piece.sum, &gatherer->element);
    hu_term term;
    for (int64_t i = 0; i < MOST_HELD && hu_next_term(&gatherer->terms, &term); i++) {
        gatherer->factors[HU_ROLE_A][i] = term.a;
        gatherer->factors[HU_ROLE_B][i] = term.b;
    }
    gatherer->held = first;
}

static void hold(hu_gatherer *gatherer, int64_t first)
{
    const hu_plan *plan = gatherer->plan;
    const int64_t end = hu_min(first + MOST_HELD, gatherer->element.terms);
    for (hu_role role = HU_ROLE_A; role <= HU_ROLE_B && plan->sources[role].operand.data; role++) {
        const hu_point origin = hu_element_origin(plan, &gatherer->element, role);
        for (int64_t term = first; term < end; term += HU_LONGEST_SPAN) {
            hu_span_set(&gatherer->span, &plan->walks[role][HU_TERMS], term,
                        hu_min(HU_LONGEST_SPAN, end - term));
            hu_load_line(plan, role, &origin, &gatherer->span,
                         gatherer->factors[role] + (term - first));
        }
    }
    gatherer->held = first;
}

bool hu_next_line(hu_gatherer *gatherer, hu_term_line *line)
{
    const hu_plan *plan = gatherer->plan;
    line->first += line->count;
    line->count = hu_min(HU_LONGEST_SPAN, gatherer->element.terms - line->first);
    if (line->count == 0 || hu_cancel_requested(gatherer->ctx))
        return false;
    const int64_t at = line->first % MOST_HELD;
    if (gatherer->held != line->first - at)
        (plan->sum->is_transposed ? hold_transposed : hold)(gatherer, line->first - at);
    line->a = gatherer->factors[0] + at;
    line->b = plan->sources[HU_ROLE_B].operand.data ? gatherer->factors[1] + at : NULL;
    return true;
}
