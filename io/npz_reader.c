#include "io/npz.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zip.h>

#include "io/dumps/dump.h"
#include "io/elements.h"
#include "io/inflation.h"
#include "io/npy.h"
#include "io/path.h"
#include "io/torch.h"
#include "io/zip_directory.h"
#include "oracle/base/memory.h"
#include "oracle/base/room.h"

enum { LONGEST_READ = 1 << 22 };

typedef struct archive {
    hu_context *ctx;
    zip_t *zip;
    uint64_t size;
} archive;

typedef struct member {
    hu_reader reader;
    hu_context *ctx;
    zip_file_t *file;
} member;

/* libzip calls some archives damaged when it has only run out of memory. */
static hu_status zip_failure(hu_context *ctx, zip_error_t *error)
{
    switch (errno == ENOMEM ? ZIP_ER_MEMORY : zip_error_code_zip(error)) {
    case ZIP_ER_MEMORY:
        return hu_out_of_memory(ctx);
    case ZIP_ER_NOZIP:
        return hu_fail(ctx, HU_INVALID, "is truncated or damaged: the zip directory is missing");
    case ZIP_ER_CRC:
        return hu_fail(ctx, HU_INVALID, "is damaged: its CRC does not match its data");
    case ZIP_ER_NOPASSWD:
    case ZIP_ER_ENCRNOTSUPP:
        return hu_fail(ctx, HU_INVALID, "is encrypted");
    default:
        return hu_fail(ctx, HU_INVALID, "is damaged: %s", zip_error_strerror(error));
    }
}

/* A second handle on the file, for libzip to own. */
static hu_status reopen(const hu_input_file *file, FILE **stream)
{
    const int descriptor = fcntl(file->descriptor, F_DUPFD_CLOEXEC, 0);
    *stream = descriptor < 0 ? NULL : fdopen(descriptor, "rb");
    if (*stream) {
        rewind(*stream);
        return HU_OK;
    }
    const hu_status status = hu_fail_to_read(file->ctx, errno);
    if (descriptor >= 0)
        close(descriptor);
    return status;
}

/* From `stream`, which it takes over, or else from `bytes`. */
static hu_status open_archive(FILE *stream, const void *bytes, archive *npz)
{
    zip_error_t error;
    zip_error_init(&error);
    errno = 0;
    zip_source_t *source = stream ? zip_source_filep_create(stream, 0, -1, &error)
                                  : zip_source_buffer_create(bytes, npz->size, 0, &error);
    if (source)
        npz->zip = zip_open_from_source(source, ZIP_RDONLY, &error);
    else if (stream)
        fclose(stream);
    if (!npz->zip)
        zip_source_free(source);
    const hu_status status = npz->zip ? HU_OK : zip_failure(npz->ctx, &error);
    zip_error_fini(&error);
    return status;
}

static hu_status read_member_bytes(hu_reader *self, void *buffer, size_t size, size_t *got)
{
    const member *from = (member *)self;
    for (*got = 0; *got < size;) {
        HU_TRY(hu_check_cancelled(from->ctx));
        const size_t left = size - *got;
        const zip_int64_t count =
            zip_fread(from->file, (char *)buffer + *got, left < LONGEST_READ ? left : LONGEST_READ);
        if (count < 0)
            return zip_failure(from->ctx, zip_file_get_error(from->file));
        if (count == 0)
            break;
        *got += (size_t)count;
    }
    return HU_OK;
}

static hu_status check_member(const archive *npz, const zip_stat_t *about)
{
    hu_context *ctx = npz->ctx;
    if (about->comp_method != ZIP_CM_STORE && about->comp_method != ZIP_CM_DEFLATE)
        return hu_fail(ctx, HU_INVALID, "uses zip method %d; only stored and deflated are read",
                       about->comp_method);
    const uint64_t ratio = about->comp_method == ZIP_CM_STORE ? 1 : HU_MAX_DEFLATE_RATIO;
    if (about->comp_size > npz->size || about->size / ratio > about->comp_size ||
        about->size > INT64_MAX)
        return hu_fail(ctx, HU_INVALID, "is damaged: it claims more data than the file can hold");
    return HU_OK;
}

static hu_status open_member(const archive *npz, const zip_stat_t *about, member *from)
{
    hu_context *ctx = npz->ctx;
    *from = (member){
        {read_member_bytes, (int64_t)about->size}, ctx, zip_fopen_index(npz->zip, about->index, 0)};
    return from->file ? HU_OK : zip_failure(ctx, zip_get_error(npz->zip));
}

static hu_status read_member(const archive *npz, const zip_stat_t *about, hu_tensor **tensor)
{
    member from;
    HU_TRY(open_member(npz, about, &from));
    const hu_status status = hu_read_npy(npz->ctx, &from.reader, tensor);
    zip_fclose(from.file);
    return status;
}

static bool ends_with(const char *text, const char *ending)
{
    const size_t length = strlen(text);
    return length >= strlen(ending) && strcmp(text + length - strlen(ending), ending) == 0;
}

static hu_status add_member(const archive *npz, zip_uint64_t index, hu_tensor_list *list)
{
    zip_stat_t about;
    if (zip_stat_index(npz->zip, index, 0, &about) != 0)
        return zip_failure(npz->ctx, zip_get_error(npz->zip));
    if (ends_with(about.name, "/") && about.size == 0)
        return HU_OK; /* a folder */

    hu_tensor *tensor = NULL;
    hu_status status = read_member(npz, &about, &tensor);
    if (status != HU_OK)
        return hu_fail_within(npz->ctx, status, "member '%s'", about.name);
    status = hu_tensor_list_give(npz->ctx, list, about.name, tensor);
    if (status == HU_OK && ends_with(about.name, HU_NPZ_MEMBER_ENDING))
        list->items[list->count - 1].name[strlen(about.name) - strlen(HU_NPZ_MEMBER_ENDING)] = '\0';
    return status;
}

/* The member of that name, in whatever folder, as a row of elements. *row is NULL if there is none
 * of at most `largest` bytes. */
static hu_status read_row(const archive *npz, const char *name, hu_dtype dtype, uint64_t largest,
                          hu_tensor **row)
{
    *row = NULL;
    zip_stat_t about;
    if (zip_stat(npz->zip, name, ZIP_FL_NODIR, &about) != 0 || about.size > largest)
        return HU_OK;
    member from;
    HU_TRY(open_member(npz, &about, &from));
    const hu_packing packing = {dtype, {1, {(int64_t)(about.size / hu_dtype_size(dtype))}}};
    hu_extent extent;
    const hu_status status = hu_read_elements(npz->ctx, &from.reader, 0, &packing, &extent, row);
    zip_fclose(from.file);
    return status;
}

/* *tensor is NULL if the archive holds anything but one little-endian tensor. */
static hu_status read_torch_tensor(const archive *npz, hu_tensor **tensor)
{
    *tensor = NULL;
    hu_tensor *row;
    HU_TRY(read_row(npz, "byteorder", HU_UINT8, strlen("big"), &row));
    const bool is_big_endian = row != NULL;
    hu_tensor_free(row);
    HU_TRY(read_row(npz, HU_TORCH_PICKLE, HU_UINT8, HU_LONGEST_TORCH_PICKLE, &row));
    hu_torch_view view;
    const bool is_plain =
        row && hu_parse_torch_pickle(&(hu_bytes){row->data, hu_tensor_bytes(row)}, &view);
    hu_tensor_free(row);
    if (is_big_endian || !is_plain)
        return HU_OK;
    HU_TRY(read_row(npz, "0", view.dtype, INT64_MAX, &row));
    const hu_status status = row ? hu_view_torch_storage(npz->ctx, &view, row, tensor)
                                 : hu_fail(npz->ctx, HU_INVALID, "is damaged: it has no storage");
    hu_tensor_free(row);
    return status;
}

static hu_status read_torch(const archive *npz, hu_tensor_list *list)
{
    hu_tensor *tensor;
    HU_TRY(read_torch_tensor(npz, &tensor));
    if (!tensor)
        return hu_fail(npz->ctx, HU_INVALID,
                       "is a PyTorch file of something other than one plain tensor, which only "
                       "Python can unpickle: torch.load it, then write the tensor with "
                       "numpy.save(\"x.npy\", x.detach().cpu().numpy())");
    return hu_tensor_list_give(npz->ctx, list, "", tensor);
}

/* Members that overlap would inflate the same bytes again and again. */
static hu_status measure_members(const archive *npz, uint64_t *inflated)
{
    uint64_t packed = 0;
    *inflated = 0;
    const zip_int64_t count = zip_get_num_entries(npz->zip, 0);
    for (zip_int64_t index = 0; index < count; index++) {
        zip_stat_t about;
        if (zip_stat_index(npz->zip, (zip_uint64_t)index, 0, &about) != 0)
            return zip_failure(npz->ctx, zip_get_error(npz->zip));
        const hu_status status = check_member(npz, &about);
        if (status != HU_OK)
            return hu_fail_within(npz->ctx, status, "member '%s'", about.name);
        packed += about.comp_size;
        *inflated += about.size;
        if (packed > npz->size)
            return hu_fail(npz->ctx, HU_INVALID, "is damaged: its members overlap");
    }
    return hu_check_inflation(npz->ctx, "the archive", *inflated, npz->size);
}

static hu_status read_members(const archive *npz, hu_tensor_list *list)
{
    uint64_t inflated;
    HU_TRY(measure_members(npz, &inflated));
    if (zip_name_locate(npz->zip, HU_TORCH_PICKLE, ZIP_FL_NODIR) >= 0)
        return read_torch(npz, list);
    HU_TRY(hu_check_room(npz->ctx, inflated, 1));
    const zip_int64_t count = zip_get_num_entries(npz->zip, 0);
    for (zip_int64_t index = 0; index < count; index++)
        HU_TRY(add_member(npz, (zip_uint64_t)index, list));
    if (list->count == 0)
        return hu_fail(npz->ctx, HU_INVALID, "the archive holds no arrays");
    return hu_check_member_names(npz->ctx, list);
}

static hu_status read_archive(hu_context *ctx, FILE *stream, const void *bytes, uint64_t size,
                              hu_tensor_list *list)
{
    archive npz = {.ctx = ctx, .size = size};
    HU_TRY(open_archive(stream, bytes, &npz));
    const hu_status status = read_members(&npz, list);
    zip_discard(npz.zip);
    return status;
}

hu_status hu_read_zipped_tensors(hu_context *ctx, const hu_bytes *bytes, hu_tensor_list *list)
{
    HU_TRY(hu_check_zip_directory(ctx, -1, bytes->data, bytes->size));
    return read_archive(ctx, NULL, bytes->data, bytes->size, list);
}

hu_status hu_read_npz(hu_context *ctx, hu_input_file *file, hu_tensor_list *list)
{
    if (file->reader.size != HU_UNKNOWN_SIZE) {
        HU_TRY(hu_check_zip_directory(ctx, file->descriptor, NULL, (uint64_t)file->reader.size));
        FILE *stream;
        HU_TRY(reopen(file, &stream));
        return read_archive(ctx, stream, NULL, (uint64_t)file->reader.size, list);
    }
    hu_bytes bytes; /* all of a pipe, since a zip's directory is at its end */
    HU_TRY(hu_input_read_all(file, &bytes));
    const hu_status status = hu_read_zipped_tensors(ctx, &bytes, list);
    hu_free(ctx, bytes.data);
    return status;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

hu_status hu_check_member_names(hu_context *ctx, const hu_tensor_list *tensors)
{
    const char **names;
    HU_TRY(hu_alloc(ctx, tensors->count, sizeof *names, &names));
    for (size_t i = 0; i < tensors->count; i++)
        names[i] = tensors->items[i].name;
    qsort(names, tensors->count, sizeof *names, compare_names);
    hu_status status = HU_OK;
    for (size_t i = 1; i < tensors->count && status == HU_OK; i++)
        if (strcmp(names[i - 1], names[i]) == 0)
            status = hu_fail(ctx, HU_INVALID, "two arrays are named '%s'", names[i]);
    hu_free(ctx, names);
    return status;
}
