/* peak THREADS: prints the float64 multiply-adds and the bytes of memory that this machine gets
 * through in a second, with the vectors of HU_LEVEL and the library's own threads. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "oracle/base/memory.h"
#include "oracle/base/parallel.h"
#include "oracle/fast/kernels/simd.h"

/* Enough chains to hide the latency of every unit, and few enough to stay in registers. */
#if defined(__aarch64__) || defined(__AVX512F__)
enum { CHAINS = 24 };
#else
enum { CHAINS = 12 };
#endif
enum { STEPS = 1 << 17, TASKS = 256, TASK_DOUBLES = 1 << 18, LINE = 8, MOST_STREAMS = 8, RUNS = 7 };

typedef struct load_test {
    double *memory; /* far larger than the caches */
    int64_t streams;
    double results[TASKS]; /* so that no work is dropped */
} load_test;

static void multiply_add(void *shared, int worker, int64_t task)
{
    (void)worker;
    load_test *test = shared;
    const doubles factor = splat(test->memory[0]);
    doubles sums[CHAINS];
    for (int i = 0; i < CHAINS; i++)
        sums[i] = splat(i + 1);
    for (int step = 0; step < STEPS; step++)
#pragma GCC unroll 24
        for (int i = 0; i < CHAINS; i++)
            sums[i] = add_product(sums[i], sums[i], factor);
    for (int i = 0; i < CHAINS; i++)
        test->results[task] += add_lanes(sums[i]);
}

static void read_memory(void *shared, int worker, int64_t task)
{
    (void)worker;
    load_test *test = shared;
    const double *start = test->memory + task * TASK_DOUBLES;
    const int64_t length = TASK_DOUBLES / test->streams;
    masks seen = {0};
    for (int64_t line = 0; line < length; line += LINE)
        for (int64_t stream = 0; stream < test->streams; stream++)
            for (int i = 0; i < LINE; i += HU_LANES)
                seen |= (masks)load(start + stream * length + line + i);
    test->results[task] = add_lanes((doubles)seen);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* A ceiling is the best that was seen, and not the median. */
static double least_time(hu_context *ctx, int threads, hu_task_fn run, load_test *test)
{
    double best = INFINITY;
    for (int i = 0; i < RUNS; i++) {
        const double start = now();
        if (hu_parallel(ctx, "measuring", threads, TASKS, run, test) != HU_OK)
            return NAN;
        best = fmin(best, now() - start);
    }
    return best;
}

int main(int argc, char **argv)
{
    const long threads = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    if (threads < 1 || threads > HU_MAX_THREADS) {
        fprintf(stderr, "usage: peak THREADS, from 1 to %d\n", HU_MAX_THREADS);
        return 2;
    }
    const size_t count = (size_t)TASKS * TASK_DOUBLES;
    hu_context *ctx = hu_context_new(NULL);
    load_test test = {0};
    if (!ctx || hu_alloc(ctx, count, sizeof(double), &test.memory) != HU_OK) {
        fputs("peak: out of memory\n", stderr);
        hu_context_free(ctx);
        return 3;
    }
    for (size_t i = 0; i < count; i++)
        test.memory[i] = 0x1p-40;

    const double adding = least_time(ctx, (int)threads, multiply_add, &test);
    /* Prefetchers differ in how many streams serve them best. */
    double reading = INFINITY;
    for (test.streams = 1; test.streams <= MOST_STREAMS; test.streams *= 2)
        reading = fmin(reading, least_time(ctx, (int)threads, read_memory, &test));
    printf("%.4g %.4g\n", (double)TASKS * STEPS * CHAINS * HU_LANES / adding,
           (double)(count * sizeof(double)) / reading);
    hu_free(ctx, test.memory);
    hu_context_free(ctx);
    return 0;
}
