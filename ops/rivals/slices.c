/* The rivals of a slice. Each is the identity of another view of the input. */
#include <inttypes.h>
#include <stdio.h>

#include "ops/index.h"
#include "ops/rivals/offers.h"
#include "ops/rivals/rivals.h"
#include "oracle/base/integers.h"

/* One entry of the index, and the axis that it cuts. */
typedef struct cut {
    hu_index_entry entry;
    int axis;
    int64_t length;
} cut;

/* Changes the entry, and says whether that matters. */
typedef bool misreading(cut *at);

static bool ignore_step(cut *at)
{
    if (at->entry.kind != HU_RANGE || hu_magnitude(at->entry.step) == 1)
        return false;
    at->entry.step = at->entry.step > 0 ? 1 : -1;
    return true;
}

static void take_run(hu_index_entry *entry, int64_t first, int64_t count, int64_t step)
{
    const int64_t end = first + (count - 1) * step + (step > 0 ? 1 : -1);
    *entry = count == 0 ? (hu_index_entry){HU_RANGE, true, true, .step = 1}
                        : (hu_index_entry){HU_RANGE, true, end >= 0, false, first, end, step};
}

static bool ignore_step_but_count(cut *at)
{
    int64_t first;
    if (at->entry.kind != HU_RANGE || hu_magnitude(at->entry.step) == 1)
        return false;
    const int64_t count = hu_index_range(&at->entry, at->length, &first);
    take_run(&at->entry, first, count, at->entry.step > 0 ? 1 : -1);
    return count > 1;
}

static bool is_backward(const cut *at)
{
    return at->entry.kind == HU_RANGE && at->entry.step < 0;
}

static bool reverse_forward_range(cut *at)
{
    if (!is_backward(at) || at->entry.step == INT64_MIN)
        return false;
    const int64_t step = at->entry.step;
    int64_t first;
    at->entry.step = 1;
    const int64_t count = hu_index_range(&at->entry, at->length, &first);
    take_run(&at->entry, first + count - 1, hu_ceil_div(count, -step), step);
    return count > 0;
}

static bool clamp_otherwise(cut *at)
{
    at->entry.clamps_like_onnx = !at->entry.clamps_like_onnx;
    return is_backward(at) && at->entry.has_begin && at->entry.begin < -at->length;
}

static bool clamp_like_onnx_runtime(cut *at)
{
    const bool is_largest =
        at->entry.has_end && (at->entry.end == INT64_MAX || at->entry.end == INT32_MAX);
    const bool start_differs = !at->entry.clamps_like_onnx && clamp_otherwise(at);
    at->entry.has_end &= !is_largest;
    return is_backward(at) && (is_largest || start_differs);
}

static bool clamp_end_to_zero(cut *at)
{
    const bool is_open = !at->entry.has_end || at->entry.end < -at->length;
    at->entry.has_end = true;
    at->entry.end = 0;
    return is_backward(at) && is_open && at->length > 0;
}

static bool read_single_as_range(cut *at)
{
    const bool is_single = at->entry.kind == HU_SINGLE;
    at->entry.kind = HU_RANGE;
    return is_single && at->entry.has_end;
}

static bool keep_single_axis(cut *at)
{
    if (at->entry.kind != HU_SINGLE)
        return false;
    take_run(&at->entry, at->entry.begin + (at->entry.begin < 0 ? at->length : 0), 1, 1);
    return true;
}

/* "nothing", "index 3", "indices 0, 2", or "indices 0, 2, ..., 8". */
static hu_list_text taken_text(const cut *at)
{
    hu_list_text text = {"nothing"};
    int64_t first = at->entry.begin + (at->entry.begin < 0 ? at->length : 0);
    const int64_t step = at->entry.step;
    const int64_t count =
        at->entry.kind == HU_SINGLE ? 1 : hu_index_range(&at->entry, at->length, &first);
    size_t length = 0;
    for (int64_t i = 0; i<count; i = count> 5 && i == 1 ? count - 1 : i + 1)
        length += (size_t)snprintf(text.text + length, sizeof text.text - length, "%s%" PRId64,
                                   i == 0               ? count == 1 ? "index " : "indices "
                                   : count > 5 && i > 1 ? ", ..., "
                                                        : ", ",
                                   first + i * step);
    return text;
}

static const struct {
    misreading *change;
    hu_cause_id cause;
    const char *why;
    const char *who;
} rivals[] = {
    {ignore_step, HU_CAUSE_SLICE_STEP_IGNORED, "the step was ignored"},
    {ignore_step_but_count, HU_CAUSE_SLICE_STEP_IGNORED, "the step set only the length"},
    {reverse_forward_range, HU_CAUSE_SLICE_REVERSED, "the range was cut forwards and then reversed",
     "A negative step goes from the start down to the end in NumPy, TensorFlow and ONNX alike"},
    {clamp_otherwise, HU_CAUSE_SLICE_CLAMP, "a start before the axis was clamped the other way",
     "Going backwards, ONNX and ONNX Runtime clamp it to 0, and NumPy and TensorFlow to -1"},
    {clamp_like_onnx_runtime, HU_CAUSE_SLICE_CLAMP,
     "the bounds were clamped as in ONNX Runtime 1.24",
     "With a negative step it takes the largest end for no end, unlike NumPy and ONNX's text"},
    {clamp_end_to_zero, HU_CAUSE_SLICE_CLAMP, "an end before the axis was clamped to 0, not to -1"},
    {read_single_as_range, HU_CAUSE_SLICE_SHRINK, "a shrunk axis was cut from begin to end",
     "TensorFlow's shrink_axis_mask takes the index begin, ignores end and drops the axis"},
    {keep_single_axis, HU_CAUSE_KEEPDIMS},
};

/* Changes every entry that can be, and gives the first of those as it was and as it is. */
static bool misread(misreading *change, const hu_shape *shape, hu_index *index, cut *ours,
                    cut *theirs)
{
    int indexed = 0;
    for (int i = 0; i < index->count; i++)
        indexed += index->entries[i].kind <= HU_SINGLE;
    bool any = false;
    for (int i = 0, axis = 0; i < index->count; i++) {
        hu_index_entry *entry = &index->entries[i];
        if (entry->kind > HU_SINGLE) {
            axis += entry->kind == HU_ELLIPSIS ? shape->rank - indexed : 0;
            continue;
        }
        const cut before = {*entry, axis, shape->dims[axis]};
        cut after = before;
        axis++;
        if (!change(&after))
            continue;
        *entry = after.entry;
        if (!any) {
            *ours = before;
            *theirs = after;
        }
        any = true;
    }
    return any;
}

void hu_slice_rivals(hu_offers *offers)
{
    const hu_call *call = &offers->meaning->call;
    const hu_tensor *x = call->inputs[0];
    hu_index given;
    if ((call->op->onnx ? hu_index_of_slice : hu_index_of_strided_slice)(offers->ctx, call,
                                                                         &given) != HU_OK)
        return;
    for (size_t i = 0; i < HU_COUNT(rivals); i++) {
        hu_index index = given;
        cut ours;
        cut theirs;
        hu_tensor view;
        if (!hu_draft(offers, rivals[i].cause, HU_ALONE) ||
            !misread(rivals[i].change, &x->shape, &index, &ours, &theirs) ||
            hu_index_apply(offers->ctx, &index, x, &view) != HU_OK)
            continue;
        offers->draft.node = (hu_node){hu_op_named("identity"), .opset = offers->base->node.opset};
        hu_draft_view(offers, 0, &view);
        if (rivals[i].cause == HU_CAUSE_KEEPDIMS)
            hu_offer(offers, NULL, "axis %d was kept, though a single index drops it", ours.axis);
        else
            hu_offer(offers, rivals[i].who, "%s, so axis %d gave %s, not %s", rivals[i].why,
                     ours.axis, taken_text(&theirs).text, taken_text(&ours).text);
    }
}
