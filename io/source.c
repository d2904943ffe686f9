/* The syntax of a SOURCE. ':' and '=' may be part of a path, so what exists decides. */
#include "io/source.h"

#include <limits.h>
#include <sys/stat.h>

#include "io/formats.h"
#include "io/generate.h"
#include "io/path.h"
#include "io/typed.h"
#include "oracle/base/memory.h"
#include "oracle/convert.h"

enum { MOST_SUFFIXES = 2 };

static bool exists(const char *text, size_t length)
{
    char path[PATH_MAX];
    if (length >= sizeof path)
        return false;
    memcpy(path, text, length);
    path[length] = '\0';
    struct stat about;
    return hu_is_standard_input(path) || lstat(path, &about) == 0;
}

/* The length of the longest existing path in `PATH[:TYPE[:SHAPE]]`, or 0. */
static size_t existing_path_length(const char *source)
{
    size_t length = strlen(source);
    for (int suffixes = 0; !exists(source, length); suffixes++) {
        const char *colon = memrchr(source, ':', length);
        if (!colon || suffixes == MOST_SUFFIXES)
            return 0;
        length = (size_t)(colon - source);
    }
    return length;
}

static bool forces_path(const char *text)
{
    return text[0] == '/' || strncmp(text, "./", 2) == 0 || strncmp(text, "../", 3) == 0;
}

size_t hu_source_name_length(const char *argument)
{
    const size_t length = strcspn(argument, "=");
    if (!argument[length] || forces_path(argument) || existing_path_length(argument) > length)
        return 0;
    /* A file that is missing from a folder such as "lr=0.1". */
    if (hu_folder_length(argument) > length && exists(argument, hu_folder_length(argument)))
        return 0;
    const size_t kind_length = hu_recipe_kind_length(argument);
    const bool in_arguments =
        kind_length > 0 && argument[kind_length] == '(' && !memchr(argument, ')', length);
    return in_arguments ? 0 : length;
}

/* `suffixes` is `TYPE[:SHAPE]`, and is cut in two. */
static hu_status parse_suffixes(hu_context *ctx, char *suffixes, hu_file_source *file)
{
    char *shape = strchr(suffixes, ':');
    if (shape)
        *shape++ = '\0';
    file->has_dtype = true;
    file->has_shape = shape != NULL;
    if (hu_parse_shape(ctx, suffixes, &file->shape) == HU_OK)
        return hu_fail(ctx, HU_INVALID, "a type comes before the shape, as in %s:float32:%s",
                       file->path, suffixes);
    HU_TRY(hu_parse_dtype(ctx, suffixes, &file->dtype));
    return shape ? hu_parse_shape(ctx, shape, &file->shape) : HU_OK;
}

/* Where nothing exists, says what was most likely meant. `copy` of the source is cut to pieces. */
static hu_status report_missing(hu_context *ctx, const char *source, char *copy,
                                const hu_source_options *options, hu_dump *dump)
{
    bool has_shape = false;
    hu_file_source file = {.path = source};
    for (int suffixes = 0; suffixes < MOST_SUFFIXES && strrchr(copy, ':'); suffixes++) {
        char *suffix = strrchr(copy, ':');
        *suffix++ = '\0';
        if (hu_parse_shape(ctx, suffix, &file.shape) == HU_OK) {
            has_shape = true;
        } else if (hu_find_dtype(suffix, &file.dtype) && *copy &&
                   (has_shape || !strchr(copy, ':'))) {
            file.path = copy;
            break;
        }
    }
    if (has_shape && file.path == source && !forces_path(source))
        return hu_fail(ctx, HU_INVALID,
                       "%s: no such file, and the kinds of generated data are normal, uniform, "
                       "int, const and harmonic",
                       source);
    /* Opening it gives the cause, which may be a folder that cannot be searched. */
    return hu_read_file_source(ctx, &file, options, dump);
}

/* `copy` of the source is cut to pieces. */
static hu_status read_path(hu_context *ctx, const char *source, char *copy,
                           const hu_source_options *options, bool takes_untyped, hu_dump *dump)
{
    const size_t length = existing_path_length(source);
    if (length == 0)
        return report_missing(ctx, source, copy, options, dump);
    hu_file_source file = {.path = copy, .takes_untyped = takes_untyped};
    if (source[length]) {
        copy[length] = '\0';
        const hu_status status = parse_suffixes(ctx, copy + length + 1, &file);
        if (status != HU_OK)
            return hu_fail_within(ctx, status, "%s", source);
    }
    return hu_read_file_source(ctx, &file, options, dump);
}

static hu_status add_generated(hu_context *ctx, const hu_recipe *recipe,
                               const hu_source_options *options, hu_dump *dump)
{
    hu_batch *batch;
    HU_TRY(hu_dump_add(ctx, dump, NULL, 0, &batch));
    hu_tensor *tensor;
    HU_TRY(options->shapes_only
               ? hu_tensor_zeros(ctx, recipe->dtype, &recipe->shape, &tensor)
               : hu_generate(ctx, recipe, options->seed, options->position, &tensor));
    return hu_tensor_list_give(ctx, &batch->tensors, "", tensor);
}

static hu_status add_typed(hu_context *ctx, const char *source, hu_dump *dump)
{
    hu_batch *batch;
    HU_TRY(hu_dump_add(ctx, dump, NULL, 0, &batch));
    hu_tensor *tensor;
    HU_TRY(hu_parse_typed_tensor(ctx, source, &tensor));
    return hu_tensor_list_give(ctx, &batch->tensors, "", tensor);
}

static hu_status read_any(hu_context *ctx, const char *source, const hu_source_options *options,
                          bool takes_untyped, hu_dump *dump)
{
    if (!*source)
        return hu_fail(ctx, HU_INVALID, "a file's name is empty");
    if (*source == '[' && existing_path_length(source) == 0) {
        const hu_status status = add_typed(ctx, source, dump);
        return status == HU_OK ? HU_OK : hu_fail_within(ctx, status, "%.200s", source);
    }
    if (hu_recipe_kind_length(source) > 0) {
        hu_recipe recipe;
        hu_status status = hu_parse_recipe(ctx, source, &recipe);
        /* What is not valid as generated data may still be a file, such as "normal(1).npy". */
        if (status != HU_INVALID || existing_path_length(source) == 0) {
            if (status == HU_OK)
                status = add_generated(ctx, &recipe, options, dump);
            return status == HU_OK ? HU_OK : hu_fail_within(ctx, status, "%s", source);
        }
    }
    char *copy;
    hu_status status = hu_copy_string(ctx, source, strlen(source), &copy);
    if (status != HU_OK)
        return hu_fail_within(ctx, status, "%s", source);
    status = read_path(ctx, source, copy, options, takes_untyped, dump);
    hu_free(ctx, copy);
    return status;
}

/* Moves all the tensors of a dump's only batch, or nothing. */
static hu_status move_tensors(hu_context *ctx, hu_dump *dump, hu_tensor_list *to)
{
    if (dump->count > 1) {
        size_t runners = 0;
        for (size_t i = 0; i < dump->count; i++)
            runners += dump->batches[i].sample == 0;
        return hu_fail(ctx, HU_INVALID, "holds %zu %s, but only one can be used here",
                       runners > 1 ? runners : dump->count, runners > 1 ? "runners" : "samples");
    }
    hu_tensor_list *from = &dump->batches->tensors;
    if (from->count == 0)
        return hu_fail(ctx, HU_INVALID, "holds no tensors");
    HU_TRY(hu_reserve(ctx, to->count + from->count, sizeof *to->items, &to->items, &to->capacity));
    for (size_t i = 0; i < from->count; i++)
        to->items[to->count++] = from->items[i];
    from->count = 0;
    return HU_OK;
}

hu_status hu_read_source(hu_context *ctx, const char *source, const hu_source_options *options,
                         hu_tensor_list *list)
{
    hu_dump dump = {0};
    hu_status status = read_any(ctx, source, options, false, &dump);
    if (status == HU_OK) {
        status = move_tensors(ctx, &dump, list);
        if (status != HU_OK)
            hu_prefix_error(ctx, "%s", source);
    }
    hu_dump_free(ctx, &dump);
    return status;
}

hu_status hu_read_dump(hu_context *ctx, const char *source, const hu_source_options *options,
                       hu_dump *dump)
{
    return read_any(ctx, source, options, true, dump);
}
