#include "ops/index.h"

#include <ctype.h>
#include <inttypes.h>

#include "oracle/base/integers.h"
#include "oracle/base/parse.h"

static bool take_word(const char **cursor, const char *word)
{
    hu_skip_spaces(cursor);
    if (strncmp(*cursor, word, strlen(word)) != 0)
        return false;
    *cursor += strlen(word);
    return true;
}

/* Python's integers have no limit, and a slice clamps them, so ours saturate. */
static bool take_integer(const char **cursor, int64_t *value)
{
    hu_skip_spaces(cursor);
    if (hu_scan_integer(cursor, value))
        return true;
    const char *digits = *cursor + (**cursor == '-' || **cursor == '+');
    if (!isdigit((unsigned char)*digits))
        return false;
    *value = **cursor == '-' ? INT64_MIN : INT64_MAX;
    *cursor = digits + strspn(digits, "0123456789");
    return true;
}

static bool take_bound(const char **cursor, int64_t *value)
{
    return !take_word(cursor, "None") && take_integer(cursor, value);
}

static bool take_entry(const char **cursor, hu_index_entry *entry)
{
    *entry = (hu_index_entry){.kind = HU_ELLIPSIS, .step = 1};
    if (take_word(cursor, "...") || take_word(cursor, "Ellipsis"))
        return true;
    const bool is_none = take_word(cursor, "None") || take_word(cursor, "newaxis") ||
                         take_word(cursor, "np.newaxis") || take_word(cursor, "tf.newaxis");
    entry->has_begin = !is_none && take_integer(cursor, &entry->begin);
    if (!take_word(cursor, ":")) {
        entry->kind = is_none ? HU_NEW_AXIS : HU_SINGLE;
        return is_none || entry->has_begin;
    }
    entry->kind = HU_RANGE;
    entry->has_end = take_bound(cursor, &entry->end);
    if (take_word(cursor, ":"))
        take_bound(cursor, &entry->step);
    return true;
}

hu_status hu_index_parse(hu_context *ctx, const char *text, hu_index *index)
{
    const char *cursor = text;
    const bool bracketed = take_word(&cursor, "[");
    index->count = 0;
    for (hu_index_entry entry; take_entry(&cursor, &entry);) {
        if (index->count == HU_MAX_NUMBERS)
            return hu_fail(ctx, HU_INVALID, "'%s' has more than %d entries", text, HU_MAX_NUMBERS);
        index->entries[index->count++] = entry;
        if (!take_word(&cursor, ","))
            break;
    }
    const bool closed = !bracketed || take_word(&cursor, "]");
    hu_skip_spaces(&cursor);
    if (!closed || *cursor)
        return hu_fail(ctx, HU_INVALID,
                       "cannot read '%s' at character %td; write NumPy's basic indexing, as in "
                       "0:4:2,None,...,-1",
                       text, cursor - text + 1);
    bool is_list = bracketed && index->count > 0;
    for (int i = 0; i < index->count; i++)
        is_list &= index->entries[i].kind == HU_SINGLE;
    if (is_list)
        return hu_fail(ctx, HU_INVALID,
                       "'%s' could be a list of rows, which is not basic indexing; for one index "
                       "on each axis, leave the brackets out",
                       text);
    return HU_OK;
}

int64_t hu_index_range(const hu_index_entry *range, int64_t length, int64_t *first)
{
    const bool forward = range->step > 0;
    const int64_t low = forward ? 0 : -1;
    const int64_t high = forward ? length : length - 1;
    int64_t end = forward ? high : low;
    *first = forward ? low : high;
    if (range->has_begin)
        *first = hu_clamp(range->begin + (range->begin < 0 ? length : 0),
                          range->clamps_like_onnx ? 0 : low, high);
    if (range->has_end)
        end = hu_clamp(range->end + (range->end < 0 ? length : 0), low, high);
    const int64_t distance = forward ? end - *first : *first - end;
    return distance > 0 ? (int64_t)((uint64_t)(distance - 1) / hu_magnitude(range->step)) + 1 : 0;
}

/* A view in the making. */
typedef struct slicer {
    const hu_tensor *from;
    int axis; /* the next of `from` */
    int64_t offset;
    hu_tensor *view;
} slicer;

static void add_axis(slicer *cut, int64_t length, int64_t stride)
{
    cut->view->shape.dims[cut->view->shape.rank] = length;
    cut->view->strides[cut->view->shape.rank++] = stride;
}

static void keep_axes(slicer *cut, int count)
{
    for (; count > 0; count--, cut->axis++)
        add_axis(cut, cut->from->shape.dims[cut->axis], cut->from->strides[cut->axis]);
}

static hu_status cut_axis(hu_context *ctx, slicer *cut, const hu_index_entry *entry)
{
    const int axis = cut->axis++;
    const int64_t length = cut->from->shape.dims[axis];
    const int64_t stride = cut->from->strides[axis];
    if (entry->step == 0)
        return hu_fail(ctx, HU_INVALID, "the step on axis %d is 0", axis);
    if (entry->kind == HU_SINGLE) {
        if (entry->begin < -length || entry->begin >= length)
            return hu_fail(ctx, HU_INVALID,
                           "index %" PRId64 " is out of range for axis %d, of length %" PRId64,
                           entry->begin, axis, length);
        cut->offset += (entry->begin + (entry->begin < 0 ? length : 0)) * stride;
        return HU_OK;
    }
    int64_t first;
    const int64_t count = hu_index_range(entry, length, &first);
    cut->offset += first * stride;
    add_axis(cut, count, count > 1 ? entry->step * stride : 0);
    return HU_OK;
}

hu_status hu_index_apply(hu_context *ctx, const hu_index *index, const hu_tensor *tensor,
                         hu_tensor *view)
{
    int kinds[HU_ELLIPSIS + 1] = {0};
    for (int i = 0; i < index->count; i++)
        kinds[index->entries[i].kind]++;
    const int indexed = kinds[HU_RANGE] + kinds[HU_SINGLE];
    if (kinds[HU_ELLIPSIS] > 1)
        return hu_fail(ctx, HU_INVALID, "a slice can have only one ellipsis");
    if (indexed > tensor->shape.rank)
        return hu_fail(ctx, HU_INVALID, "the slice indexes %d axes, but x %s has %d", indexed,
                       hu_shape_text(&tensor->shape).text, tensor->shape.rank);
    if (tensor->shape.rank - kinds[HU_SINGLE] + kinds[HU_NEW_AXIS] > HU_MAX_RANK)
        return hu_fail(ctx, HU_LIMIT, "the result is over the limit of %d axes", HU_MAX_RANK);

    *view = (hu_tensor){.dtype = tensor->dtype, .data = tensor->data};
    slicer cut = {.from = tensor, .view = view};
    for (const hu_index_entry *entry = index->entries; entry < index->entries + index->count;
         entry++) {
        if (entry->kind == HU_ELLIPSIS)
            keep_axes(&cut, tensor->shape.rank - indexed);
        else if (entry->kind == HU_NEW_AXIS)
            add_axis(&cut, 1, 0);
        else
            HU_TRY(cut_axis(ctx, &cut, entry));
    }
    keep_axes(&cut, tensor->shape.rank - cut.axis);
    if (hu_shape_elements(&view->shape) > 0)
        view->data = (char *)tensor->data + cut.offset * (int64_t)hu_dtype_size(tensor->dtype);
    return HU_OK;
}
