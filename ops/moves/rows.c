#include "ops/moves/rows.h"

#include "oracle/base/integers.h"
#include "oracle/base/parallel.h"

enum { READS_PER_TASK = 1 << 19 };

typedef struct run_job {
    const hu_shape *shape;
    int64_t chunk;
    hu_run_fn visit;
    void *shared;
} run_job;

static int64_t chunk_for(int64_t cost)
{
    return hu_ceil_div(READS_PER_TASK, hu_max(cost, 1));
}

static void visit_chunk(void *shared, int worker, int64_t task)
{
    const run_job *job = shared;
    const int last = job->shape->rank - 1;
    hu_run run = {.position = task * job->chunk, .worker = worker};
    const int64_t end = hu_min(run.position + job->chunk, hu_shape_elements(job->shape));
    hu_unravel(job->shape, run.position, run.at);
    for (; run.position < end; run.position += run.count) {
        run.count = hu_min(end - run.position, job->shape->dims[last] - run.at[last]);
        job->visit(job->shared, &run);
        run.at[last] = 0;
        hu_step_coordinates(last, job->shape->dims, run.at);
    }
}

int hu_run_workers(const hu_context *ctx, const hu_shape *shape, int64_t cost)
{
    return hu_worker_count(ctx, hu_ceil_div(hu_shape_elements(shape), chunk_for(cost)));
}

hu_status hu_each_run(hu_context *ctx, const hu_shape *shape, int64_t cost, hu_run_fn visit,
                      void *shared)
{
    run_job job = {shape, chunk_for(cost), visit, shared};
    return hu_parallel(ctx, "evaluating", hu_run_workers(ctx, shape, cost),
                       hu_ceil_div(hu_shape_elements(shape), job.chunk), visit_chunk, &job);
}
