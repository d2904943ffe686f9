#include "oracle/fast/direct.h"

#include <math.h>

#include "oracle/base/integers.h"

static hu_tallies tallies_at(hu_worker *worker, hu_pass pass, int64_t column)
{
    if (pass == HU_PASS_SUMS)
        return (hu_tallies){worker->measures[HU_SUMS] + column, worker->column_weights + column,
                            .floor = &worker->floor};
    return (hu_tallies){worker->measures[HU_SUMS] + column,
                        worker->measures[HU_MAGNITUDES] + column,
                        worker->measures[HU_NONZEROS] + column};
}

static void add_outputs_along(hu_worker *worker, hu_along outputs, int64_t first, int64_t end)
{
    const hu_plan *plan = worker->plan;
    const hu_loose_float *start = outputs.floats;
    for (; first < end && !hu_cancel_requested(worker->ctx); first += plan->chunk_terms) {
        outputs.floats = start + first;
        outputs.terms = hu_min(plan->chunk_terms, end - first);
        plan->kernels->tally_along(&outputs);
    }
}

/* The outputs that go together lie far apart, so that each stream runs on into the next output. */
static void add_run_along(hu_worker *worker, hu_pass pass, const hu_loose_float *start,
                          int64_t column, int64_t length, int64_t first, int64_t end)
{
    const int64_t pitch = (int64_t)worker->column_span.inner.stride;
    const int64_t apart = length / HU_STREAMS;
    for (int64_t j = 0; j < length; j++)
        if (j < apart || j >= HU_STREAMS * apart)
            add_outputs_along(worker,
                              (hu_along){.floats = start + j * pitch,
                                         .output_pitch = pitch,
                                         .outputs_apart = j < apart ? apart : 0,
                                         .into = tallies_at(worker, pass, column + j)},
                              first, end);
}

static void add_run_across(hu_worker *worker, hu_across run, int64_t first, int64_t end)
{
    const hu_plan *plan = worker->plan;
    int64_t offsets[HU_TERMS_IN_PLACE];
    run.offsets = offsets;
    for (; first < end && !hu_cancel_requested(worker->ctx); first += plan->chunk_terms) {
        run.terms = hu_min(plan->chunk_terms, end - first);
        for (int64_t k = 0; k < run.terms; k++)
            offsets[k] = (int64_t)hu_walk_offset(&plan->walks[HU_ROLE_A][HU_TERMS], first + k);
        plan->kernels->tally_across(&run);
    }
}

static void add_in_place(hu_worker *worker, const hu_block *block, hu_pass pass, int64_t first,
                         int64_t end)
{
    const hu_plan *plan = worker->plan;
    hu_span *span = &worker->column_span;
    hu_span_set(span, &plan->walks[HU_ROLE_A][HU_COLUMNS], block->first_column, block->columns);
    worker->floor = INFINITY;
    int64_t column = 0;
    for (const hu_run *run = span->runs; run < span->runs + span->run_count; run++) {
        const hu_loose_float *start =
            (const hu_loose_float *)plan->sum->operands[HU_ROLE_A].data +
            (int64_t)(block->origins[HU_ROLE_A].offset + run->start.offset);
        if (plan->method == HU_ACROSS)
            add_run_across(worker,
                           (hu_across){.floats = start,
                                       .length = run->length,
                                       .into = tallies_at(worker, pass, column)},
                           first, end);
        else
            add_run_along(worker, pass, start, column, run->length, first, end);
        column += run->length;
    }
}

/* The lines that a block's windows cover. Its outputs are whole lines, or a part of the only one.
 */
static hu_matrix patch_of(const hu_worker *worker, const hu_block *block)
{
    const hu_stencil *stencil = &worker->plan->stencil;
    const int64_t length = hu_min(block->columns, stencil->axes[1].outputs);
    return (hu_matrix){worker->factors[0],
                       hu_stencil_reach(&stencil->axes[0], block->columns / length),
                       stencil->phases * stencil->phase_length, stencil->pitch};
}

static void stage_patch(hu_worker *worker, const hu_block *block, const hu_matrix *patch)
{
    const hu_plan *plan = worker->plan;
    const hu_stencil_axis *down = &plan->stencil.axes[0];
    const hu_stencil_axis *across = &plan->stencil.axes[1];
    const int64_t top = block->first_column / across->outputs * down->step;
    const int64_t left = block->first_column % across->outputs * across->step;
    const hu_point origin = {block->origins[HU_ROLE_A].offset + (uint64_t)top * down->stride +
                                 (uint64_t)left * across->stride,
                             {top - down->pad, left - across->pad}};
    hu_run all_lines = {.length = patch->rows};
    const hu_span lines = {{patch->rows, down->stride, 0, 1}, patch->rows, 1, &all_lines};
    hu_run runs[HU_MOST_PHASES];
    for (int64_t phase = 0; phase < plan->stencil.phases; phase++)
        runs[phase] =
            (hu_run){{(uint64_t)phase * across->stride, {0, phase}}, plan->stencil.phase_length};
    const hu_span phases = {
        {plan->stencil.phase_length, (uint64_t)across->step * across->stride, 1, across->step},
        patch->columns,
        plan->stencil.phases,
        runs};
    const hu_source source = {plan->sum->operands[HU_ROLE_A], 2, {down->length, across->length}};
    plan->kernels->load(&source, &origin, &lines, &phases, patch);
}

static void add_from_patch(hu_worker *worker, const hu_block *block, hu_pass pass)
{
    const hu_plan *plan = worker->plan;
    const hu_stencil *stencil = &plan->stencil;
    const hu_matrix patch = patch_of(worker, block);
    stage_patch(worker, block, &patch);
    const hu_operand *b = &plan->sum->operands[HU_ROLE_B];
    for (int64_t k = 0; k < plan->sizes[HU_TERMS]; k++)
        worker->factors[1][k] =
            b->data
                ? hu_load_real(b->data, b->dtype,
                               (int64_t)block->origins[HU_ROLE_B].offset + stencil->b_offsets[k])
                : 1;
    const int64_t length = hu_min(block->columns, stencil->axes[1].outputs);
    plan->kernels->slide(&(hu_slide){.patch = patch.values,
                                     .factors = worker->factors[1],
                                     .offsets = stencil->offsets,
                                     .terms = plan->sizes[HU_TERMS],
                                     .runs = block->columns / length,
                                     .length = length,
                                     .run_pitch = stencil->axes[0].step * patch.pitch,
                                     .into = tallies_at(worker, pass, 0)});
}

void hu_add_directly(hu_worker *worker, const hu_block *block, hu_pass pass, int64_t first,
                     int64_t end)
{
    if (worker->plan->access == HU_IN_PLACE)
        add_in_place(worker, block, pass, first, end);
    else
        add_from_patch(worker, block, pass);
}

static double grain_of_all(const hu_kernels *kernels, double *values, int64_t count)
{
    double grain = INFINITY;
    kernels->fold_rows(HU_FOLD_GRAINS, &(hu_matrix){values, 1, count}, &grain);
    return grain;
}

/* Claim: as the header says.
 * Proof: docs/proofs.md, "Tier 2". Test: a_block_has_the_grain_of_its_finest_term. */
double hu_direct_grain(const hu_worker *worker, const hu_block *block)
{
    const hu_plan *plan = worker->plan;
    if (plan->access == HU_IN_PLACE)
        return worker->floor * 0x1p-24;
    const hu_matrix patch = patch_of(worker, block);
    return grain_of_all(plan->kernels, patch.values, patch.rows * patch.pitch) *
           grain_of_all(plan->kernels, worker->factors[1], plan->sizes[HU_TERMS]);
}
