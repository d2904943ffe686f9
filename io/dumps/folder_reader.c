#include "io/dumps/folder.h"

#include <sys/stat.h>

#include "io/dumps/file_name.h"
#include "io/dumps/listing.h"
#include "io/path.h"
#include "oracle/base/memory.h"
#include "oracle/base/names.h"

enum { ITERATION_DIGITS = 10 };

typedef struct found_folder {
    char *path;
    dev_t device;
    ino_t inode;
} found_folder;

/* Gathers the files under one folder into one batch. */
typedef struct gathering {
    hu_context *ctx;
    const hu_file_source *source;
    const hu_source_options *options;
    hu_tensor_list *list;
    hu_names seen[HU_SIDE_OUTPUT + 1]; /* an input and an output may share a name */
    size_t root_length;                /* of the folder's path, with its slash */
    found_folder *folders;             /* those read, and those still to be */
    size_t count;
    size_t capacity;
} gathering;

static bool was_seen(const gathering *all, const char *name, size_t length)
{
    for (size_t side = 0; side < HU_COUNT(all->seen); side++)
        if (hu_names_find(&all->seen[side], name, length) >= 0)
            return true;
    return false;
}

/* A tensor with no name of its own gets the first `length` bytes of `stem`. */
static hu_status take(gathering *all, const hu_named_tensor *item, const char *stem, size_t length)
{
    const char *name = *item->name ? item->name : stem;
    length = *item->name ? strlen(name) : length;
    const hu_side side = item->side ? item->side : hu_case_file_side(hu_base_name(stem));
    if (side ? hu_names_find(&all->seen[side], name, length) >= 0 ||
                   hu_names_find(&all->seen[HU_SIDE_UNKNOWN], name, length) >= 0
             : was_seen(all, name, length))
        return hu_fail(all->ctx, HU_INVALID,
                       "another file in the folder also holds a tensor named '%.*s'", (int)length,
                       name);
    HU_TRY(hu_tensor_list_add(all->ctx, all->list, name, item->tensor));
    hu_named_tensor *added = &all->list->items[all->list->count - 1];
    added->name[length] = '\0';
    added->side = side;
    added->is_untyped = item->is_untyped;
    return hu_names_add(all->ctx, &all->seen[side], added->name, 0);
}

static hu_status take_all(gathering *all, const hu_dump *dump, const char *stem, size_t length)
{
    if (dump->count > 1)
        return hu_fail(all->ctx, HU_INVALID,
                       "holds several runners or samples: give the file, not its folder");
    const hu_tensor_list *found = &dump->batches->tensors;
    for (size_t i = 0; i < found->count; i++)
        HU_TRY(take(all, &found->items[i], stem, length));
    return HU_OK;
}

static hu_status read_member(hu_context *ctx, const hu_file_source *folder, const char *path,
                             const hu_source_options *options, hu_dump *dump)
{
    hu_file_source file = *folder;
    file.path = path;
    file.in_folder = true;
    return hu_read_file(ctx, &file, options, dump);
}

static hu_status gather_file(gathering *all, const char *path, const char *stem, size_t length)
{
    hu_dump dump = {0};
    hu_status status = read_member(all->ctx, all->source, path, all->options, &dump);
    if (status == HU_OK) {
        status = take_all(all, &dump, stem, length);
        if (status != HU_OK)
            hu_prefix_error(all->ctx, "%s", path);
    }
    hu_dump_free(all->ctx, &dump);
    return status;
}

/* Only a leading zero tells trtexec's counters from tensors with names such as 1234_scaled. */
static bool has_counters(const hu_listing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        if (listing->names[i][0] == '0' && hu_counter_length(listing->names[i]) > 0)
            return true;
    return false;
}

/* trtexec writes a tensor again in each format and on each run. The first file is kept, which is
 * the .npy where there is one. */
static hu_status gather_counted(gathering *all, const char *folder, const char *name)
{
    const size_t start = hu_counter_length(name);
    const size_t length = hu_counted_name_end(name) - start;
    if (was_seen(all, name + start, length))
        return HU_OK;
    hu_path path;
    HU_TRY(hu_join_path(all->ctx, folder, name, &path));
    return gather_file(all, path.text, name + start, length);
}

static hu_status note_folder(gathering *all, const char *path, const struct stat *about)
{
    for (size_t i = 0; i < all->count; i++)
        if (all->folders[i].device == about->st_dev && all->folders[i].inode == about->st_ino)
            return hu_fail(all->ctx, HU_INVALID, "%s: is the same folder as %s", path,
                           all->folders[i].path);
    HU_TRY(
        hu_reserve(all->ctx, all->count + 1, sizeof *all->folders, &all->folders, &all->capacity));
    found_folder *added = &all->folders[all->count];
    *added = (found_folder){.device = about->st_dev, .inode = about->st_ino};
    HU_TRY(hu_copy_string(all->ctx, path, strlen(path), &added->path));
    all->count++;
    return HU_OK;
}

static hu_status gather_entry(gathering *all, const char *path)
{
    struct stat about;
    /* What cannot be looked at cannot be opened either, and that gives the cause. */
    if (stat(path, &about) != 0 || S_ISREG(about.st_mode)) {
        const char *stem = path + all->root_length;
        const char *ending = hu_path_ending(stem);
        return gather_file(all, path, stem, *ending ? (size_t)(ending - 1 - stem) : strlen(stem));
    }
    if (!S_ISDIR(about.st_mode))
        return hu_fail(all->ctx, HU_INVALID, "%s: is a pipe or a device, not a file", path);
    return note_folder(all, path, &about);
}

static hu_status gather_listed(gathering *all, const char *folder, const hu_listing *listing)
{
    const bool counters = folder == all->folders->path && has_counters(listing);
    for (size_t i = 0; i < listing->count; i++) {
        if (counters && hu_counter_length(listing->names[i]) > 0)
            continue;
        hu_path path;
        HU_TRY(hu_join_path(all->ctx, folder, listing->names[i], &path));
        HU_TRY(gather_entry(all, path.text));
    }
    for (size_t i = 0; counters && i < listing->count; i++)
        if (hu_counter_length(listing->names[i]) > 0)
            HU_TRY(gather_counted(all, folder, listing->names[i]));
    return HU_OK;
}

static hu_status gather_folder(gathering *all, const char *folder)
{
    hu_listing listing = {0};
    hu_status status = hu_list_folder(all->ctx, folder, &listing);
    if (status == HU_OK)
        status = gather_listed(all, folder, &listing);
    hu_listing_free(all->ctx, &listing);
    return status;
}

/* Adds a batch with every tensor under `folder`. */
static hu_status read_batch(hu_context *ctx, const hu_file_source *source, const char *folder,
                            const hu_source_options *options, hu_dump *dump)
{
    hu_batch *batch;
    HU_TRY(hu_dump_add(ctx, dump, NULL, 0, &batch));
    gathering all = {ctx, source, options, &batch->tensors,
                     .root_length = strlen(folder) + (*hu_base_name(folder) != '\0')};
    struct stat about = {0};
    (void)stat(folder, &about);
    hu_status status = note_folder(&all, folder, &about);
    for (size_t i = 0; i < all.count && status == HU_OK; i++)
        status = gather_folder(&all, all.folders[i].path);
    for (size_t i = 0; i < all.count; i++)
        hu_free(ctx, all.folders[i].path);
    hu_free(ctx, all.folders);
    for (size_t side = 0; side < HU_COUNT(all.seen); side++)
        hu_names_free(ctx, &all.seen[side]);
    return status;
}

static hu_status read_sample(hu_context *ctx, const hu_file_source *source, const char *name,
                             const hu_source_options *options, hu_dump *dump)
{
    hu_path path;
    HU_TRY(hu_join_path(ctx, source->path, name, &path));
    hu_dump sample = {0};
    hu_status status = hu_is_folder(path.text)
                           ? read_batch(ctx, source, path.text, options, &sample)
                           : read_member(ctx, source, path.text, options, &sample);
    if (status == HU_OK)
        status = hu_dump_continue(ctx, dump, &sample);
    hu_dump_free(ctx, &sample);
    return status;
}

/* ONNX's test_data_set_0, and Polygraphy's 0000000000.json or 0000000000. */
static bool is_sample(const char *name)
{
    return hu_is_numbered(name, HU_SAMPLE_FOLDER, "") ||
           (strcspn(name, ".") == ITERATION_DIGITS &&
            (hu_is_numbered(name, "", "") || hu_is_numbered(name, "", ".json")));
}

static hu_status read_listed(hu_context *ctx, const hu_file_source *source,
                             const hu_listing *listing, const hu_source_options *options,
                             hu_dump *dump)
{
    for (size_t i = 0; i < listing->count; i++)
        if (is_sample(listing->names[i]))
            HU_TRY(read_sample(ctx, source, listing->names[i], options, dump));
    if (dump->count > 0)
        return HU_OK;
    HU_TRY(read_batch(ctx, source, source->path, options, dump));
    if (dump->batches->tensors.count == 0)
        return hu_fail(ctx, HU_INVALID, "%s: is a folder that holds no tensors", source->path);
    return HU_OK;
}

hu_status hu_read_folder(hu_context *ctx, const hu_file_source *source,
                         const hu_source_options *options, hu_dump *dump)
{
    hu_listing listing = {0};
    hu_status status = hu_list_folder(ctx, source->path, &listing);
    if (status == HU_OK)
        status = read_listed(ctx, source, &listing, options, dump);
    hu_listing_free(ctx, &listing);
    return status;
}
