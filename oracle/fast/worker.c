#include "oracle/fast/worker.h"

#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/base/parallel.h"
#include "oracle/fast/tile.h"

enum { SCRATCH_LIMIT = 96 << 20, ALONG_CHUNK = 3072 };

/* An odd number of cache lines, so that a column's values do not compete for the same cache set. */
static int64_t pitch_for(int64_t columns)
{
    return hu_round_up(columns, HU_ROW_MULTIPLE) + HU_MAX_LANES;
}

hu_matrix hu_chunk_matrix(double *values, int64_t rows, int64_t columns)
{
    return (hu_matrix){values, rows, columns, pitch_for(columns)};
}

int64_t hu_outputs_along(const hu_plan *plan)
{
    return hu_min(ALONG_CHUNK / pitch_for(plan->chunk_terms), plan->block_columns);
}

hu_point hu_element_origin(const hu_plan *plan, const hu_element *element, hu_role role)
{
    hu_point origin = {(uint64_t)element->offsets[role]};
    for (int w = 0; role == HU_ROLE_A && w < plan->sum->window_count; w++)
        origin.offset += (uint64_t)element->positions[w] * (uint64_t)plan->sum->windows[w].stride;
    for (int w = 0; w < plan->sources[role].window_count; w++)
        origin.positions[w] = element->positions[plan->windows[w] - plan->sum->windows];
    return origin;
}

void hu_load_line(const hu_plan *plan, hu_role role, const hu_point *origin, const hu_span *span,
                  double *to)
{
    hu_run here = {.length = 1};
    const hu_span one_point = {{.extent = 1, .window = HU_NO_WINDOW}, 1, 1, &here};
    const hu_matrix line = hu_chunk_matrix(to, 1, span->count);
    plan->kernels->load(&plan->sources[role], origin, &one_point, span, &line);
}

/* Hands out aligned pieces of one allocation, or with no allocation only adds up their sizes. */
typedef struct arena {
    char *memory;
    int64_t used;
} arena;

static void *take(arena *from, int64_t count, size_t size)
{
    void *piece = from->memory ? from->memory + from->used : NULL;
    from->used += hu_round_up(count * (int64_t)size, HU_ALIGNMENT);
    return piece;
}

static double *take_doubles(arena *from, int64_t count)
{
    return take(from, hu_round_up(count, HU_ROW_MULTIPLE), sizeof(double));
}

/* Returns the bytes that a worker takes. All but the kept rows start as zeros. */
static int64_t lay_out(hu_worker *worker, char *memory, bool surveying)
{
    const hu_plan *plan = worker->plan;
    const int64_t rows = plan->block_rows;
    const int64_t columns = plan->block_columns;
    const int64_t line = hu_clamp(plan->sizes[HU_TERMS], 1, HU_LONGEST_SPAN);
    arena from = {memory, 0};

    worker->totals_pitch = pitch_for(columns);
    for (int measure = 0; measure < (surveying ? HU_MEASURES : 1); measure++)
        worker->measures[measure] = take_doubles(&from, rows * worker->totals_pitch);
    worker->row_weights = take_doubles(&from, rows);
    worker->column_weights = take_doubles(&from, worker->totals_pitch);
    worker->totals = worker->measures[HU_SUMS];
    worker->totals_size = from.used / (int64_t)sizeof(double);

    const int64_t terms_across = pitch_for(plan->chunk_terms);
    const int64_t chunk = plan->method == HU_ALONG ? hu_outputs_along(plan) * terms_across
                                                   : plan->chunk_terms * pitch_for(columns);
    const bool is_stencil = plan->access == HU_STENCIL;
    const int64_t first_chunk = plan->method == HU_PRODUCT ? rows * terms_across
                                : is_stencil               ? plan->stencil.patch_size + HU_MAX_LANES
                                                           : chunk;
    worker->factors[0] = take_doubles(&from, hu_max(first_chunk, line));
    worker->factors[1] = take_doubles(&from, is_stencil ? line : hu_max(chunk, line));

    worker->row_span.runs = take(&from, rows, sizeof(hu_run));
    worker->column_span.runs = take(&from, columns, sizeof(hu_run));
    worker->bias_span.runs = take(&from, columns, sizeof(hu_run));
    worker->output_span.runs = take(&from, columns, sizeof(hu_run));
    worker->term_span.runs = take(&from, line, sizeof(hu_run));
    worker->row_grains = take_doubles(&from, rows);
    worker->column_grains = take_doubles(&from, columns);
    worker->biases = take_doubles(&from, worker->totals_pitch);
    worker->divisors = take_doubles(&from, worker->totals_pitch);
    worker->results = take(&from, rows * worker->totals_pitch, sizeof *worker->results);
    worker->open_in_row = take(&from, rows, sizeof *worker->open_in_row);
    worker->tile = take_doubles(&from, hu_tile_memory(plan));
    if (memory)
        memset(memory, 0, (size_t)from.used);
    if (plan->keeps_rows && !surveying) {
        const int64_t chunks = hu_ceil_div(plan->sizes[HU_TERMS], plan->chunk_terms);
        worker->kept = (hu_kept_rows){.first_row = -1};
        worker->kept.values = take_doubles(&from, chunks * rows * terms_across);
        worker->kept.squares = take_doubles(&from, rows);
    }
    return from.used;
}

hu_status hu_crew_new(hu_context *ctx, const hu_plan *plan, int64_t tasks, bool surveying,
                      hu_crew *crew)
{
    const hu_worker blank = {.ctx = ctx, .plan = plan};
    hu_worker measured = blank;
    const int64_t bytes = lay_out(&measured, NULL, surveying);
    const int count = hu_worker_count(ctx, hu_min(tasks, SCRATCH_LIMIT / bytes));

    *crew = (hu_crew){.ctx = ctx};
    HU_TRY(hu_alloc(ctx, (size_t)count, sizeof *crew->workers, &crew->workers));
    /* In one piece, which may then be large enough for huge pages. */
    HU_TRY(hu_alloc(ctx, (size_t)count, (size_t)bytes, &crew->memory));
    for (; crew->count < count; crew->count++) {
        crew->workers[crew->count] = blank;
        lay_out(&crew->workers[crew->count], crew->memory + crew->count * bytes, surveying);
    }
    return HU_OK;
}

void hu_crew_add_counts(const hu_crew *crew, hu_tier_counts *counts)
{
    for (int i = 0; i < crew->count; i++)
        for (int tier = 0; tier < HU_TIERS; tier++)
            counts->elements[tier] += crew->workers[i].counts.elements[tier];
}

void hu_crew_free(hu_crew *crew)
{
    hu_free(crew->ctx, crew->memory);
    hu_free(crew->ctx, crew->workers);
}
