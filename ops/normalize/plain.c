#include "ops/normalize/plain.h"

#include "oracle/base/integers.h"
#include "oracle/base/memory.h"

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

static void list_terms(uint64_t seed, int64_t length, int64_t *list)
{
    hu_term_order order;
    hu_working_order(seed, length, &order);
    for (int64_t i = 0, stretch = order.first; i < order.stretches; i++) {
        const int64_t first = stretch * HU_STRETCH;
        const int64_t count = hu_min(HU_STRETCH, length - first);
        for (int64_t j = 0; j < count; j++)
            *list++ = first + (count == HU_STRETCH ? order.within : order.within_short)[j];
        stretch = (stretch + order.step) % order.stretches;
    }
}

hu_status hu_run_rows_plainly(hu_context *ctx, const hu_row_job *job, const hu_working *working,
                              const hu_tensor *output)
{
    const int64_t length = hu_row_length(&job->x->shape, job->along);
    int64_t *order;
    HU_TRY(hu_alloc(ctx, (size_t)length, sizeof *order, &order));
    list_terms(working->seed, length, order);
    const hu_plain plain = {*working, order, job->detail};
    hu_row_job imitation = *job;
    imitation.detail = &plain;
    const hu_status status = hu_run_rows(ctx, &imitation, output, NULL);
    hu_free(ctx, order);
    return status;
}
