#include "audit/model/errors.h"

#include <math.h>

#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/base/parallel.h"
#include "oracle/convert.h"

enum { OWN, INHERITED, TOTAL, REFERENCE, MEASURES };
enum { TASK = 64 * HU_CHUNK };

typedef struct totals {
    double largest[MEASURES];
    double squares[MEASURES];
} totals;

typedef struct measure_job {
    const hu_tensor *got;
    const hu_tensor *local;
    const hu_tensor *reference;
    totals *parts; /* one for each task, so that the threads change no digit */
} measure_job;

static void measure_task(void *shared, int worker, int64_t task)
{
    (void)worker;
    const measure_job *job = shared;
    const int64_t end = hu_min((task + 1) * TASK, hu_shape_elements(&job->got->shape));
    totals part = {{0}};
    for (int64_t first = task * TASK; first < end; first += HU_CHUNK) {
        const int64_t count = hu_min(HU_CHUNK, end - first);
        double got[HU_CHUNK], local[HU_CHUNK], reference[HU_CHUNK];
        hu_tensor_read_reals(job->got, first, count, got);
        hu_tensor_read_reals(job->local, first, count, local);
        hu_tensor_read_reals(job->reference, first, count, reference);
        for (int64_t i = 0; i < count; i++) {
            const double sizes[MEASURES] = {fabs(got[i] - local[i]), fabs(local[i] - reference[i]),
                                            fabs(got[i] - reference[i]), fabs(reference[i])};
            if (!isfinite(sizes[OWN] + sizes[INHERITED]))
                continue;
            for (int m = 0; m < MEASURES; m++) {
                part.largest[m] = sizes[m] > part.largest[m] ? sizes[m] : part.largest[m];
                part.squares[m] += sizes[m] * sizes[m];
            }
        }
    }
    job->parts[task] = part;
}

static hu_difference difference(const totals *all, int measure)
{
    const double ratio = sqrt(all->squares[measure] / all->squares[REFERENCE]);
    /* Squares of float64 values can leave the range. */
    const double relative =
        isfinite(ratio) && ratio > 0 ? ratio : all->largest[measure] / all->largest[REFERENCE];
    return (hu_difference){all->largest[measure], all->largest[measure] > 0 ? relative : 0};
}

hu_status hu_measure_errors(hu_context *ctx, const hu_tensor *got, const hu_tensor *local,
                            const hu_tensor *reference, hu_errors *errors)
{
    measure_job job = {got, local, reference};
    const int64_t tasks = hu_ceil_div(hu_shape_elements(&got->shape), TASK);
    HU_TRY(hu_alloc_zeroed(ctx, (size_t)tasks, sizeof *job.parts, &job.parts));
    const hu_status status =
        hu_parallel(ctx, "comparing", hu_worker_count(ctx, tasks), tasks, measure_task, &job);
    totals all = {{0}};
    for (int64_t task = 0; task < tasks; task++) {
        for (int m = 0; m < MEASURES; m++) {
            all.largest[m] = fmax(all.largest[m], job.parts[task].largest[m]);
            all.squares[m] += job.parts[task].squares[m];
        }
    }
    hu_free(ctx, job.parts);
    *errors =
        (hu_errors){difference(&all, OWN), difference(&all, INHERITED), difference(&all, TOTAL)};
    return status;
}
