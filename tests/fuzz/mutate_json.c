/* Changes one value of a JSON document. */
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/mutate.h"

enum { POOL_SIZE = 256 };

/* Where a value sits: under a key, or else at an index. */
typedef struct place {
    json_t *parent;
    json_t *value;
    const char *key;
    size_t index;
} place;

/* Values from earlier documents, each in an object under its key. */
static json_t *pool[POOL_SIZE];

/* Chooses among all places below `parent` with equal chances. */
/* NOLINTNEXTLINE(misc-no-recursion): Jansson limits the depth */
static void choose(json_t *parent, uint64_t *seen, place *chosen)
{
    place here = {parent};
    json_object_foreach(parent, here.key, here.value)
    {
        if (random_below(++*seen) == 0)
            *chosen = here;
        choose(here.value, seen, chosen);
    }
    here.key = NULL;
    json_array_foreach(parent, here.index, here.value)
    {
        if (random_below(++*seen) == 0)
            *chosen = here;
        choose(here.value, seen, chosen);
    }
}

static json_t *changed_string(const char *text, size_t length)
{
    static buffer bytes;
    bytes.size = 0;
    replace_bytes(&bytes, 0, 0, text, length);
    if (random_below(2) || !mutate_digits(&bytes))
        mutate_bytes(&bytes);
    json_t *string = json_stringn((const char *)bytes.data, bytes.size);
    return string ? string : json_string("\xc3\xa9");
}

static json_t *any_value(json_t *old)
{
    switch (random_below(8)) {
    case 0:
        return json_null();
    case 1:
        return json_boolean(random_below(2));
    case 2:
        return json_real(ldexp((double)edge_integer(0), (int)random_below(2000) - 1100));
    case 3:
        return random_below(2) ? json_array() : json_object();
    case 4:
        return json_pack("[O]", old);
    case 5:
        return changed_string("", 0);
    default:
        return json_integer(edge_integer(0));
    }
}

static json_t *similar_value(json_t *old)
{
    if (json_is_string(old))
        return changed_string(json_string_value(old), json_string_length(old));
    return json_is_integer(old) ? json_integer(edge_integer(json_integer_value(old)))
                                : any_value(old);
}

static void put(const place *at, json_t *value)
{
    if (at->key)
        json_object_set_new(at->parent, at->key, value);
    else
        json_array_set_new(at->parent, at->index, value);
}

/* A value under the same key takes this one's place, or any other is put beside it. */
static void graft(const place *at, bool same_key)
{
    const size_t first = random_below(POOL_SIZE);
    for (size_t i = 0; i < POOL_SIZE; i++) {
        json_t *kept = pool[(first + i) % POOL_SIZE];
        const char *key = json_object_iter_key(json_object_iter(kept));
        if (!key || (same_key && strcmp(key, at->key ? at->key : "") != 0))
            continue;
        json_t *copy = json_deep_copy(json_object_get(kept, key));
        put(same_key || !at->key ? at : &(place){at->parent, .key = key}, copy);
        return;
    }
}

static void repeat(const place *at)
{
    json_t *key = at->key ? changed_string(at->key, strlen(at->key)) : NULL;
    if (key)
        json_object_set_new(at->parent, json_string_value(key), json_deep_copy(at->value));
    else
        json_array_insert_new(at->parent, at->index, json_deep_copy(at->value));
    json_decref(key);
}

static void change(const place *at)
{
    json_t *kept = json_pack("{s:o}", at->key ? at->key : "", json_deep_copy(at->value));
    const uint64_t way = random_below(12);
    if (way == 0 && at->key)
        json_object_del(at->parent, at->key);
    else if (way == 0)
        json_array_remove(at->parent, at->index);
    else if (way == 1)
        repeat(at);
    else if (way == 2)
        put(at, any_value(at->value));
    else if (way <= 5)
        graft(at, way > 3);
    else
        put(at, similar_value(at->value));
    json_t **slot = &pool[random_below(POOL_SIZE)];
    json_decref(*slot);
    *slot = kept;
}

bool mutate_json(buffer *text)
{
    json_t *root = json_loadb((const char *)text->data, text->size, JSON_ALLOW_NUL, NULL);
    uint64_t seen = 0;
    place chosen = {0};
    choose(root, &seen, &chosen);
    if (chosen.value)
        change(&chosen);
    char *changed = chosen.value ? json_dumps(root, JSON_COMPACT) : NULL;
    const bool is_changed = changed != NULL;
    if (changed)
        replace_bytes(text, 0, text->size, changed, strlen(changed));
    free(changed);
    json_decref(root);
    return is_changed;
}
