#include "io/typed.h"

#include "oracle/base/memory.h"
#include "oracle/base/parse.h"
#include "oracle/literal.h"

typedef struct reader {
    hu_context *ctx;
    const char *cursor;
    hu_dtype dtype;
    hu_shape shape; /* a length is 0 until a list of that depth has ended */
    void *data;
    int64_t count;
} reader;

static hu_status fail_here(const reader *r, const char *expected)
{
    return *r->cursor ? hu_fail(r->ctx, HU_INVALID, "expected %s at '%.20s'", expected, r->cursor)
                      : hu_fail(r->ctx, HU_INVALID,
                                "ends before its last ']'; put a list with blanks in quotes");
}

static hu_status read_number(reader *r)
{
    const size_t length = strcspn(r->cursor, "[], \t\r\n");
    if (length == 0)
        return fail_here(r, "a number");
    char *number;
    HU_TRY(hu_copy_string(r->ctx, r->cursor, length, &number));
    uint64_t bits;
    const hu_status status = hu_parse_element(r->ctx, number, r->dtype, &bits);
    hu_free(r->ctx, number);
    HU_TRY(status);
    hu_store_bits(r->data, hu_dtype_size(r->dtype), r->count++, bits);
    r->cursor += length;
    return HU_OK;
}

/* NOLINTNEXTLINE(misc-no-recursion): at most HU_MAX_RANK deep */
static hu_status read_list(reader *r, int axis)
{
    if (*r->cursor != '[')
        return fail_here(r, "'['");
    int64_t length = 0;
    do {
        r->cursor++;
        hu_skip_spaces(&r->cursor);
        HU_TRY(axis + 1 < r->shape.rank ? read_list(r, axis + 1) : read_number(r));
        hu_skip_spaces(&r->cursor);
        length++;
    } while (*r->cursor == ',');
    if (*r->cursor != ']')
        return fail_here(r, "',' or ']'");
    if (r->shape.dims[axis] != 0 && r->shape.dims[axis] != length)
        return hu_fail(r->ctx, HU_INVALID, "its lists differ in length on axis %d", axis);
    r->shape.dims[axis] = length;
    r->cursor++;
    return HU_OK;
}

hu_status hu_parse_typed_tensor(hu_context *ctx, const char *text, hu_tensor **tensor)
{
    reader r = {ctx, text, HU_FLOAT32};
    const char *colon = strchr(text, ':');
    if (colon)
        HU_TRY(hu_parse_dtype(ctx, colon + 1, &r.dtype));
    for (const char *at = text; *at == '['; hu_skip_spaces(&at)) {
        if (r.shape.rank++ == HU_MAX_RANK)
            return hu_fail(ctx, HU_LIMIT, "is over the limit of %d axes", HU_MAX_RANK);
        at++;
    }
    /* Each number takes a character, and so does what follows it. */
    HU_TRY(hu_alloc(ctx, strlen(text) / 2 + 1, hu_dtype_size(r.dtype), &r.data));
    hu_status status = read_list(&r, 0);
    if (status == HU_OK && *r.cursor && r.cursor != colon)
        status = fail_here(&r, "nothing or :TYPE");
    if (status == HU_OK)
        status = hu_tensor_adopt(ctx, r.dtype, &r.shape, NULL, r.data, r.data, tensor);
    if (status != HU_OK)
        hu_free(ctx, r.data);
    return status;
}
