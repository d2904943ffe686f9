#include "io/onnx/external.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "io/foreign.h"
#include "io/input_file.h"
#include "io/path.h"

/* A pipe or a device may be endless, so it is read only if it starts with fields of a model.
 * External data is never one. */
static bool is_other_stream(const hu_input_file *file)
{
    bool has_unknown;
    return file->reader.size == HU_UNKNOWN_SIZE && file->head_size > 0 &&
           !hu_outer_fields((hu_excerpt){file->head, file->head_size}, &hu_model_schema,
                            &has_unknown);
}

static hu_status refuse_stream(const hu_input_file *file)
{
    HU_TRY(hu_refuse_foreign(file->ctx, file->head, file->head_size, HU_WANT_MODEL));
    return hu_fail(file->ctx, HU_INVALID, "is not an ONNX model");
}

hu_status hu_map_onnx_file(hu_context *ctx, const char *path, hu_tensor **bytes)
{
    hu_input_file file;
    HU_TRY(hu_input_open(ctx, path, &file));
    const hu_status status =
        is_other_stream(&file) ? refuse_stream(&file) : hu_input_map(&file, bytes);
    hu_input_close(&file);
    return status;
}

bool hu_is_external(hu_excerpt tensor)
{
    return hu_find_field(tensor, HU_TENSOR_IS_EXTERNAL).bits == 1;
}

static hu_field find_entry(hu_excerpt tensor, const char *key)
{
    hu_field value = hu_find_field((hu_excerpt){0}, HU_ENTRY_VALUE);
    for (hu_field entry; hu_next_numbered(&tensor, HU_TENSOR_EXTERNAL, &entry);)
        if (hu_excerpt_is(hu_find_field(entry.bytes, HU_ENTRY_KEY).bytes, key))
            value = hu_find_field(entry.bytes, HU_ENTRY_VALUE);
    return value;
}

static hu_status within_file(hu_context *ctx, hu_status status, hu_excerpt tensor)
{
    const hu_excerpt location = find_entry(tensor, "location").bytes;
    return status == HU_OK
               ? HU_OK
               : hu_fail_within(ctx, status, "external data '%.*s'", HU_QUOTED(location));
}

static hu_status check_location(hu_context *ctx, hu_excerpt location)
{
    const unsigned char *text = location.data;
    if (location.size == 0 || location.size >= PATH_MAX || memchr(text, '\0', location.size))
        return hu_fail(ctx, HU_INVALID, "is not a file's name");
    bool leaves = text[0] == '/';
    for (size_t i = 0; i + 2 <= location.size; i++)
        leaves |= (i == 0 || text[i - 1] == '/') && text[i] == '.' && text[i + 1] == '.' &&
                  (i + 2 == location.size || text[i + 2] == '/');
    return leaves ? hu_fail(ctx, HU_INVALID,
                            "must be a path inside the model's folder, without '..' and not "
                            "from the root")
                  : HU_OK;
}

/* The real path of `name` in the folder of `path`. False, with errno, if there is none. */
static bool resolve_beside(const char *path, hu_excerpt name, char found[PATH_MAX])
{
    char joined[PATH_MAX];
    errno = ENAMETOOLONG;
    return snprintf(joined, sizeof joined, "%.*s%.*s", (int)hu_folder_length(path), path,
                    (int)name.size, (const char *)name.data) < (int)sizeof joined &&
           realpath(joined, found);
}

/* A model that is itself a link has two folders: the link's, and the one where it really is, which
 * opens nothing that naming the model by its real path would not. In a Hugging Face cache the model
 * and its data are both links into one folder of blobs. */
static bool is_in_folder(const char *path, const char *found)
{
    char real[PATH_MAX];
    if (resolve_beside(path, (hu_excerpt){(const unsigned char *)".", 1}, real)) {
        const size_t length = real[1] ? strlen(real) : 0;
        if (strncmp(found, real, length) == 0 && found[length] == '/')
            return true;
    }
    return realpath(path, real) && strncmp(found, real, hu_folder_length(real)) == 0;
}

static hu_status locate(hu_context *ctx, const char *path, hu_excerpt location,
                        char found[PATH_MAX])
{
    HU_TRY(check_location(ctx, location));
    struct stat about;
    if (!resolve_beside(path, location, found) || stat(found, &about) != 0)
        return errno == ENOENT || errno == ENOTDIR
                   ? hu_fail(ctx, HU_IO,
                             "no such file in the model's folder: copy it there under that name, "
                             "and give the model by its path")
                   : hu_fail_to_read(ctx, errno);
    if (!is_in_folder(path, found))
        return hu_fail(ctx, HU_INVALID,
                       "is a link that leads out of the model's folder: copy the model and its "
                       "data into one folder, as with `cp -L`");
    return S_ISREG(about.st_mode) ? HU_OK : hu_fail(ctx, HU_INVALID, "is not a regular file");
}

hu_status hu_locate_external(hu_context *ctx, const char *path, hu_excerpt tensor,
                             char found[PATH_MAX])
{
    return within_file(ctx, locate(ctx, path, find_entry(tensor, "location").bytes, found), tensor);
}

/* Leaves *number alone if there is no such entry. */
static hu_status read_count(hu_context *ctx, hu_excerpt tensor, const char *key, uint64_t *number)
{
    enum { MOST_DIGITS = 19 };
    const hu_excerpt text = find_entry(tensor, key).bytes;
    if (text.size > 0)
        *number = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] < '0' || text.data[i] > '9' || i == MOST_DIGITS)
            return hu_fail(ctx, HU_INVALID, "the %s '%.*s' is not a number of bytes", key,
                           HU_QUOTED(text));
        *number = 10 * *number + (uint64_t)(text.data[i] - '0');
    }
    return HU_OK;
}

static hu_status map_once(hu_onnx_file *file, const char *path, hu_tensor **holder)
{
    hu_tensor_list *list = &file->externals;
    const int known = hu_names_find(&file->places, path, strlen(path));
    if (known >= 0) {
        *holder = list->items[known].tensor;
        return HU_OK;
    }
    HU_TRY(hu_map_onnx_file(file->ctx, path, holder));
    const hu_status status = hu_tensor_list_add(file->ctx, list, path, *holder);
    hu_tensor_free(*holder);
    HU_TRY(status);
    const size_t last = list->count - 1;
    return hu_names_add(file->ctx, &file->places, list->items[last].name, (int)last);
}

void hu_onnx_file_close(hu_onnx_file *file)
{
    hu_names_free(file->ctx, &file->places);
    hu_tensor_list_free(file->ctx, &file->externals);
}

static hu_status map_range(hu_onnx_file *file, hu_excerpt tensor, size_t size, hu_excerpt *data,
                           hu_tensor **holder)
{
    hu_context *ctx = file->ctx;
    char found[PATH_MAX];
    HU_TRY(locate(ctx, file->path, find_entry(tensor, "location").bytes, found));
    uint64_t offset = 0;
    uint64_t length = 0; /* which runtimes take for "as needed" */
    HU_TRY(read_count(ctx, tensor, "offset", &offset));
    HU_TRY(read_count(ctx, tensor, "length", &length));
    if (length != 0 && length != size)
        return hu_fail(ctx, HU_INVALID,
                       "the length is %" PRIu64 " bytes, but the type and shape need %zu", length,
                       size);
    HU_TRY(map_once(file, found, holder));
    const hu_excerpt whole = hu_excerpt_of_bytes(*holder);
    if (offset > whole.size || size > whole.size - offset)
        return hu_fail(ctx, HU_INVALID,
                       "is cut short: it has %zu bytes, but %zu are needed from byte %" PRIu64,
                       whole.size, size, offset);
    *data = (hu_excerpt){whole.data + offset, size};
    return HU_OK;
}

hu_status hu_map_external(hu_onnx_file *file, hu_excerpt tensor, size_t size, hu_excerpt *data,
                          hu_tensor **holder)
{
    return within_file(file->ctx, map_range(file, tensor, size, data, holder), tensor);
}

typedef struct listing {
    const hu_graph *graph;
    hu_tensor_list *files;
} listing;

static hu_status list_file(void *user, hu_excerpt tensor)
{
    const listing *work = user;
    hu_context *ctx = work->graph->ctx;
    char found[PATH_MAX];
    if (!hu_is_external(tensor))
        return HU_OK;
    HU_TRY(hu_locate_external(ctx, work->graph->path, tensor, found));
    /* Without the empty and "." steps, so that a file has one name. */
    const hu_excerpt location = find_entry(tensor, "location").bytes;
    char name[PATH_MAX];
    size_t length = 0;
    for (size_t i = 0; i < location.size; i++) {
        const char letter = (char)location.data[i];
        const bool is_dot = letter == '.' && i + 1 < location.size && location.data[i + 1] == '/';
        if ((length > 0 && name[length - 1] != '/') || (letter != '/' && !is_dot))
            name[length++] = letter;
    }
    name[length] = '\0';
    if (hu_tensor_list_find(work->files, name))
        return HU_OK;
    hu_tensor *bytes;
    HU_TRY(within_file(ctx, hu_map_onnx_file(ctx, found, &bytes), tensor));
    const hu_status status = hu_tensor_list_add(ctx, work->files, name, bytes);
    hu_tensor_free(bytes);
    return status;
}

hu_status hu_list_external_files(const hu_graph *graph, hu_tensor_list *files)
{
    return hu_check_message(graph->ctx, hu_excerpt_of_bytes(graph->file), &hu_model_schema,
                            &(hu_visitor){&hu_tensor_schema, list_file, &(listing){graph, files}});
}
