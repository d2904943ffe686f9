#include "io/dumps/listing.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "io/path.h"
#include "oracle/base/memory.h"
#include "oracle/base/parse.h"

/* trtexec writes a tensor's digits to .str, and lists its tensors in tensor_summary.json. */
#define OTHER_ENDINGS "txt|log|md|str|py|sh|c|h|onnx|onnx_data|engine|plan|trt"
#define OTHER_NAMES "data.json|tensor_summary.json|Thumbs.db|desktop.ini|__MACOSX|__pycache__"

static bool is_no_tensor(const char *name)
{
    return name[0] == '.' || hu_has_ending(name, OTHER_ENDINGS) || hu_is_among(name, OTHER_NAMES) ||
           (hu_has_ending(name, "data") && strcasestr(name, ".onnx."));
}

static int compare_names(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

static hu_status read_entries(hu_context *ctx, DIR *folder, hu_listing *listing)
{
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry)
            return errno ? hu_fail_to_read(ctx, errno) : HU_OK;
        if (is_no_tensor(entry->d_name))
            continue;
        HU_TRY(hu_reserve(ctx, listing->count + 1, sizeof *listing->names, &listing->names,
                          &listing->capacity));
        HU_TRY(hu_copy_string(ctx, entry->d_name, strlen(entry->d_name),
                              &listing->names[listing->count]));
        listing->count++;
    }
}

hu_status hu_list_folder(hu_context *ctx, const char *path, hu_listing *listing)
{
    DIR *folder = opendir(path);
    const hu_status status =
        folder ? read_entries(ctx, folder, listing) : hu_fail_to_read(ctx, errno);
    if (folder)
        closedir(folder);
    if (status != HU_OK)
        return hu_fail_within(ctx, status, "%s", path);
    if (listing->count > 0)
        qsort(listing->names, listing->count, sizeof *listing->names, compare_names);
    return HU_OK;
}

void hu_listing_free(hu_context *ctx, hu_listing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        hu_free(ctx, listing->names[i]);
    hu_free(ctx, listing->names);
    *listing = (hu_listing){0};
}
