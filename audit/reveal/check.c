#include "audit/reveal/check.h"

#include "oracle/base/memory.h"
#include "oracle/replay.h"

enum { TERMS_PER_CALL = 1 << 20, FEWEST_PER_CALL = 64, MOST_PER_CALL = 1 << 14 };
enum { FEWEST_CALLS = 3, FEWEST_CHECKED = 256 };

static void fill(hu_box *box, hu_random *random)
{
    for (hu_role role = 0; role < HU_ROLES; role++) {
        if (!hu_box_has(box, role))
            continue;
        void *data = box->inputs[role]->data;
        const int64_t count = hu_shape_elements(&box->inputs[role]->shape);
        for (int64_t i = 0; i < count && !hu_cancel_requested(box->ctx); i++) {
            const double value = hu_random_term(random, box->format);
            if (box->dtype == HU_FLOAT32)
                ((float *)data)[i] = (float)value;
            else
                hu_store_real(data, box->dtype, i, value);
        }
    }
}

static int64_t choose(const hu_box *box, const hu_groups *groups, int64_t even, hu_random *random,
                      int64_t *outputs)
{
    int64_t count = 0;
    for (; count < even; count++) {
        const int64_t first = count * box->outputs / even;
        const int64_t end = (count + 1) * box->outputs / even;
        outputs[count] = first + (int64_t)hu_random_below(random, (uint64_t)(end - first));
    }
    if (even == box->outputs)
        return count;
    outputs[count - 1] = box->outputs - 1;
    for (int i = 0; groups && i < groups->count; i++) {
        outputs[count++] = groups->items[i].first;
        outputs[count++] = groups->items[i].last;
    }
    return count;
}

static hu_status compare(const hu_box *box, hu_replayer *replayer, hu_check *check)
{
    const hu_format *format = hu_dtype_format(box->result_dtype);
    for (int i = 0; i < check->count; i++) {
        double values[HU_REPLAY_WIDTH];
        HU_TRY(hu_replayer_run(replayer, &check->orders[i], values));
        for (int lane = 0; lane < replayer->count; lane++) {
            const int64_t output = replayer->outputs[lane];
            if (hu_round_to(format, HU_NEAREST_EVEN, values[lane]) == hu_box_result(box, output))
                check->matched[i]++;
            else if (i == 0)
                check->missed = output;
        }
    }
    check->checked += replayer->count;
    return HU_OK;
}

static hu_status check_call(hu_box *box, const int64_t *outputs, int64_t count,
                            hu_replayer *replayer, hu_check *check)
{
    HU_TRY(hu_box_call(box));
    for (int64_t i = 0; i < count; i += HU_REPLAY_WIDTH) {
        HU_TRY(hu_replayer_load(replayer, outputs + i, (int)hu_min(HU_REPLAY_WIDTH, count - i)));
        HU_TRY(compare(box, replayer, check));
    }
    return HU_OK;
}

hu_status hu_check_orders(hu_box *box, const hu_groups *groups, uint64_t seed, hu_check *check)
{
    const int64_t even =
        hu_min(box->outputs, hu_clamp(TERMS_PER_CALL / box->terms, FEWEST_PER_CALL, MOST_PER_CALL));
    int64_t *outputs;
    HU_TRY(hu_alloc(box->ctx, (size_t)even + 2 * (size_t)(groups ? groups->count : 0),
                    sizeof *outputs, &outputs));
    hu_random random = hu_random_stream(seed, HU_MOST_DRAWS + (uint64_t)box->calls);
    hu_replayer replayer = {box->ctx, &box->sum};
    hu_status status = HU_OK;
    /* Without groups, the order has passed already and only meets another shape. */
    const int fewest_calls = groups ? FEWEST_CALLS : 1;
    const int fewest_checked = groups ? FEWEST_CHECKED : FEWEST_CHECKED / 16;
    for (int calls = 0;
         status == HU_OK && (calls < fewest_calls || check->checked < fewest_checked); calls++) {
        hu_report_progress(box->ctx, "checking", 0);
        fill(box, &random);
        status =
            check_call(box, outputs, choose(box, groups, even, &random, outputs), &replayer, check);
    }
    hu_replayer_free(&replayer);
    hu_free(box->ctx, outputs);
    return status;
}
