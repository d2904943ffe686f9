#include "oracle/fast/stencil.h"

#include "oracle/base/integers.h"
#include "oracle/fast/kernels.h"

/* A block's patch and totals should stay in a 32 KiB cache, if its lines are short enough. */
enum { BLOCK_OUTPUTS = 1024, FEWEST_OUTPUTS = 48, LONGEST_LINE = 4096, LARGEST_PATCH = 1 << 17 };

static bool read_axes(const hu_sum *sum, hu_stencil_axis *axes)
{
    if (sum->window_count < 1 || sum->window_count > 2)
        return false;
    axes[0] = (hu_stencil_axis){.outputs = 1, .taps = 1, .step = 1, .dilation = 1, .length = 1};
    for (int w = 0; w < sum->window_count; w++) {
        const hu_sum_window *window = &sum->windows[w];
        const hu_sum_axis *output = &sum->output_axes[window->output_axis];
        const hu_sum_axis *tap = &sum->term_axes[window->term_axis];
        if (window->output_axis != sum->output_rank - sum->window_count + w ||
            output->strides[HU_ROLE_B] != 0 || tap->extent < 1 || tap->extent > HU_MOST_TAPS ||
            window->step > HU_MOST_PHASES || window->dilation > LONGEST_LINE)
            return false;
        axes[2 - sum->window_count + w] = (hu_stencil_axis){output->extent,
                                                            tap->extent,
                                                            window->step,
                                                            window->dilation,
                                                            window->pad,
                                                            window->length,
                                                            (uint64_t)window->stride,
                                                            tap->strides[HU_ROLE_B]};
    }
    return hu_sum_terms(sum) == axes[0].taps * axes[1].taps && hu_sum_terms(sum) <= HU_MOST_TAPS;
}

static void place_taps(hu_stencil *stencil)
{
    const hu_stencil_axis *down = &stencil->axes[0];
    const hu_stencil_axis *across = &stencil->axes[1];
    for (int64_t k = 0; k < down->taps * across->taps; k++) {
        const int64_t line = k / across->taps;
        const int64_t place = k % across->taps * across->dilation;
        stencil->offsets[k] = line * down->dilation * stencil->pitch +
                              place % across->step * stencil->phase_length + place / across->step;
        stencil->b_offsets[k] = line * down->b_stride + k % across->taps * across->b_stride;
    }
}

bool hu_find_stencil(const hu_sum *sum, hu_stencil *stencil)
{
    if (!read_axes(sum, stencil->axes))
        return false;
    const hu_stencil_axis *down = &stencil->axes[0];
    const hu_stencil_axis *across = &stencil->axes[1];
    if (across->outputs < HU_MAX_LANES / 2 || down->outputs * across->outputs < FEWEST_OUTPUTS ||
        (down->outputs > 1 && across->outputs > LONGEST_LINE))
        return false;
    const int64_t length =
        down->outputs > 1 ? across->outputs : hu_min(across->outputs, BLOCK_OUTPUTS);
    const int64_t most_lines = hu_max(BLOCK_OUTPUTS / length, 1);
    const int64_t lines = hu_ceil_div(down->outputs, hu_ceil_div(down->outputs, most_lines));
    stencil->block_outputs = lines * length;
    stencil->phases = hu_min(across->step, hu_stencil_reach(across, 1));
    stencil->phase_length = hu_ceil_div(hu_stencil_reach(across, length), across->step);
    stencil->pitch = stencil->phases * stencil->phase_length;
    stencil->patch_size = hu_stencil_reach(down, lines) * stencil->pitch;
    place_taps(stencil);
    return stencil->patch_size <=
           hu_min(LARGEST_PATCH, 2 * stencil->block_outputs * hu_sum_terms(sum));
}
