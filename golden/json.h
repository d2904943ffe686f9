/* Jansson, as suites and manifests use it. */
#ifndef HU_GOLDEN_JSON_H
#define HU_GOLDEN_JSON_H

#include <jansson.h>

#include "oracle/base/text.h"

/* Jansson's calls fail only for want of memory. */
static inline hu_status hu_json_check(hu_context *ctx, bool succeeded)
{
    return succeeded ? HU_OK : hu_out_of_memory(ctx);
}

/* Takes over `value`, which may be NULL, even on failure. */
static inline hu_status hu_json_set(hu_context *ctx, json_t *object, const char *key, json_t *value)
{
    return hu_json_check(ctx, json_object_set_new(object, key, value) == 0);
}

/* Empty where the key holds no string. */
static inline const char *hu_json_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* A new object with the same members, or NULL. Jansson's copies leave out what memory was lacking
 * for. */
json_t *hu_json_copy(const json_t *object);

/* On one line, and the same with every version of Jansson. */
void hu_put_json(hu_text *text, const json_t *value);

/* 64 bits that depend on neither the order of the keys nor the machine. */
hu_status hu_hash_json(hu_context *ctx, const json_t *value, uint64_t *hash);

/* Reads an object whose `key` is a version from 1 to `newest`. Give up *root even on failure.
 * Errors do not name the file. */
hu_status hu_read_versioned(hu_context *ctx, const char *path, const char *key, int newest,
                            json_t **root);

/* A new array of an object's values, in the order of their keys' bytes. */
hu_status hu_sorted_values(hu_context *ctx, const json_t *object, json_t **sorted);

#endif
