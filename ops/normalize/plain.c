#include "ops/normalize/plain.h"

#include "oracle/base/memory.h"
#include "oracle/base/random.h"

double hu_plain_sum(const hu_row *row, const double *values, double centre, int power)
{
    const hu_plain *plain = row->job->detail;
    const hu_format *format = plain->working.accumulator;
    if (format == &hu_float32) {
        /* The same as below, without two conversions between one addition and the next. */
        float total = 0;
        for (int64_t j = 0; j < row->length; j++) {
            const float term = (float)(values[plain->order[j]] - centre);
            total += power == 2 ? term * term : term;
        }
        return total;
    }
    double total = 0;
    for (int64_t j = 0; j < row->length; j++) {
        const double term = hu_fit(format, values[plain->order[j]] - centre);
        total = hu_fit(format, total + (power == 2 ? hu_fit(format, term * term) : term));
    }
    return total;
}

hu_status hu_run_rows_plainly(hu_context *ctx, const hu_row_job *job, const hu_working *working,
                              const hu_tensor *output)
{
    const int64_t length = hu_row_length(&job->x->shape, job->along);
    int64_t *order;
    HU_TRY(hu_alloc_zeroed(ctx, (size_t)length, sizeof *order, &order));
    hu_random random = {working->seed};
    for (int64_t j = 0; j < length; j++) {
        const int64_t other =
            working->seed ? (int64_t)hu_random_below(&random, (uint64_t)j + 1) : j;
        order[j] = order[other];
        order[other] = j;
    }
    const hu_plain plain = {*working, order, job->detail};
    hu_row_job imitation = *job;
    imitation.detail = &plain;
    const hu_status status = hu_run_rows(ctx, &imitation, output, NULL);
    hu_free(ctx, order);
    return status;
}
