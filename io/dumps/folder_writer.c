#include "io/dumps/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "io/changes.h"
#include "io/dumps/file_name.h"
#include "io/onnx/onnx.h"
#include "io/output_file.h"
#include "io/path.h"

static hu_path without_final_slashes(const char *path)
{
    hu_path bare;
    snprintf(bare.text, sizeof bare.text, "%s", path);
    for (size_t length = strlen(bare.text); length > 1 && bare.text[length - 1] == '/';)
        bare.text[--length] = '\0';
    return bare;
}

hu_status hu_check_folder_writable(hu_context *ctx, const char *path)
{
    if (hu_is_folder(path))
        return faccessat(AT_FDCWD, path, W_OK | X_OK, AT_EACCESS) == 0
                   ? HU_OK
                   : hu_fail(ctx, HU_IO, "%s: cannot be written: %s", path, strerror(errno));
    const hu_path bare = without_final_slashes(path);
    if (access(bare.text, F_OK) == 0)
        return hu_fail(ctx, HU_INVALID, "%s: is a file, not a folder", bare.text);
    return hu_check_writable(ctx, bare.text);
}

/* A path that already names a sample's folder takes a lone sample itself. */
static hu_status sample_folder(hu_context *ctx, const char *path, const hu_dump *dump, size_t index,
                               hu_path *folder)
{
    *folder = without_final_slashes(path);
    if (dump->count == 1 && hu_is_numbered(hu_base_name(folder->text), HU_SAMPLE_FOLDER, ""))
        return HU_OK;
    char name[64];
    snprintf(name, sizeof name, HU_SAMPLE_FOLDER "%d", dump->batches[index].sample);
    return hu_join_path(ctx, path, name, folder);
}

static hu_status tensor_file(hu_context *ctx, const hu_path *folder, hu_side side, size_t index,
                             hu_path *file)
{
    char name[64];
    snprintf(name, sizeof name, "%s_%zu.pb", side == HU_SIDE_INPUT ? "input" : "output", index);
    return hu_join_path(ctx, folder->text, name, file);
}

hu_status hu_save_folder(hu_context *ctx, const char *path, const hu_dump *dump, hu_side side)
{
    hu_path folder;
    hu_path file;
    for (size_t i = 0; i < dump->count; i++) {
        HU_TRY(sample_folder(ctx, path, dump, i, &folder));
        HU_TRY(tensor_file(ctx, &folder, side, dump->batches[i].tensors.count, &file));
        if (access(file.text, F_OK) == 0)
            return hu_fail(ctx, HU_INVALID,
                           "%s: would be left over among the new tensors: remove the old files, or "
                           "choose another folder",
                           file.text);
    }
    HU_TRY(hu_check_folder_writable(ctx, path));
    HU_TRY(hu_make_folder(ctx, path));
    for (size_t i = 0; i < dump->count; i++) {
        const hu_tensor_list *list = &dump->batches[i].tensors;
        HU_TRY(sample_folder(ctx, path, dump, i, &folder));
        HU_TRY(hu_make_folder(ctx, folder.text));
        for (size_t k = 0; k < list->count; k++) {
            HU_TRY(tensor_file(ctx, &folder, side, k, &file));
            HU_TRY(
                hu_save_tensor_proto(ctx, file.text, list->items[k].name, list->items[k].tensor));
        }
    }
    return HU_OK;
}
