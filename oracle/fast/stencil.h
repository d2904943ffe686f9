/* A sum that slides one small window over each plane, as a pool or a depthwise convolution does.
 *
 * The lines under a block of outputs are staged once, as a patch of doubles with its padding. Each
 * line is split into phases by the window's step, so that one tap's values for neighbouring outputs
 * are neighbours too. */
#ifndef HU_ORACLE_FAST_STENCIL_H
#define HU_ORACLE_FAST_STENCIL_H

#include "oracle/sum.h"

enum { HU_MOST_TAPS = 128, HU_MOST_PHASES = 4 };

typedef struct hu_stencil_axis {
    int64_t outputs;
    int64_t taps;
    int64_t step;
    int64_t dilation;
    int64_t pad;
    int64_t length;
    uint64_t stride;
    int64_t b_stride;
} hu_stencil_axis;

typedef struct hu_stencil {
    hu_stencil_axis axes[2]; /* down and across; the first has one output if there is one window */
    int64_t block_outputs;
    int64_t phases;
    int64_t phase_length;
    int64_t pitch;
    int64_t patch_size;
    int64_t offsets[HU_MOST_TAPS]; /* of each tap in the patch */
    int64_t b_offsets[HU_MOST_TAPS];
} hu_stencil;

/* The positions that so many outputs cover. */
static inline int64_t hu_stencil_reach(const hu_stencil_axis *axis, int64_t outputs)
{
    return (outputs - 1) * axis->step + (axis->taps - 1) * axis->dilation + 1;
}

/* False if the sum is no stencil, or one that would gain nothing. The windows of one that is are
 * its last output axes. */
bool hu_find_stencil(const hu_sum *sum, hu_stencil *stencil);

#endif
