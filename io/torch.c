#include "io/torch.h"

#include "io/elements.h"
#include "io/zip_writer.h"

/* Opcodes of pickle's protocol 2, which torch.save uses. */
#define PROTOCOL "\x80\x02"
#define MARK "("
#define TUPLE "t"
#define EMPTY_TUPLE ")"
#define REDUCE "R"
#define PERSISTENT_ID "Q"
#define STOP "."
#define NEW_TRUE "\x88"
#define NEW_FALSE "\x89"
#define LONG "\x8a"
#define GLOBAL(module, name) "c" module "\n" name "\n"
#define STRING(length, text) "X" length "\0\0\0" text
#define REBUILD(version) GLOBAL("torch._utils", "_rebuild_tensor_" version)
#define STORAGE_WORD STRING("\x07", "storage")
#define FIRST_KEY STRING("\x01", "0")
#define HOOKS GLOBAL("collections", "OrderedDict")

enum { TUPLE_OF_ONE = 0x85, LONGEST_SHORT_TUPLE = 3 };

/* Types without a storage class of their own are named after the view. */
static const char *const globals[HU_DTYPE_COUNT] = {
    [HU_FLOAT32] = GLOBAL("torch", "FloatStorage"),
    [HU_FLOAT64] = GLOBAL("torch", "DoubleStorage"),
    [HU_FLOAT16] = GLOBAL("torch", "HalfStorage"),
    [HU_BFLOAT16] = GLOBAL("torch", "BFloat16Storage"),
    [HU_INT8] = GLOBAL("torch", "CharStorage"),
    [HU_INT16] = GLOBAL("torch", "ShortStorage"),
    [HU_INT32] = GLOBAL("torch", "IntStorage"),
    [HU_INT64] = GLOBAL("torch", "LongStorage"),
    [HU_UINT8] = GLOBAL("torch", "ByteStorage"),
    [HU_UINT16] = GLOBAL("torch", "uint16"),
    [HU_UINT32] = GLOBAL("torch", "uint32"),
    [HU_UINT64] = GLOBAL("torch", "uint64"),
    [HU_BOOL] = GLOBAL("torch", "BoolStorage"),
};

typedef struct cursor {
    const unsigned char *at;
    size_t left;
} cursor;

static bool advance(cursor *in, size_t count)
{
    if (count > in->left)
        return false;
    in->at += count;
    in->left -= count;
    return true;
}

/* Moves past these opcodes if they come next, and past a note of their result for later use. */
static bool take_bytes(cursor *in, const char *opcodes, size_t length)
{
    if (length > in->left || memcmp(in->at, opcodes, length) != 0)
        return false;
    advance(in, length);
    return in->left == 0 || in->at[0] != 'q' || advance(in, 2);
}

#define TAKE(in, opcodes) take_bytes(in, opcodes, sizeof(opcodes) - 1)

static bool take_unsigned(cursor *in, size_t size, uint64_t *value)
{
    *value = 0;
    for (size_t i = 0; i < size && i < in->left; i++)
        *value |= (uint64_t)in->at[i] << (8 * i);
    return advance(in, size);
}

/* A number that is not negative. Moves only if there is one. */
static bool take_count(cursor *in, int64_t *count)
{
    cursor ahead = *in;
    uint64_t opcode;
    uint64_t size;
    uint64_t value;
    if (!take_unsigned(&ahead, 1, &opcode))
        return false;
    const bool is_signed = opcode != 'K' && opcode != 'M';
    size = opcode == 'K' ? 1 : opcode == 'M' ? 2 : opcode == 'J' ? 4 : 0;
    if (opcode == (unsigned char)LONG[0] && !take_unsigned(&ahead, 1, &size))
        return false;
    if (size == 0 || size > 8 || !take_unsigned(&ahead, size, &value) ||
        (is_signed && value >> (8 * size - 1)))
        return false;
    *in = ahead;
    *count = (int64_t)value;
    return true;
}

static bool take_counts(cursor *in, int *length, int64_t *counts)
{
    *length = 0;
    if (TAKE(in, EMPTY_TUPLE))
        return true;
    const bool marked = TAKE(in, MARK);
    while (*length < HU_MAX_RANK && take_count(in, &counts[*length]))
        ++*length;
    const char closing = (char)(TUPLE_OF_ONE + *length - 1);
    return marked ? TAKE(in, TUPLE)
                  : *length > 0 && *length <= LONGEST_SHORT_TUPLE && take_bytes(in, &closing, 1);
}

static bool take_type(cursor *in, hu_dtype *dtype)
{
    for (int i = 0; i < HU_DTYPE_COUNT; i++)
        if (take_bytes(in, globals[i], strlen(globals[i]))) {
            *dtype = (hu_dtype)i;
            return true;
        }
    return false;
}

/* ("storage", class, key, device, length) */
static bool take_storage(cursor *in, bool is_typed, hu_dtype *dtype)
{
    uint64_t device;
    int64_t length;
    return TAKE(in, MARK STORAGE_WORD) &&
           (is_typed ? take_type(in, dtype)
                     : TAKE(in, GLOBAL("torch.storage", "UntypedStorage"))) &&
           TAKE(in, FIRST_KEY) && in->left > 0 && in->at[0] == 'X' && advance(in, 1) &&
           take_unsigned(in, 4, &device) && advance(in, device) && TAKE(in, "") &&
           take_count(in, &length) && TAKE(in, TUPLE) && TAKE(in, PERSISTENT_ID);
}

/* rebuild(storage, offset, shape, strides, requires_grad, hooks), and in version 3 the type. */
bool hu_parse_torch_pickle(const hu_bytes *pickle, hu_torch_view *view)
{
    cursor in = {pickle->data, pickle->size};
    const bool is_typed = TAKE(&in, PROTOCOL REBUILD("v2"));
    int strides;
    return (is_typed || TAKE(&in, PROTOCOL REBUILD("v3"))) && TAKE(&in, MARK) &&
           take_storage(&in, is_typed, &view->dtype) && take_count(&in, &view->offset) &&
           take_counts(&in, &view->shape.rank, view->shape.dims) &&
           take_counts(&in, &strides, view->strides) && strides == view->shape.rank &&
           (TAKE(&in, NEW_FALSE) || TAKE(&in, NEW_TRUE)) && TAKE(&in, HOOKS) &&
           TAKE(&in, EMPTY_TUPLE REDUCE) && (is_typed || take_type(&in, &view->dtype)) &&
           TAKE(&in, TUPLE) && TAKE(&in, REDUCE) && TAKE(&in, STOP) && in.left == 0;
}

hu_status hu_view_torch_storage(hu_context *ctx, const hu_torch_view *view, hu_tensor *storage,
                                hu_tensor **tensor)
{
    HU_TRY(hu_shape_check(ctx, &view->shape));
    if (hu_shape_elements(&view->shape) == 0)
        return hu_tensor_new(ctx, view->dtype, &view->shape, tensor);
    hu_tensor model = {.dtype = view->dtype, .shape = view->shape};
    int64_t last = view->offset;
    bool fits = true;
    for (int axis = 0; axis < view->shape.rank && fits; axis++) {
        int64_t reach;
        model.strides[axis] = view->shape.dims[axis] > 1 ? view->strides[axis] : 1;
        fits = !__builtin_mul_overflow(view->shape.dims[axis] - 1, view->strides[axis], &reach) &&
               !__builtin_add_overflow(last, reach, &last);
    }
    if (!fits || last >= storage->shape.dims[0])
        return hu_fail(ctx, HU_INVALID, "is damaged: the tensor reaches outside its storage");
    model.data = (char *)storage->data + (size_t)view->offset * hu_dtype_size(view->dtype);
    return hu_tensor_share(ctx, &model, storage, tensor);
}

#define PUT(writer, opcodes) (writer)->write(writer, opcodes, sizeof(opcodes) - 1)

static hu_status put_counts(hu_writer *writer, int length, const int64_t *counts)
{
    for (int i = 0; i < length; i++) {
        unsigned char bytes[10] = LONG "\x08";
        for (int k = 0; k < 8; k++)
            bytes[2 + k] = (unsigned char)(counts[i] >> (8 * k));
        HU_TRY(writer->write(writer, bytes, sizeof bytes));
    }
    return HU_OK;
}

static hu_status pickle_contents(hu_context *ctx, const void *subject, hu_writer *writer)
{
    (void)ctx;
    const hu_shape *shape = &((const hu_tensor *)subject)->shape;
    int64_t strides[HU_MAX_RANK];
    hu_row_major_strides(shape, strides);
    HU_TRY(PUT(writer, PROTOCOL REBUILD("v2") MARK MARK STORAGE_WORD));
    HU_TRY(writer->write(writer, globals[HU_BFLOAT16], strlen(globals[HU_BFLOAT16])));
    HU_TRY(PUT(writer, FIRST_KEY STRING("\x03", "cpu")));
    HU_TRY(put_counts(writer, 1, &(int64_t){hu_shape_elements(shape)}));
    HU_TRY(PUT(writer, TUPLE PERSISTENT_ID));
    HU_TRY(put_counts(writer, 1, &(int64_t){0}));
    HU_TRY(PUT(writer, MARK));
    HU_TRY(put_counts(writer, shape->rank, shape->dims));
    HU_TRY(PUT(writer, TUPLE MARK));
    HU_TRY(put_counts(writer, shape->rank, strides));
    return PUT(writer, TUPLE NEW_FALSE HOOKS EMPTY_TUPLE REDUCE TUPLE REDUCE STOP);
}

static hu_status storage_contents(hu_context *ctx, const void *subject, hu_writer *writer)
{
    return hu_write_elements(ctx, subject, writer);
}

static hu_status text_contents(hu_context *ctx, const void *subject, hu_writer *writer)
{
    (void)ctx;
    return writer->write(writer, subject, strlen(subject));
}

hu_status hu_write_torch_bfloat16(hu_context *ctx, const hu_tensor *tensor, hu_writer *writer)
{
    const hu_zip_member members[] = {
        {"archive/" HU_TORCH_PICKLE, "", pickle_contents, tensor},
        {"archive/byteorder", "", text_contents, "little"},
        {"archive/data/0", "", storage_contents, tensor},
        {"archive/version", "", text_contents, "3\n"},
    };
    return hu_write_zip(ctx, members, HU_COUNT(members), writer);
}
