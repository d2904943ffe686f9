#include "audit/study/spread.h"

#include <math.h>
#include <stdlib.h>

#include "audit/study/adding.h"
#include "audit/study/walks.h"
#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/base/parallel.h"

enum {
    USUAL_SHUFFLES = 1000,
    FEWEST_SHUFFLES = 20,
    TERM_BUDGET = 20000000,
    TERMS_PER_THREAD = 1 << 18
};

int hu_compare_results(double a, double b)
{
    return isnan(a) || isnan(b) ? !!isnan(a) - !!isnan(b) : (a > b) - (a < b);
}

static int compare_tallies(const void *first, const void *second)
{
    const hu_tally *a = first;
    const hu_tally *b = second;
    const int order = hu_compare_results(a->value, b->value);
    return order ? order : (a->first > b->first) - (a->first < b->first);
}

static void count_results(hu_spread *spread)
{
    hu_tally *results = spread->results;
    qsort(results, (size_t)spread->orders, sizeof *results, compare_tallies);
    for (int64_t i = 0; i < spread->orders; i++) {
        if (i > 0 && hu_compare_results(results[i].value, results[spread->count - 1].value) == 0)
            results[spread->count - 1].count++;
        else
            results[spread->count++] = results[i];
    }
}

static double leaf_value(const hu_addends *addends, int64_t leaf)
{
    return addends->b ? hu_study_multiply(&addends->format, addends->a[leaf], addends->b[leaf])
                      : addends->a[leaf];
}

typedef struct shuffling {
    const hu_addends *addends;
    uint64_t seed;
    uint64_t *scratch; /* the leaves' bits, for each worker */
    hu_tally *results;
} shuffling;

static void add_shuffled(void *shared, int worker, int64_t task)
{
    const shuffling *job = shared;
    const hu_addends *addends = job->addends;
    const int64_t count = hu_leaf_count(addends);
    uint64_t *leaves = job->scratch + worker * count;
    for (int64_t i = 0; i < count; i++)
        leaves[i] = hu_double_bits(leaf_value(addends, i));
    hu_shuffle(job->seed, task + 1, leaves, count);
    double total = 0;
    for (int64_t i = 0; i < count; i++)
        total = hu_study_add(&addends->format, total, hu_double_from_bits(leaves[i]));
    job->results[task] = (hu_tally){hu_finish(addends, total), 1, task + 1};
}

hu_status hu_spread_of_shuffles(hu_context *ctx, const hu_addends *addends, uint64_t seed,
                                int64_t orders, hu_spread *spread)
{
    const int64_t count = hu_max(hu_leaf_count(addends), 1);
    spread->orders = orders > 0
                         ? orders
                         : hu_clamp(TERM_BUDGET / count / 10 * 10, FEWEST_SHUFFLES, USUAL_SHUFFLES);
    HU_TRY(hu_alloc(ctx, (size_t)spread->orders, sizeof *spread->results, &spread->results));
    const int workers =
        hu_worker_count(ctx, hu_min(spread->orders, 1 + count * spread->orders / TERMS_PER_THREAD));
    shuffling job = {addends, seed, .results = spread->results};
    HU_TRY(hu_alloc(ctx, (size_t)count, (size_t)workers * sizeof *job.scratch, &job.scratch));
    const hu_status status =
        hu_parallel(ctx, "shuffling", workers, spread->orders, add_shuffled, &job);
    hu_free(ctx, job.scratch);
    if (status == HU_OK)
        count_results(spread);
    return status;
}

hu_status hu_spread_of_arrivals(hu_context *ctx, const hu_addends *addends, hu_spread *spread)
{
    _Static_assert(HU_ARRIVING_PARTS == 4, "which have 24 permutations");
    const hu_study_format *f = &addends->format;
    spread->orders = 24;
    HU_TRY(hu_alloc(ctx, (size_t)spread->orders, sizeof *spread->results, &spread->results));
    double parts[HU_ARRIVING_PARTS] = {0};
    for (int part = 0; part < HU_ARRIVING_PARTS; part++)
        for (int64_t i = part * addends->count / HU_ARRIVING_PARTS;
             i < (part + 1) * addends->count / HU_ARRIVING_PARTS; i++)
            parts[part] = hu_study_add(f, parts[part], leaf_value(addends, i));
    for (int arrival = 0; arrival < spread->orders; arrival++) {
        double waiting[HU_ARRIVING_PARTS];
        memcpy(waiting, parts, sizeof parts);
        double total = 0;
        for (int left = HU_ARRIVING_PARTS, choice = arrival; left > 0; choice /= left--) {
            total = hu_study_add(f, total, waiting[choice % left]);
            waiting[choice % left] = waiting[left - 1];
        }
        total = hu_study_add(f, total, addends->a[addends->count]);
        spread->results[arrival] = (hu_tally){hu_finish(addends, total), 1, arrival + 1};
    }
    count_results(spread);
    return HU_OK;
}
