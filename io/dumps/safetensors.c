#include "io/dumps/safetensors.h"

#include <inttypes.h>
#include <stdlib.h>

#include "io/dumps/dump.h"
#include "io/dumps/json.h"
#include "io/elements.h"
#include "io/npz.h"
#include "oracle/base/memory.h"

#define METADATA "__metadata__"

enum { LENGTH_SIZE = 8, LONGEST_HEADER = 100000000, WIDEST_ELEMENT = 8 };

static const char *const codes[HU_DTYPE_COUNT] = {
    [HU_FLOAT32] = "F32", [HU_FLOAT64] = "F64", [HU_FLOAT16] = "F16", [HU_BFLOAT16] = "BF16",
    [HU_INT8] = "I8",     [HU_INT16] = "I16",   [HU_INT32] = "I32",   [HU_INT64] = "I64",
    [HU_UINT8] = "U8",    [HU_UINT16] = "U16",  [HU_UINT32] = "U32",  [HU_UINT64] = "U64",
    [HU_BOOL] = "BOOL",
};

/* A tensor's bytes, counted from the end of the header. */
typedef struct span {
    json_int_t begin;
    json_int_t end;
} span;

static uint64_t header_length(const unsigned char *bytes)
{
    uint64_t length = 0;
    for (int i = 0; i < LENGTH_SIZE; i++)
        length |= (uint64_t)bytes[i] << (8 * i);
    return length;
}

bool hu_is_safetensors(const hu_input_file *file)
{
    const unsigned char *header = file->head + LENGTH_SIZE;
    return file->head_size >= LENGTH_SIZE + 2 && header_length(file->head) <= LONGEST_HEADER &&
           header[0] == '{' && header[1] && strchr("\"} \t\r\n", header[1]);
}

static hu_status parse_entry(hu_context *ctx, json_t *entry, hu_packing *packing, span *place)
{
    const char *code = json_string_value(json_object_get(entry, "dtype"));
    const json_t *lengths = json_object_get(entry, "shape");
    const json_t *offsets = json_object_get(entry, "data_offsets");
    const json_t *begin = json_array_get(offsets, 0);
    const json_t *end = json_array_get(offsets, 1);
    place->begin = json_integer_value(begin);
    place->end = json_integer_value(end);
    if (!code || !json_is_array(lengths) || json_array_size(offsets) != 2 ||
        !json_is_integer(begin) || !json_is_integer(end))
        return hu_fail(ctx, HU_INVALID, "lacks a dtype, a shape or two data_offsets");
    if (json_array_size(lengths) > HU_MAX_RANK)
        return hu_fail(ctx, HU_LIMIT, "is over the limit of %d axes", HU_MAX_RANK);
    *packing = (hu_packing){.shape.rank = (int)json_array_size(lengths)};
    for (int axis = 0; axis < packing->shape.rank; axis++) {
        const json_t *length = json_array_get(lengths, (size_t)axis);
        if (!json_is_integer(length))
            return hu_fail(ctx, HU_INVALID, "its shape is not a list of lengths");
        packing->shape.dims[axis] = json_integer_value(length);
    }
    for (int i = 0; i < HU_DTYPE_COUNT; i++)
        if (strcmp(code, codes[i]) == 0) {
            packing->dtype = (hu_dtype)i;
            return hu_shape_check(ctx, &packing->shape);
        }
    return hu_fail(ctx, HU_INVALID,
                   "has the type %.40s; floats of 16 to 64 bits, integers and bools are read",
                   code);
}

static hu_status read_entry(hu_context *ctx, hu_tensor *bytes, int64_t start, json_t *entry,
                            span *place, hu_tensor **tensor)
{
    hu_packing packing;
    HU_TRY(parse_entry(ctx, entry, &packing, place));
    const int64_t needed =
        hu_shape_elements(&packing.shape) * (int64_t)hu_dtype_size(packing.dtype);
    if (place->begin < 0 || place->end < place->begin || place->end - place->begin != needed)
        return hu_fail(ctx, HU_INVALID,
                       "%s %s needs %" PRId64 " bytes, but its data_offsets are %lld and %lld",
                       hu_dtype_name(packing.dtype), hu_shape_text(&packing.shape).text, needed,
                       place->begin, place->end);
    if (place->end > bytes->shape.dims[0] - start)
        return hu_fail(ctx, HU_INVALID, "is truncated: its data ends past the end of the file");
    return hu_view_elements(ctx, bytes, (size_t)(start + place->begin), &packing, tensor);
}

static int compare_spans(const void *a, const void *b)
{
    const span *x = a;
    const span *y = b;
    return x->begin != y->begin ? (x->begin > y->begin) - (x->begin < y->begin)
                                : (x->end > y->end) - (x->end < y->end);
}

/* The format allows neither overlaps nor gaps, so either is a sign of damage. */
static hu_status check_coverage(hu_context *ctx, span *places, size_t count, int64_t size)
{
    qsort(places, count, sizeof *places, compare_spans);
    int64_t covered = 0;
    for (size_t i = 0; i <= count; i++) {
        const int64_t next = i < count ? places[i].begin : size;
        if (next != covered)
            return hu_fail(ctx, HU_INVALID, "is damaged: byte %" PRId64 " of the data is in %s",
                           next < covered ? next : covered,
                           next < covered ? "two tensors" : "no tensor");
        covered = i < count ? places[i].end : size;
    }
    return HU_OK;
}

static hu_status read_entries(hu_context *ctx, hu_tensor *bytes, int64_t start, json_t *header,
                              span *places, hu_tensor_list *list)
{
    const char *name;
    json_t *entry;
    json_object_foreach(header, name, entry)
    {
        if (strcmp(name, METADATA) == 0)
            continue;
        hu_tensor *tensor;
        const hu_status status =
            read_entry(ctx, bytes, start, entry, &places[list->count], &tensor);
        if (status != HU_OK)
            return hu_fail_within(ctx, status, "tensor '%s'", name);
        HU_TRY(hu_tensor_list_give(ctx, list, name, tensor));
    }
    if (list->count == 0)
        return hu_fail(ctx, HU_INVALID, "holds no tensors");
    return check_coverage(ctx, places, list->count, bytes->shape.dims[0] - start);
}

hu_status hu_read_safetensors(hu_context *ctx, hu_tensor *bytes, hu_tensor_list *list)
{
    const int64_t size = bytes->shape.dims[0];
    if (size < LENGTH_SIZE || header_length(bytes->data) > (uint64_t)(size - LENGTH_SIZE))
        return hu_fail(ctx, HU_INVALID, "is truncated: it ends inside the safetensors header");
    const size_t length = header_length(bytes->data);
    json_t *header;
    hu_status status = hu_json_load(ctx, (const char *)bytes->data + LENGTH_SIZE, length, &header);
    if (status != HU_OK)
        return hu_fail_within(ctx, status, "the safetensors header");
    span *places;
    status = hu_alloc(ctx, json_object_size(header), sizeof *places, &places);
    if (status == HU_OK)
        status = read_entries(ctx, bytes, (int64_t)(LENGTH_SIZE + length), header, places, list);
    hu_free(ctx, places);
    json_decref(header);
    return status;
}

/* Wider elements come first in the data, so that every tensor is aligned. */
static hu_status print_header(hu_context *ctx, const hu_tensor_list *tensors, hu_text *text)
{
    size_t next[WIDEST_ELEMENT + 1] = {0};
    for (size_t i = 0; i < tensors->count; i++)
        for (size_t size = 1; size < hu_dtype_size(tensors->items[i].tensor->dtype); size++)
            next[size] += hu_tensor_bytes(tensors->items[i].tensor);
    for (size_t i = 0; i < tensors->count; i++) {
        const hu_tensor *tensor = tensors->items[i].tensor;
        if (strcmp(tensors->items[i].name, METADATA) == 0)
            return hu_fail(ctx, HU_INVALID, "safetensors keeps the name " METADATA " for itself");
        size_t *offset = &next[hu_dtype_size(tensor->dtype)];
        hu_text_printf(text, i == 0 ? "{" : ",");
        hu_json_quote(text, tensors->items[i].name);
        hu_text_printf(text, ":{\"dtype\":\"%s\",\"shape\":%s,\"data_offsets\":[%zu,%zu]}",
                       codes[tensor->dtype], hu_shape_text(&tensor->shape).text, *offset,
                       *offset + hu_tensor_bytes(tensor));
        *offset += hu_tensor_bytes(tensor);
    }
    hu_text_printf(text, "}%*s", (int)(WIDEST_ELEMENT - 1 - text->length % WIDEST_ELEMENT), "");
    return text->status;
}

static hu_status write_header(hu_context *ctx, const hu_tensor_list *tensors, hu_text *header,
                              hu_writer *writer)
{
    HU_TRY(print_header(ctx, tensors, header));
    unsigned char length[LENGTH_SIZE];
    for (int i = 0; i < LENGTH_SIZE; i++)
        length[i] = (unsigned char)((uint64_t)header->length >> (8 * i));
    HU_TRY(writer->write(writer, length, sizeof length));
    return writer->write(writer, header->data, header->length);
}

hu_status hu_write_safetensors(hu_context *ctx, const hu_tensor_list *tensors, hu_writer *writer)
{
    HU_TRY(hu_check_member_names(ctx, tensors));
    hu_text header = {.ctx = ctx};
    const hu_status status = write_header(ctx, tensors, &header, writer);
    hu_text_free(&header);
    HU_TRY(status);
    for (size_t size = WIDEST_ELEMENT; size > 0; size /= 2)
        for (size_t i = 0; i < tensors->count; i++)
            if (hu_dtype_size(tensors->items[i].tensor->dtype) == size)
                HU_TRY(hu_write_elements(ctx, tensors->items[i].tensor, writer));
    return HU_OK;
}
