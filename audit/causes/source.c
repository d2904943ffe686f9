#include "audit/causes/source.h"

#include <inttypes.h>
#include <math.h>

#include "audit/causes/inferred.h"
#include "audit/causes/places.h"
#include "oracle/base/integers.h"
#include "oracle/base/random.h"
#include "oracle/strided.h"

enum { MOST_INPUTS_TRIED = 3, SAMPLED = 32, SURVEYED = 1024 };

bool hu_match_convinces(const hu_origin *origin, int64_t elements, double cost)
{
    return origin->is_distinctive ||
           fmin((double)elements * origin->evidence_each, origin->evidence_limit) - cost >=
               log(1000);
}

HU_SPECIALISED int64_t next_match(size_t size, const void *data, int64_t from, int64_t end,
                                  uint64_t bits)
{
    enum { BLOCK = 64 };
    for (; from + BLOCK <= end; from += BLOCK) {
        uint32_t hits = 0;
        for (int64_t i = from; i < from + BLOCK; i++)
            hits += (uint32_t)hu_load_bits(data, size, i) == (uint32_t)bits;
        if (hits > 0)
            break;
    }
    while (from < end && hu_load_bits(data, size, from) != bits)
        from++;
    return from;
}

int hu_find_in_input(const hu_origin *origin, uint64_t bits, int most, int64_t *positions)
{
    const hu_tensor *input = origin->input;
    const int64_t end = hu_min(hu_shape_elements(&input->shape), origin->budget);
    int count = 0;
    for (int64_t at = 0; count < most; at++) {
        at = HU_WITH_SIZE(hu_dtype_size(input->dtype), next_match, input->data, at, end, bits);
        if (at >= end)
            break;
        positions[count++] = at;
    }
    return count;
}

/* One element from each of `most` equal stretches, or all. */
static int draw(const hu_tensor *tensor, int most, uint64_t *bits)
{
    const int64_t elements = hu_shape_elements(&tensor->shape);
    const int count = (int)hu_min(most, elements);
    hu_random random = {0};
    for (int i = 0; i < count; i++) {
        const int64_t first = elements * i / count;
        const int64_t share = elements * (i + 1) / count - first;
        bits[i] = hu_bits_at(tensor, first + (int64_t)hu_random_below(&random, (uint64_t)share));
    }
    return count;
}

static int count_equal(const uint64_t *values, int count, uint64_t bits)
{
    int equal = 0;
    for (int i = 0; i < count; i++)
        equal += values[i] == bits;
    return equal;
}

/* A value matches by chance as often as it occurs, in the input or in what was taken. Memory that
 * was never written is zeros, which therefore tell nothing by themselves. */
static void weigh_values(hu_origin *origin)
{
    uint64_t input[SURVEYED];
    uint64_t taken[SAMPLED];
    const int inputs = draw(origin->input, SURVEYED, input);
    const int count = draw(origin->taken, SAMPLED, taken);
    int unique = 0;
    origin->evidence_each = 0;
    for (int i = 0; i < count; i++) {
        const int equal = count_equal(input, inputs, taken[i]);
        const double in_input = fmax(equal, 0.5) / inputs;
        const double in_taken = (count_equal(taken, count, taken[i]) - 1) / fmax(count - 1, 1);
        origin->evidence_each -= log(fmax(in_input, in_taken)) / count;
        unique += equal <= 1;
    }
    const bool is_blank = count_equal(taken, count, 0) == count;
    origin->evidence_each = is_blank ? 0 : origin->evidence_each;
    origin->is_distinctive = !is_blank && unique == count && origin->input->dtype != HU_BOOL;
}

/* The elements that are right would be so under any fault that spares them, so only which ones
 * fail, and how, is evidence. */
static double evidence_limit(const hu_origin *origin, const hu_result *result)
{
    if (!hu_result_was_compared(result))
        return INFINITY;
    return hu_log_choose(result->comparison.elements, result->outside_bound) +
           (double)result->outside_bound * fmax(origin->evidence_each - log(2), 0);
}

/* Whether the right result is a view, and which. */
static hu_status find_right_lattice(const hu_suspect *suspect, hu_tensor *input, hu_lattice *right,
                                    bool *exists)
{
    const hu_meaning *meaning = suspect->evaluated->meaning;
    *exists = !meaning->routine && !meaning->holder && meaning->call.input_count <= HU_MAX_INPUTS &&
              hu_shape_elements(&meaning->shape) > 0;
    if (!*exists)
        return HU_OK;
    hu_tensor *inputs[HU_MAX_INPUTS] = {input};
    for (int i = 1; i < HU_MAX_INPUTS; i++)
        inputs[i] = meaning->call.inputs[i];
    hu_meaning dense;
    HU_TRY(hu_node_infer(suspect->ctx, suspect->evaluated->node, inputs, meaning->call.output,
                         &dense));
    *exists = !dense.routine;
    if (!*exists)
        return HU_OK;
    *right = (hu_lattice){dense.shape, ((char *)dense.view.data - (char *)input->data) /
                                           (int64_t)hu_dtype_size(input->dtype)};
    memcpy(right->strides, dense.view.strides, sizeof right->strides);
    return HU_OK;
}

/* Writes nothing if nothing fits. */
static hu_status render_fit(const hu_origin *origin, hu_text *text, bool *is_unsure)
{
    hu_lattice lattices[HU_MOST_LATTICES];
    const int count = hu_fit_lattices(origin, lattices);
    /* A list shows better which index is repeated. */
    bool repeats = false;
    for (int axis = 0; count == 1 && axis < lattices->shape.rank; axis++)
        repeats |= lattices->strides[axis] == 0 && lattices->shape.dims[axis] > 1;
    if (count == 0 || (repeats && origin->is_distinctive))
        HU_TRY(hu_fit_index_lists(origin, text));
    *is_unsure = text->length > 0 ? !origin->is_distinctive : count > 1;
    if (text->length > 0) {
        hu_text_printf(text, "%s", *is_unsure ? " (or others with the same values)" : "");
        return HU_OK;
    }
    for (int i = 0; i < count; i++) {
        hu_text_printf(text, "%s", i > 0 ? " or " : "");
        hu_render_lattice(origin, &lattices[i], text);
    }
    if (count > 1)
        hu_text_printf(text, "%s (the data cannot tell them apart)",
                       count == HU_MOST_LATTICES ? ", perhaps among others" : "");
    return HU_OK;
}

static hu_status render_right(const hu_suspect *suspect, const hu_origin *wrong, hu_text *text)
{
    const hu_tensor *reference = suspect->evaluated->reference;
    hu_text right = {.ctx = suspect->ctx};
    hu_status status = HU_OK;
    if (hu_shape_elements(&reference->shape) == 0) {
        hu_text_printf(text, ", where it should take nothing");
    } else if (wrong->right) {
        hu_render_lattice(wrong, wrong->right, &right);
    } else {
        hu_origin origin = *wrong;
        origin.taken = reference;
        origin.evidence_limit = INFINITY;
        weigh_values(&origin);
        bool is_unsure;
        status = render_fit(&origin, &right, &is_unsure);
    }
    if (right.length > 0)
        hu_text_printf(text, ", where it should take %s", right.data);
    status = status != HU_OK ? status : right.status;
    hu_text_free(&right);
    return status;
}

/* How many elements at the start are what the right move gives on elements of `size` bytes. Where
 * that would read beyond the input, or write beyond the output, it stops. */
static int64_t match_size(const hu_origin *origin, size_t size, bool *contradicts)
{
    const hu_lattice *right = origin->right;
    hu_tensor view = {.shape = right->shape};
    memcpy(view.strides, right->strides, sizeof view.strides);
    const int64_t readable = (int64_t)(hu_tensor_bytes(origin->input) / size);
    const int64_t count =
        hu_min(hu_shape_elements(&right->shape), (int64_t)(hu_tensor_bytes(origin->taken) / size));
    int64_t i = 0;
    *contradicts = false;
    for (; i < count && !*contradicts; i++) {
        const int64_t from = right->offset + hu_offset_of(&view, i);
        if (from >= readable)
            break;
        *contradicts = hu_load_bits(origin->taken->data, size, i) !=
                       hu_load_bits(origin->input->data, size, from);
    }
    return i * (int64_t)size / (int64_t)hu_dtype_size(origin->input->dtype);
}

static double render_wrong_size(const hu_origin *origin, const hu_result *result, hu_text *text)
{
    const size_t own = hu_dtype_size(origin->input->dtype);
    const int64_t elements = result->comparison.elements;
    for (size_t size = 1; size <= 8; size *= 2) {
        bool contradicts = true;
        const int64_t matched = size == own ? 0 : match_size(origin, size, &contradicts);
        int64_t explained = 0;
        for (int64_t i = 0; i < matched && !contradicts; i++)
            explained += result->failing[i];
        hu_origin part = *origin;
        part.evidence_limit = hu_log_choose(matched, explained) +
                              (double)explained * fmax(origin->evidence_each - log(2), 0);
        part.is_distinctive &= matched >= 4;
        if (explained == 0 || !hu_match_convinces(&part, matched, log(8)))
            continue;
        hu_text_printf(text, "it took ");
        hu_render_lattice(origin, origin->right, text);
        hu_text_printf(text, " as if the elements had %zu byte%s, not %zu", size,
                       size > 1 ? "s" : "", own);
        if (matched == elements)
            return 1;
        hu_text_printf(text, ". That accounts for only the first %" PRId64 " elements", matched);
        return fmin((double)explained / (double)result->outside_bound, HU_NOT_ALL);
    }
    return 0;
}

/* Repeats show that a result is a view, though its few values leave open which. */
static void render_repeats(const hu_origin *origin, hu_text *text)
{
    hu_origin repeating = *origin;
    repeating.counts_repeats = true;
    hu_lattice lattices[HU_MOST_LATTICES];
    if (origin->is_distinctive || hu_fit_lattices(&repeating, lattices) == 0)
        return;
    hu_text_printf(text, "it took ");
    hu_render_lattice(origin, lattices, text);
    hu_text_printf(text, " (though so few values may match by chance)");
}

static hu_status render_source(const hu_suspect *suspect, hu_origin *origin, hu_text *text,
                               double *explains, bool *is_unsure)
{
    const hu_result *result = suspect->result;
    *explains = 1;
    if (hu_shape_elements(&origin->taken->shape) == 0) {
        hu_text_printf(text, "it took an empty range of %s", origin->name);
        HU_TRY(render_right(suspect, origin, text));
        if (origin->right && origin->right->shape.rank < origin->taken->shape.rank)
            hu_text_printf(text, ": a single index, which drops its axis");
        return HU_OK;
    }
    weigh_values(origin);
    origin->evidence_limit = evidence_limit(origin, result);
    hu_text fit = {.ctx = suspect->ctx};
    hu_status status = render_fit(origin, &fit, is_unsure);
    if (fit.length > 0) {
        hu_text_printf(text, "it took %s", fit.data);
        status = status != HU_OK ? status : render_right(suspect, origin, text);
    } else if (origin->right && hu_result_was_compared(result)) {
        *explains = render_wrong_size(origin, result, text);
        if (text->length == 0) {
            render_repeats(origin, text);
            *explains = 1;
            *is_unsure = true;
        }
        if (text->length > 0 && *is_unsure)
            status = status != HU_OK ? status : render_right(suspect, origin, text);
    }
    status = status != HU_OK ? status : fit.status;
    hu_text_free(&fit);
    return status;
}

static hu_status try_input(const hu_suspect *suspect, int number, hu_tensor *input, bool *fits)
{
    const hu_list_text name = hu_op_input_name(suspect->evaluated->meaning->call.op, number);
    hu_origin origin = {suspect->ctx, name.text, input, suspect->got,
                        .budget = (1 << 20) + 4 * hu_shape_elements(&suspect->got->shape)};
    hu_lattice right;
    bool is_view = false;
    if (number == 0)
        HU_TRY(find_right_lattice(suspect, input, &right, &is_view));
    origin.right = is_view ? &right : NULL;
    hu_text text = {.ctx = suspect->ctx};
    double explains;
    bool is_unsure = false;
    hu_status status = render_source(suspect, &origin, &text, &explains, &is_unsure);
    status = status != HU_OK ? status : text.status;
    *fits = text.length > 0;
    if (status == HU_OK && *fits)
        return hu_name_inferred(suspect, HU_CAUSE_SOURCE, explains, is_unsure, &text);
    hu_text_free(&text);
    return status;
}

static bool is_only_reshaped(const hu_suspect *suspect)
{
    const hu_tensor *reference = suspect->evaluated->reference;
    const size_t bytes = hu_tensor_bytes(reference);
    return bytes > 0 && bytes == hu_tensor_bytes(suspect->got) &&
           memcmp(reference->data, suspect->got->data, bytes) == 0;
}

hu_status hu_infer_source(const hu_suspect *suspect)
{
    const hu_call *call = &suspect->evaluated->meaning->call;
    if (is_only_reshaped(suspect)) {
        if (suspect->result->cause_count == 0)
            hu_result_add_cause(
                suspect->result, HU_CAUSE_SOURCE, 1,
                "it has the right elements in the right order, and only their shape "
                "is wrong");
        return HU_OK;
    }
    if (call->op->reads_only_shapes || (hu_shape_elements(&suspect->got->shape) == 0 &&
                                        hu_shape_elements(&suspect->result->shape) == 0))
        return HU_OK;
    bool fits = false;
    for (int i = 0; i < hu_min(call->input_count, MOST_INPUTS_TRIED) && !fits; i++) {
        hu_tensor *input = call->inputs[i];
        if (!input || input->dtype != suspect->got->dtype || call->op->decisive_inputs >> i & 1 ||
            hu_shape_elements(&input->shape) == 0)
            continue;
        hu_tensor *dense = hu_tensor_is_dense(input) ? hu_tensor_retain(input) : NULL;
        if (!dense)
            HU_TRY(hu_tensor_copy(suspect->ctx, input, &dense));
        const hu_status status = try_input(suspect, i, dense, &fits);
        hu_tensor_free(dense);
        HU_TRY(status);
    }
    return HU_OK;
}
