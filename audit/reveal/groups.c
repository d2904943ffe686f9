#include "audit/reveal/groups.h"

#include <math.h>

#include "oracle/base/memory.h"

enum { CHUNK = 1024 };

double hu_random_term(hu_random *random, const hu_format *format)
{
    const uint64_t bits = hu_random_next(random);
    const uint64_t fraction = bits >> (65 - format->precision) << (53 - format->precision);
    return hu_double_from_bits((bits & 1) << 63 | (1022 - (bits >> 1 & 3)) << 52 | fraction);
}

/* Most terms cancel in pairs, so that the result is mainly rounding error. With a wide `span` of
 * exponents, that is so in a wider accumulator too. */
static void draw_cancelling(const hu_box *box, hu_random *random, int span, double *terms)
{
    const int top = (int)hu_min(span, hu_max_exponent(box->format) - 10);
    const int64_t paired = (box->terms - 1) / 2 * 2;
    for (int64_t i = 0; i < paired; i += 2) {
        const int exponent = top - (int)hu_random_below(random, (uint64_t)span + 1);
        terms[i] = hu_round_to(box->format, HU_NEAREST_EVEN, ldexp(terms[i], exponent));
        terms[i + 1] = -terms[i];
    }
    for (int64_t i = box->terms - 1; i > 0; i--) {
        const uint64_t other = hu_random_below(random, (uint64_t)i + 1);
        const double moved = terms[i];
        terms[i] = terms[other];
        terms[other] = moved;
    }
}

const double *hu_groups_values(const hu_groups *groups, int draw)
{
    const hu_box *box = groups->box;
    hu_random random = hu_random_stream(groups->seed, (uint64_t)draw);
    double *a = groups->values;
    for (int64_t i = 0; i <= 2 * box->terms; i++)
        a[i] = hu_random_term(&random, box->format);
    if (draw % 2 == 0)
        return a;
    const bool has_b = hu_box_has(box, HU_ROLE_B);
    for (int64_t i = 0; i < box->terms && has_b; i++)
        a[i] = 1;
    const int wide = box->dtype == HU_FLOAT16 ? 20 : box->format->precision + 24;
    draw_cancelling(box, &random, draw % 4 == 1 ? 0 : wide, has_b ? a + box->terms : a);
    return a;
}

static hu_status call_with_draw(hu_groups *groups, int draw)
{
    hu_box *box = groups->box;
    const double *values = hu_groups_values(groups, draw);
    hu_box_spread(box, HU_ROLE_A, values);
    hu_box_spread(box, HU_ROLE_B, values + box->terms);
    hu_box_fill(box, HU_ROLE_BIAS, values[2 * box->terms]);
    return hu_box_call(box);
}

/* Returns how many there are. */
static int64_t read_chunk(const hu_box *box, int64_t first, double *results)
{
    uint64_t raw[CHUNK];
    const int64_t count = hu_min(CHUNK, box->outputs - first);
    hu_tensor_read(box->result, first, count, raw);
    for (int64_t i = 0; i < count; i++)
        results[i] = hu_load_real(raw, box->result->dtype, i);
    return count;
}

static bool has_result(const hu_group *group, int draw, double result)
{
    return hu_double_bits(group->results[draw]) == hu_double_bits(result);
}

/* A kernel may hand back its result in a wider type, as a Python float is. */
static void note_result(hu_box *box, hu_group *group, int draw, double result)
{
    group->results[draw] = result;
    if (!hu_format_holds(hu_dtype_format(box->result->dtype), box->format) ||
        hu_round_to(box->format, HU_NEAREST_EVEN, result) != result)
        box->result_dtype = box->result->dtype;
}

/* Moves an output to the part of its group that has this result, which may be a new one. */
static hu_status part(hu_groups *groups, int64_t output, double result)
{
    int label = groups->labels[output];
    while (!has_result(&groups->items[label], groups->draws, result)) {
        if (groups->items[label].parted == 0) {
            groups->has_overflowed = groups->count == HU_MOST_GROUPS;
            if (groups->has_overflowed)
                return HU_OK;
            HU_TRY(hu_reserve(groups->box->ctx, (size_t)groups->count + 1, sizeof(hu_group),
                              &groups->items, &groups->capacity));
            hu_group *added = &groups->items[groups->count];
            *added = groups->items[label];
            added->first = output;
            note_result(groups->box, added, groups->draws, result);
            groups->items[label].parted = groups->count++;
        }
        label = groups->items[label].parted;
    }
    groups->labels[output] = (uint16_t)label;
    return HU_OK;
}

static hu_status draw_once(hu_groups *groups)
{
    hu_box *box = groups->box;
    HU_TRY(call_with_draw(groups, groups->draws));
    for (hu_group *group = groups->items; group < groups->items + groups->count; group++) {
        group->parted = 0;
        note_result(box, group, groups->draws, hu_box_result(box, group->first));
    }
    for (int64_t first = 0; first < box->outputs; first += CHUNK) {
        double results[CHUNK];
        const int64_t count = read_chunk(box, first, results);
        for (int64_t i = 0; i < count && !groups->has_overflowed; i++)
            if (!has_result(&groups->items[groups->labels[first + i]], groups->draws, results[i]))
                HU_TRY(part(groups, first + i, results[i]));
    }
    groups->draws++;
    return HU_OK;
}

static hu_status start(hu_groups *groups)
{
    hu_context *ctx = groups->box->ctx;
    HU_TRY(hu_alloc(ctx, 2 * (size_t)groups->box->terms + 1, sizeof(double), &groups->values));
    HU_TRY(hu_alloc_zeroed(ctx, (size_t)groups->box->outputs, sizeof(uint16_t), &groups->labels));
    HU_TRY(hu_reserve(ctx, 1, sizeof(hu_group), &groups->items, &groups->capacity));
    groups->items[groups->count++] = (hu_group){0};
    return HU_OK;
}

hu_status hu_groups_draw(hu_groups *groups, int draws)
{
    if (groups->count == 0)
        HU_TRY(start(groups));
    while (groups->draws < draws && !groups->has_overflowed) {
        hu_report_progress(groups->box->ctx, "comparing outputs", (double)groups->draws / draws);
        HU_TRY(draw_once(groups));
    }
    for (int i = 0; i < groups->count; i++)
        groups->items[i].size = 0;
    for (int64_t output = 0; output < groups->box->outputs; output++) {
        hu_group *group = &groups->items[groups->labels[output]];
        group->last = output;
        group->size++;
    }
    return HU_OK;
}

hu_status hu_groups_repeat(hu_groups *groups, int draws, bool *varies)
{
    const hu_box *box = groups->box;
    *varies = false;
    for (int draw = 0; draw < hu_min(draws, groups->draws) && !*varies; draw++) {
        HU_TRY(call_with_draw(groups, draw));
        for (int i = 0; i < groups->count; i++)
            *varies |=
                !has_result(&groups->items[i], draw, hu_box_result(box, groups->items[i].first));
        for (int64_t first = 0; first < box->outputs && !groups->has_overflowed; first += CHUNK) {
            double results[CHUNK];
            const int64_t count = read_chunk(box, first, results);
            for (int64_t i = 0; i < count; i++)
                *varies |= !has_result(&groups->items[groups->labels[first + i]], draw, results[i]);
        }
    }
    return HU_OK;
}

void hu_groups_free(hu_groups *groups)
{
    hu_context *ctx = groups->box->ctx;
    hu_free(ctx, groups->labels);
    hu_free(ctx, groups->items);
    hu_free(ctx, groups->values);
}
