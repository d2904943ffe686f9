/* A dump is nearly all base64, which a JSON parser would copy twice. So that is given
 * an outline of the file, in which each such string has become its offset, and the arrays are
 * decoded straight from the mapped file into their tensors. */
#include "io/dumps/polygraphy.h"

#include <stdio.h>

#include "io/dumps/base64.h"
#include "io/dumps/json.h"
#include "io/npy.h"
#include "io/npz.h"
#include "oracle/base/memory.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SAVE_LISTS "write plain lists of numbers with numpy.save, which keeps their type"

enum { MARK_SIZE = sizeof BYTE_ORDER_MARK - 1 };

typedef struct document {
    hu_context *ctx;
    const hu_tensor *bytes;
    const char *start; /* after any byte order mark */
    const char *end;
    char *outline;
    size_t length;
    size_t capacity;
} document;

static const char *skip(const char *cursor, const char *end, const char *characters)
{
    while (cursor < end && *cursor && strchr(characters, *cursor))
        cursor++;
    return cursor;
}

static const char *skip_mark(const char *text, size_t size)
{
    return size >= MARK_SIZE && memcmp(text, BYTE_ORDER_MARK, MARK_SIZE) == 0 ? text + MARK_SIZE
                                                                              : text;
}

bool hu_is_json(const hu_input_file *file)
{
    const char *head = (const char *)file->head;
    const char *end = head + file->head_size;
    const char *first = skip(skip_mark(head, file->head_size), end, " \t\r\n");
    return first < end && (*first == '[' || *first == '{') && !memchr(head, 0, file->head_size);
}

static hu_status keep(document *file, const char *text, size_t length)
{
    HU_TRY(hu_reserve(file->ctx, file->length + length + 1, 1, &file->outline, &file->capacity));
    memcpy(file->outline + file->length, text, length);
    file->length += length;
    return HU_OK;
}

/* The quote that closes the string whose text starts at `text`, or NULL. */
static const char *closing_quote(const char *text, const char *end)
{
    for (const char *from = text;;) {
        const char *quote = memchr(from, '"', (size_t)(end - from));
        if (!quote)
            return NULL;
        const char *backslashes = quote;
        while (backslashes > text && backslashes[-1] == '\\')
            backslashes--;
        if ((quote - backslashes) % 2 == 0)
            return quote;
        from = quote + 1;
    }
}

static bool is_word(const char *text, const char *end, const char *word)
{
    return (size_t)(end - text) == strlen(word) && memcmp(text, word, strlen(word)) == 0;
}

/* Goes from string to string. Whatever is wrong with the rest is for the parser to say. */
static hu_status make_outline(document *file)
{
    const char *kept = file->start;
    const char *payload = NULL; /* where the value of the last "array" or "tensor" key starts */
    const char *open;
    for (const char *cursor = kept; (open = memchr(cursor, '"', (size_t)(file->end - cursor)));) {
        HU_TRY(hu_check_cancelled(file->ctx));
        const char *close = closing_quote(open + 1, file->end);
        if (!close)
            return hu_fail(file->ctx, HU_INVALID, "is truncated: it ends inside a JSON string");
        cursor = close + 1;
        const char *colon = skip(cursor, file->end, " \t\r\n");
        if (open == payload && !memchr(open, '\\', (size_t)(close - open))) {
            char offset[32];
            snprintf(offset, sizeof offset, " %td ", open + 1 - file->start);
            HU_TRY(keep(file, kept, (size_t)(open - kept)));
            HU_TRY(keep(file, offset, strlen(offset)));
            hu_input_release(file->bytes, open, close);
            kept = cursor;
        } else if (colon < file->end && *colon == ':') {
            const char *value = skip(colon + 1, file->end, " \t\r\n");
            if (is_word(open + 1, close, "array") || is_word(open + 1, close, "tensor"))
                payload = value;
            if (is_word(open + 1, close, "dimensions") && kept == file->start &&
                value < file->end && *value == '"')
                return hu_fail(file->ctx, HU_INVALID,
                               "is from trtexec --exportOutput, whose six digits do not tell "
                               "float32 values apart: use --dumpRawBindingsToFile");
        }
    }
    return keep(file, kept, (size_t)(file->end - kept));
}

/* A zip is torch.save's, or numpy.savez's in old versions. */
static hu_status read_zipped(hu_context *ctx, hu_reader *reader, hu_tensor **tensor)
{
    hu_bytes zip;
    HU_TRY(hu_alloc(ctx, (size_t)reader->size, 1, &zip.data));
    hu_tensor_list list = {0};
    hu_status status = reader->read(reader, zip.data, (size_t)reader->size, &zip.size);
    if (status == HU_OK)
        status = hu_read_zipped_tensors(ctx, &zip, &list);
    if (status == HU_OK)
        *tensor = hu_tensor_retain(list.items[0].tensor);
    hu_tensor_list_free(ctx, &list);
    hu_free(ctx, zip.data);
    return status;
}

static hu_status read_base64(hu_context *ctx, const char *text, size_t length, hu_tensor **tensor)
{
    hu_base64_reader from;
    HU_TRY(hu_base64_open(ctx, text, length, &from));
    return length > 0 && text[0] == 'U' /* "PK" */ ? read_zipped(ctx, &from.reader, tensor)
                                                   : hu_read_npy(ctx, &from.reader, tensor);
}

/* The oldest versions wrote each byte as the character of that number. `text` is valid UTF-8. */
static hu_status read_latin1(hu_context *ctx, const char *text, size_t length, hu_tensor **tensor)
{
    unsigned char *bytes;
    HU_TRY(hu_alloc(ctx, length, 1, &bytes));
    size_t size = 0;
    size_t i = 0;
    for (; i < length && (unsigned char)text[i] <= 0xc3; i++) {
        const unsigned lead = (unsigned char)text[i];
        bytes[size++] = (unsigned char)(lead < 0x80 ? lead : lead << 6 | (text[++i] & 0x3f));
    }
    hu_memory_reader from = hu_reader_of_memory(bytes, size);
    const hu_status status = i < length
                                 ? hu_fail(ctx, HU_INVALID, "is damaged: its data is not Latin-1")
                             : text[0] == 'P' ? read_zipped(ctx, &from.reader, tensor)
                                              : hu_read_npy(ctx, &from.reader, tensor);
    hu_free(ctx, bytes);
    return status;
}

static hu_status read_array(const document *file, const json_t *array, hu_tensor **tensor)
{
    hu_context *ctx = file->ctx;
    if (json_is_object(json_object_get(array, "values"))) /* a LazyArray or LazyNumpyArray */
        array = json_object_get(array, "values");
    const json_t *data = json_object_get(array, "array");
    data = data ? data : json_object_get(array, "tensor");
    if (json_is_object(data))
        return hu_fail(ctx, HU_INVALID,
                       "is a FormattedArray, which does not say how its elements are laid out: "
                       "have TensorRT give it in the linear format");
    if (json_is_string(data)) {
        const char *text = json_string_value(data);
        const bool is_latin1 = text[0] == 'P' || (unsigned char)text[0] >= 0x80;
        return (is_latin1 ? read_latin1 : read_base64)(ctx, text, json_string_length(data), tensor);
    }
    /* The file itself may have a number here. */
    const json_int_t offset = json_integer_value(data);
    const bool is_offset =
        offset > 0 && offset < file->end - file->start && file->start[offset - 1] == '"';
    const char *close = is_offset ? closing_quote(file->start + offset, file->end) : NULL;
    if (!close)
        return hu_fail(ctx, HU_INVALID,
                       "is not an array as Polygraphy saves one; JSON is read as --save-inputs, "
                       "--save-outputs and polygraphy.json.save_json write it; " SAVE_LISTS);
    const char *text = file->start + offset;
    const hu_status status = read_base64(ctx, text, (size_t)(close - text), tensor);
    hu_input_release(file->bytes, text, close);
    return status;
}

static hu_status read_batch(const document *file, json_t *arrays, const char *runner, size_t sample,
                            hu_dump *dump)
{
    if (!json_is_object(arrays))
        return hu_fail(
            file->ctx, HU_INVALID,
            "is JSON, but not Polygraphy's: iteration %zu has no arrays by name; " SAVE_LISTS,
            sample);
    hu_batch *batch;
    HU_TRY(hu_dump_add(file->ctx, dump, runner, (int)sample, &batch));
    hu_tensor_list *list = &batch->tensors;
    const char *name;
    json_t *array;
    json_object_foreach(arrays, name, array)
    {
        hu_tensor *tensor;
        const hu_status status = read_array(file, array, &tensor);
        if (status != HU_OK)
            return hu_fail_within(file->ctx, status, "'%s'", name);
        HU_TRY(hu_tensor_list_give(file->ctx, list, name, tensor));
        list->items[list->count - 1].side = runner ? HU_SIDE_OUTPUT : HU_SIDE_INPUT;
    }
    return HU_OK;
}

/* Runners may share a name. The second becomes "name#2". `counts` has each name given so far. */
static hu_status name_runner(json_t *counts, const char *name, hu_text *unique)
{
    hu_text_printf(unique, "%s", name);
    json_int_t count = json_integer_value(json_object_get(counts, name));
    while (unique->status == HU_OK && json_object_get(counts, hu_text_string(unique))) {
        unique->length = 0;
        hu_text_printf(unique, "%s#%lld", name, ++count);
    }
    HU_TRY(unique->status);
    if (json_object_set_new(counts, name, json_integer(count)) != 0 ||
        json_object_set_new(counts, hu_text_string(unique), json_integer(1)) != 0)
        return hu_out_of_memory(unique->ctx);
    return HU_OK;
}

static hu_status read_runner(const document *file, json_t *pair, json_t *counts, hu_dump *dump)
{
    const char *name = json_string_value(json_array_get(pair, 0));
    const json_t *iterations = json_array_get(pair, 1);
    if (!name || !json_is_array(iterations))
        return hu_fail(file->ctx, HU_INVALID,
                       "is JSON, but not Polygraphy's: 'lst' is not runners and their iterations");
    hu_text runner = {.ctx = file->ctx};
    hu_status status = name_runner(counts, name, &runner);
    for (size_t i = 0; i < json_array_size(iterations) && status == HU_OK; i++) {
        json_t *outputs = json_object_get(json_array_get(iterations, i), "outputs");
        status = read_batch(file, outputs, hu_text_string(&runner), i, dump);
    }
    hu_text_free(&runner);
    return status == HU_OK ? HU_OK : hu_fail_within(file->ctx, status, "runner '%s'", name);
}

/* Objects are known by their keys, since the marks of their classes have changed over time. */
static hu_status read_root(const document *file, json_t *root, hu_dump *dump)
{
    const json_t *runners = json_object_get(root, "lst");
    const char *lone_runner = json_string_value(json_object_get(root, "runner_name"));
    hu_status status = HU_OK;
    if (json_is_array(runners)) {
        json_t *counts = json_object();
        for (size_t i = 0; i < json_array_size(runners) && status == HU_OK; i++)
            status = read_runner(file, json_array_get(runners, i), counts, dump);
        json_decref(counts);
    } else if (lone_runner) {
        status = read_batch(file, json_object_get(root, "outputs"), lone_runner, 0, dump);
    } else if (json_is_object(root)) {
        status = read_batch(file, root, NULL, 0, dump);
    }
    for (size_t i = 0; i < json_array_size(root) && status == HU_OK; i++)
        status = read_batch(file, json_array_get(root, i), NULL, i, dump);
    if (status == HU_OK && dump->count == 0)
        return hu_fail(file->ctx, HU_INVALID, "is JSON that holds no iterations");
    return status;
}

hu_status hu_read_polygraphy(hu_context *ctx, const hu_tensor *bytes, hu_dump *dump)
{
    const size_t size = hu_tensor_bytes(bytes);
    document file = {ctx, bytes, skip_mark(bytes->data, size), (const char *)bytes->data + size};
    json_t *root = NULL;
    hu_status status = make_outline(&file);
    if (status == HU_OK)
        status = hu_json_load(ctx, file.outline, file.length, &root);
    hu_free(ctx, file.outline);
    if (status == HU_OK)
        status = read_root(&file, root, dump);
    json_decref(root);
    return status;
}
