#include "oracle/piece.h"

#include "oracle/base/integers.h"

/* One window of the whole sum. Taps `period` apart serve outputs of the same phase, the output's
 * remainder by the step, from positions `retreat` apart. */
typedef struct cut {
    const hu_sum_window *window;
    int64_t outputs;
    int64_t taps;
    int64_t output_stride;
    int64_t tap_stride; /* in b */
    int64_t period;
    int64_t retreat;
} cut;

/* For q below `count`, output phase + q * step takes tap + j * period, for j below `taps`, from
 * position + q - j * retreat, if that is in the input. So does each of the `width` phases from this
 * one on, with the tap one further each time. */
typedef struct band {
    int64_t phase;
    int64_t width;
    int64_t count;
    int64_t tap;
    int64_t taps;
    int64_t position;
} band;

typedef struct cutter {
    hu_context *ctx;
    const hu_sum *whole;
    cut cuts[HU_MAX_WINDOWS];
    hu_piece_fn visit;
    void *shared;
} cutter;

static band phase_at(const cut *along, int64_t phase)
{
    const hu_sum_window *window = along->window;
    band found = {
        .phase = phase, .width = 1, .count = hu_ceil_div(along->outputs - phase, window->step)};
    const int64_t reach = phase + window->pad;
    const int64_t end = hu_min(along->taps, along->period);
    for (int64_t tap = window->dilation == 1 ? reach % window->step : 0; tap < end; tap++) {
        const int64_t spread = reach - tap * window->dilation;
        if (spread % window->step == 0) {
            found.tap = tap;
            found.taps = hu_ceil_div(along->taps - tap, along->period);
            found.position = spread / window->step;
            break;
        }
    }
    return found;
}

static band band_at(const cut *along, int64_t phase)
{
    band found = phase_at(along, phase);
    for (; phase + found.width < hu_min(along->window->step, along->outputs); found.width++) {
        const band next = phase_at(along, phase + found.width);
        if (next.count != found.count || next.taps != found.taps ||
            next.position != found.position ||
            (found.taps > 0 && next.tap != found.tap + found.width))
            break;
    }
    return found;
}

/* How many of the band's j have position + q - j * retreat >= limit. *end is lowered to the first q
 * at which there are more. */
static int64_t taps_from(const cut *along, const band *phases, int64_t q, int64_t limit,
                         int64_t *end)
{
    const int64_t lead = phases->position - limit;
    const int64_t count = hu_clamp(hu_floor_div(lead + q, along->retreat) + 1, 0, phases->taps);
    if (count < phases->taps)
        *end = hu_min(*end, count * along->retreat - lead);
    return count;
}

/* An axis of one output is left out, which also keeps its strides from overflowing. */
static void add_output_axis(hu_piece *piece, int64_t extent, int64_t steps, int64_t output_stride,
                            int64_t a, int64_t b)
{
    if (extent == 1)
        return;
    piece->strides[piece->sum.output_rank] = steps * output_stride;
    hu_sum_add_output_axis(&piece->sum, extent, a, b, 0);
}

/* Narrows the piece to the band's outputs from q on that take the same taps, and returns the q at
 * which they end. */
static int64_t narrow(const cut *along, const band *phases, int64_t q, hu_piece *piece)
{
    const hu_sum_window *window = along->window;
    int64_t end = phases->count;
    const int64_t beyond = taps_from(along, phases, q, window->length, &end);
    const int64_t taps = taps_from(along, phases, q, 0, &end) - beyond;
    const int64_t several = taps > 1;
    piece->sum.term_axes[window->term_axis] = (hu_sum_axis){
        taps,
        {-several * along->retreat * window->stride, several * along->period * along->tap_stride}};
    if (taps > 0 && hu_sum_terms(&piece->sum) > 0) {
        hu_operand_move(&piece->sum.operands[HU_ROLE_A],
                        (phases->position + q - beyond * along->retreat) * window->stride);
        hu_operand_move(&piece->sum.operands[HU_ROLE_B],
                        (phases->tap + beyond * along->period) * along->tap_stride);
    }
    piece->first += (phases->phase + q * window->step) * along->output_stride;
    add_output_axis(piece, end - q, window->step, along->output_stride, window->stride, 0);
    add_output_axis(piece, phases->width, 1, along->output_stride, 0, along->tap_stride);
    return end;
}

/* NOLINTNEXTLINE(misc-no-recursion): one level for each window */
static hu_status cut_from(const cutter *job, int w, hu_piece *so_far)
{
    HU_TRY(hu_check_cancelled(job->ctx));
    so_far->sum.piece = so_far;
    if (w == job->whole->window_count || w == HU_MAX_WINDOWS)
        return job->visit(job->ctx, &so_far->sum, job->shared);
    const cut *along = &job->cuts[w];
    for (int64_t phase = 0; phase < hu_min(along->window->step, along->outputs);) {
        const band phases = band_at(along, phase);
        for (int64_t q = 0; q < phases.count;) {
            hu_piece piece = *so_far;
            q = narrow(along, &phases, q, &piece);
            HU_TRY(cut_from(job, w + 1, &piece));
        }
        phase += phases.width;
    }
    return HU_OK;
}

/* The piece starts with the axes that no window has. */
static void start_cutting(const hu_sum *sum, cut *cuts, hu_piece *piece)
{
    *piece = (hu_piece){.sum = *sum};
    piece->sum.is_transposed = false;
    piece->sum.window_count = 0;
    piece->sum.output_rank -= sum->window_count;
    int64_t stride = 1;
    for (int axis = sum->output_rank - 1; axis >= 0; axis--) {
        piece->strides[axis] = stride;
        stride *= sum->output_axes[axis].extent;
    }
    for (int w = 0; w < sum->window_count; w++) {
        const hu_sum_window *window = &sum->windows[w];
        const hu_sum_axis *taps = &sum->term_axes[window->term_axis];
        const int64_t common = hu_gcd(window->step, window->dilation);
        cuts[w] = (cut){.window = window,
                        .outputs = sum->output_axes[window->output_axis].extent,
                        .taps = taps->extent,
                        .output_stride = piece->strides[window->output_axis],
                        .tap_stride = taps->strides[HU_ROLE_B],
                        .period = window->step / common,
                        .retreat = window->dilation / common};
    }
}

hu_status hu_for_each_piece(hu_context *ctx, const hu_sum *sum, hu_piece_fn visit, void *shared)
{
    if (hu_sum_outputs(sum) == 0)
        return HU_OK;
    if (!sum->is_transposed)
        return visit(ctx, sum, shared);
    cutter job = {ctx, sum, .visit = visit, .shared = shared};
    hu_piece piece;
    start_cutting(sum, job.cuts, &piece);
    return cut_from(&job, 0, &piece);
}

const hu_sum *hu_sum_without_gaps(const hu_sum *sum, int64_t *output, hu_piece *room)
{
    if (!sum->is_transposed)
        return sum;
    cut cuts[HU_MAX_WINDOWS];
    start_cutting(sum, cuts, room);
    for (const cut *along = cuts; along < cuts + sum->window_count; along++) {
        const int64_t index = *output / along->output_stride % along->outputs;
        const band phase = phase_at(along, index % along->window->step);
        narrow(along, &phase, index / along->window->step, room);
    }
    room->sum.piece = room;
    *output = hu_index_in_piece(&room->sum, *output);
    return &room->sum;
}

int64_t hu_index_in_piece(const hu_sum *sum, int64_t index)
{
    const hu_piece *piece = sum->piece;
    if (!piece)
        return index;
    int64_t rest = index - piece->first;
    int64_t own = 0;
    for (int axis = 0; axis < sum->output_rank; axis++) {
        own = own * sum->output_axes[axis].extent + rest / piece->strides[axis];
        rest %= piece->strides[axis];
    }
    return own;
}
