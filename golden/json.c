#include "golden/json.h"

#include <stdlib.h>

#include "audit/report.h"
#include "golden/sha256.h"
#include "io/dumps/json.h"
#include "io/foreign.h"
#include "io/input_file.h"
#include "oracle/base/memory.h"

static void put(hu_text *text, const json_t *value, size_t flags)
{
    flags |= JSON_COMPACT | JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(17);
    if (!hu_json_dump(text, value, flags) && text->status == HU_OK)
        text->status = hu_json_check(text->ctx, false);
}

json_t *hu_json_copy(const json_t *object)
{
    return hu_json_merge(json_object(), json_incref((json_t *)object));
}

void hu_put_json(hu_text *text, const json_t *value)
{
    put(text, value, JSON_PRESERVE_ORDER);
}

hu_status hu_hash_json(hu_context *ctx, const json_t *value, uint64_t *hash)
{
    hu_text text = {.ctx = ctx};
    put(&text, value, JSON_SORT_KEYS);
    const hu_status status = text.status;
    *hash = hu_short_hash(hu_text_string(&text));
    hu_text_free(&text);
    return status;
}

hu_status hu_read_versioned(hu_context *ctx, const char *path, const char *key, int newest,
                            json_t **root)
{
    hu_input_file file;
    hu_bytes bytes = {0};
    *root = NULL;
    HU_TRY(hu_input_open(ctx, path, &file));
    /* Before all is read, since a device may be endless. */
    hu_status status = hu_refuse_foreign(ctx, file.head, file.head_size, HU_WANT_JSON);
    if (status == HU_OK)
        status = hu_input_read_all(&file, &bytes);
    hu_input_close(&file);
    if (status == HU_OK)
        status = hu_json_load(ctx, (const char *)bytes.data, bytes.size, root);
    hu_free(ctx, bytes.data);
    HU_TRY(status);
    const json_int_t version = json_integer_value(json_object_get(*root, key));
    if (version < 1)
        return hu_fail(ctx, HU_INVALID, "is no %s: that is an object with the version \"%s\": %d",
                       key, key, newest);
    if (version > newest)
        return hu_fail(ctx, HU_UNSUPPORTED,
                       "is a %s of version %lld, and this halfulp reads up to %d: use a newer one",
                       key, (long long)version, newest);
    return HU_OK;
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

hu_status hu_sorted_values(hu_context *ctx, const json_t *object, json_t **sorted)
{
    const char **keys;
    HU_TRY(hu_alloc(ctx, json_object_size(object), sizeof *keys, (void *)&keys));
    size_t count = 0;
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)object, key, value) keys[count++] = key;
    qsort((void *)keys, count, sizeof *keys, compare_keys);
    *sorted = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append(*sorted, json_object_get(object, keys[i]));
    hu_free(ctx, (void *)keys);
    return hu_json_check(ctx, *sorted && json_array_size(*sorted) == count);
}
