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

static void visit_chunk(void *shared, int worker, int64_t task)
{
    (void)worker;
    const run_job *job = shared;
    const int last = job->shape->rank - 1;
    hu_run run = {.position = task * job->chunk};
    const int64_t end = hu_min(run.position + job->chunk, hu_shape_elements(job->shape));
    hu_unravel(job->shape, run.position, run.at);
    for (; run.position < end; run.position += run.count) {
        run.count = hu_min(end - run.position, job->shape->dims[last] - run.at[last]);
        job->visit(job->shared, &run);
        run.follows_row = run.at[last] == 0;
        run.at[last] = 0;
        hu_step_coordinates(last, job->shape->dims, run.at);
    }
}

hu_status hu_each_run(hu_context *ctx, const hu_shape *shape, int64_t cost, hu_run_fn visit,
                      void *shared)
{
    run_job job = {shape, hu_ceil_div(READS_PER_TASK, hu_max(cost, 1)), visit, shared};
    const int64_t tasks = hu_ceil_div(hu_shape_elements(shape), job.chunk);
    return hu_parallel(ctx, "evaluating", hu_worker_count(ctx, tasks), tasks, visit_chunk, &job);
}
