/* Replays many orders on a few outputs of a plain sum, whose terms it reads only once. */
#ifndef HU_ORACLE_REPLAY_H
#define HU_ORACLE_REPLAY_H

#include <math.h>

#include "oracle/order.h"

/* An operand or the result of an addition, as that addition takes or leaves it. */
static inline double hu_flushed(const hu_format *format, const hu_addition *addition, double x)
{
    return addition->flushes && fabs(x) < hu_smallest_normal(format) ? copysign(0, x) : x;
}

/* Start with {ctx, sum}. */
typedef struct hu_replayer {
    hu_context *ctx;
    const hu_sum *sum;
    int count;
    int64_t outputs[HU_REPLAY_WIDTH];
    int64_t divisors[HU_REPLAY_WIDTH];
    struct hu_factors *factors; /* for each output, its terms and then its bias */

    /* For float32: a row of all outputs for each a, then each b, then each node. */
    float *rows;
    size_t row_capacity;
    bool has_rows;
    /* For other formats. */
    struct hu_replay_node *nodes;
    size_t node_capacity;
} hu_replayer;

/* At most HU_REPLAY_WIDTH outputs. */
hu_status hu_replayer_load(hu_replayer *replayer, const int64_t *outputs, int count);

/* What hu_replay gives for each, before it is rounded to the output's type. The order must be one
 * that hu_replay accepts, and neither compensate nor flush. */
hu_status hu_replayer_run(hu_replayer *replayer, const hu_order *order, double *values);

void hu_replayer_free(hu_replayer *replayer);

#endif
