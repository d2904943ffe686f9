#include "audit/reveal/probes.h"

#include <math.h>

#include "oracle/base/memory.h"

enum { MOST_LANES_TRIED = 1 << 18 };

/* A count comes back after a division and two roundings, which three spare bits cover. The range of
 * float16 is the exception to plain ones: its 2^15 swallows less than 2^-10 in a float32
 * accumulator, and a result below 2^-24 is lost. */
static hu_status choose_values(hu_prober *prober)
{
    const hu_box *box = prober->box;
    const int precision =
        (int)hu_min(box->format->precision, hu_dtype_format(box->result_dtype)->precision);
    prober->huge = 0x1p120;
    prober->one = 1;
    prober->most_ones = INT64_C(1) << (precision - 3);
    if (box->dtype != HU_FLOAT16)
        return HU_OK;
    prober->huge = 0x1p15;
    prober->one = 0x1p-24;
    while (prober->one < 0x1p-24 * (double)hu_magnitude(prober->divisor))
        prober->one *= 2;
    prober->most_ones = hu_min(prober->most_ones, (int64_t)(0x1p-10 / prober->one) - 1);
    return prober->most_ones > 0
               ? HU_OK
               : hu_fail(box->ctx, HU_UNSUPPORTED,
                         "float16 has too little range to probe a mean of more than 8192 terms");
}

static bool have_same_padding(const hu_sum *sum, const hu_element *a, const hu_element *b)
{
    for (int w = 0; w < sum->window_count; w++) {
        const hu_sum_window *window = &sum->windows[w];
        for (int64_t tap = 0; tap < sum->term_axes[window->term_axis].extent; tap++)
            if (((uint64_t)(a->positions[w] + tap * window->dilation) < (uint64_t)window->length) !=
                ((uint64_t)(b->positions[w] + tap * window->dilation) < (uint64_t)window->length))
                return false;
    }
    return true;
}

/* Marks the elements of an output's terms in the bit set `taken`, unless one is marked already. */
static bool take(const hu_prober *prober, hu_role role, int64_t origin, uint8_t *taken)
{
    for (int marks = 0; marks <= 1; marks++) {
        for (int64_t i = 0; i < prober->term_count; i++) {
            const int64_t at = origin + prober->places[prober->leaves[i]].offsets[role];
            if (marks)
                taken[at / 8] |= (uint8_t)(1 << at % 8);
            else if (taken[at / 8] >> at % 8 & 1)
                return false;
        }
    }
    return true;
}

/* No round of the search has more than two probes for each leaf. */
static int64_t useful_lanes(const hu_prober *prober)
{
    return 2 * prober->leaf_count + 1;
}

static hu_status find_lanes(hu_prober *prober, const hu_groups *groups, int group, hu_role role)
{
    const hu_box *box = prober->box;
    const hu_group *members = &groups->items[group];
    const hu_element first = hu_element_at(&box->sum, members->first);
    uint8_t *taken;
    HU_TRY(hu_alloc_zeroed(box->ctx, (size_t)hu_shape_elements(&box->inputs[role]->shape) / 8 + 1,
                           1, &taken));
    prober->role = role;
    prober->lane_count = 0;
    for (int64_t output = members->first, tried = 0;
         output <= members->last && tried < MOST_LANES_TRIED &&
         prober->lane_count < useful_lanes(prober);
         output++) {
        if (groups->labels[output] != group)
            continue;
        tried++;
        const hu_element element = hu_element_at(&box->sum, output);
        const int64_t origin = hu_box_origin(box, &element, role);
        if (have_same_padding(&box->sum, &first, &element) && take(prober, role, origin, taken))
            prober->lanes[prober->lane_count++] = (hu_lane){output, origin};
    }
    hu_free(box->ctx, taken);
    return HU_OK;
}

static hu_status choose_lanes(hu_prober *prober, const hu_groups *groups, int group)
{
    const hu_box *box = prober->box;
    HU_TRY(hu_alloc(box->ctx, (size_t)useful_lanes(prober), sizeof(hu_lane), &prober->lanes));
    HU_TRY(find_lanes(prober, groups, group, HU_ROLE_A));
    const int64_t in_a = prober->lane_count;
    if (in_a == useful_lanes(prober) || !hu_box_has(box, HU_ROLE_B))
        return HU_OK;
    HU_TRY(find_lanes(prober, groups, group, HU_ROLE_B));
    return prober->lane_count > in_a ? HU_OK : find_lanes(prober, groups, group, HU_ROLE_A);
}

hu_status hu_prober_start(hu_prober *prober, const hu_groups *groups, int group)
{
    hu_box *box = groups->box;
    const hu_element element = hu_element_at(&box->sum, groups->items[group].first);
    *prober = (hu_prober){box, element.divisor, .factor = 1};
    HU_TRY(choose_values(prober));
    HU_TRY(hu_alloc(box->ctx, (size_t)box->terms, sizeof *prober->places, &prober->places));
    HU_TRY(hu_alloc(box->ctx, (size_t)box->terms + 1, sizeof *prober->leaves, &prober->leaves));
    for (int64_t term = 0; term < box->terms; term++) {
        prober->places[term] = hu_box_place(box, &element, term);
        if (!prober->places[term].is_padding)
            prober->leaves[prober->term_count++] = term;
    }
    prober->leaves[prober->term_count] = box->terms;
    prober->leaf_count = prober->term_count + hu_box_has(box, HU_ROLE_BIAS);
    return choose_lanes(prober, groups, group);
}

void hu_prober_free(hu_prober *prober)
{
    if (!prober->box)
        return;
    hu_free(prober->box->ctx, prober->places);
    hu_free(prober->box->ctx, prober->leaves);
    hu_free(prober->box->ctx, prober->lanes);
    *prober = (hu_prober){0};
}

static double bias_of(const hu_prober *prober, const hu_probe *probe)
{
    for (int i = 0; i < probe->count; i++)
        if (probe->leaves[i] == prober->box->terms)
            return probe->values[i];
    return prober->background;
}

static void write_lane(const hu_prober *prober, const hu_lane *lane, bool erases)
{
    const hu_box *box = prober->box;
    const hu_probe *probe = lane->probe;
    const hu_term_place *places = prober->places;
    const hu_role role = prober->role;
    void *data = box->inputs[role]->data;
    const size_t size = hu_dtype_size(box->dtype);
    const uint64_t one = hu_encode(box->format, erases ? prober->background : prober->one);
    const int64_t origin = lane->origin;
    for (const int64_t *term = probe->ones, *end = term ? term + probe->one_count : NULL;
         term != end; term++)
        hu_store_bits(data, size, origin + places[*term].offsets[role], one);
    for (int i = 0; i < probe->count; i++)
        if (probe->leaves[i] != box->terms)
            hu_store_real(data, box->dtype, origin + places[probe->leaves[i]].offsets[role],
                          erases ? prober->background : probe->values[i]);
}

/* Lanes may share their bias, so one call takes only probes that want the same as the first. */
static hu_status ask_some(hu_prober *prober, hu_probe *probes, int64_t count)
{
    hu_box *box = prober->box;
    const double bias = bias_of(prober, probes);
    hu_box_fill(box, HU_ROLE_BIAS, bias);
    hu_lane *end = prober->lanes;
    for (int64_t i = 0; i < count && end < prober->lanes + prober->lane_count; i++) {
        if (probes[i].is_answered || bias_of(prober, &probes[i]) != bias)
            continue;
        end->probe = &probes[i];
        write_lane(prober, end++, false);
    }
    HU_TRY(hu_box_call(box));
    for (const hu_lane *lane = prober->lanes; lane < end; lane++) {
        lane->probe->answer = hu_box_result(box, lane->output) * (double)prober->divisor;
        lane->probe->is_answered = true;
        write_lane(prober, lane, true);
        box->probes++;
    }
    return HU_OK;
}

hu_status hu_ask(hu_prober *prober, hu_probe *probes, int64_t count)
{
    hu_box_fill(prober->box, prober->role, prober->background);
    hu_box_fill(prober->box, prober->role == HU_ROLE_A ? HU_ROLE_B : HU_ROLE_A, prober->factor);
    for (int64_t i = 0; i < count; i++) {
        if (probes[i].is_answered)
            continue;
        hu_report_progress(prober->box->ctx, "probing", (double)i / (double)count);
        HU_TRY(ask_some(prober, probes + i, count - i));
    }
    return HU_OK;
}
