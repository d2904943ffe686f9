/* Changes one field of a protobuf message at any depth, and the lengths around it. It knows no
 * schema: whatever parses as a message is taken for one. */
#include <string.h>

#include "oracle/base/context.h"
#include "oracle/base/random.h"
#include "tests/fuzz/mutate.h"

enum { VARINT = 0, FIXED64 = 1, DELIMITED = 2, FIXED32 = 5 };
enum { DEEPEST = 10, POOL_SIZE = 1024, LONGEST_KEPT = 256 };

/* Offsets in the outermost message. */
typedef struct field {
    size_t start;
    size_t after_key;
    size_t contents;
    size_t end;
    uint64_t key;
    uint64_t value; /* of a varint */
    uint64_t kind;  /* a hash of the keys that lead to it */
    uint64_t outer_kind;
} field;

/* A field, after those that hold it. */
typedef struct path {
    field steps[DEEPEST];
    int depth;
} path;

/* Fields of earlier messages. */
static struct {
    uint64_t kind, outer_kind;
    size_t size;
    uint8_t data[LONGEST_KEPT];
} pool[POOL_SIZE];

static bool get_varint(const uint8_t *data, size_t *at, size_t end, uint64_t *value)
{
    *value = 0;
    for (int shift = 0; *at < end && shift < 64; shift += 7) {
        *value |= (uint64_t)(data[*at] & 0x7f) << shift;
        if (data[(*at)++] < 0x80)
            return true;
    }
    return false;
}

static void put_varint(buffer *message, size_t from, size_t to, uint64_t value)
{
    uint8_t bytes[10];
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[size++] = (uint8_t)(value | 0x80);
    bytes[size++] = (uint8_t)value;
    replace_bytes(message, from, to - from, bytes, size);
}

static bool get_field(const uint8_t *data, size_t at, size_t end, field *found)
{
    *found = (field){.start = at};
    if (!get_varint(data, &at, end, &found->key) || found->key < 8 || found->key >= 32 << 3)
        return false;
    found->after_key = at;
    const uint64_t type = found->key % 8;
    if ((type == VARINT || type == DELIMITED) ? !get_varint(data, &at, end, &found->value)
                                              : type != FIXED32 && type != FIXED64)
        return false;
    const uint64_t size = type == DELIMITED ? found->value
                          : type == VARINT  ? 0
                          : type == FIXED32 ? 4
                                            : 8;
    found->contents = at;
    found->end = at + size;
    return size <= end - at;
}

static bool is_message(const uint8_t *data, size_t at, size_t end)
{
    for (field each; at < end; at = each.end)
        if (!get_field(data, at, end, &each))
            return false;
    return true;
}

/* Chooses among all fields, and favours numbers. */
/* NOLINTNEXTLINE(misc-no-recursion): at most DEEPEST levels */
static void choose(const uint8_t *data, size_t at, size_t end, path *here, uint64_t *seen,
                   path *chosen)
{
    if (here->depth == DEEPEST || !is_message(data, at, end))
        return;
    const uint64_t outer_kind = here->depth > 0 ? here->steps[here->depth - 1].kind : 0;
    field *each = &here->steps[here->depth++];
    for (; at < end && get_field(data, at, end, each); at = each->end) {
        each->outer_kind = outer_kind;
        each->kind = hu_random_stream(outer_kind, each->key).state;
        const uint64_t weight = each->key % 8 == DELIMITED ? 1 : 3;
        if (random_below(*seen += weight) < weight)
            *chosen = *here;
        if (each->key % 8 == DELIMITED)
            choose(data, each->contents, each->end, here, seen, chosen);
    }
    here->depth--;
}

static void change_value(buffer *message, const field *at)
{
    static const float reals[] = {0,
                                  -0.0F,
                                  1,
                                  -1,
                                  0.5F,
                                  2.5F,
                                  1e-45F,
                                  1e-5F,
                                  3e9F,
                                  1e19F,
                                  3e38F,
                                  __builtin_inff(),
                                  -__builtin_inff(),
                                  __builtin_nanf("")};
    static buffer contents;
    const uint64_t type = at->key % 8;
    const size_t size = at->end - at->contents;
    if (type == VARINT) {
        put_varint(message, at->after_key, at->end, (uint64_t)edge_integer((int64_t)at->value));
    } else if (size >= 4 && size % 4 == 0 && (type != DELIMITED || random_below(2))) {
        memcpy(message->data + at->contents + 4 * random_below(size / 4),
               &reals[random_below(HU_COUNT(reals))], 4);
    } else {
        contents.size = 0;
        replace_bytes(&contents, 0, 0, message->data + at->contents, size);
        mutate_bytes(&contents);
        replace_bytes(message, at->contents, size, contents.data, contents.size);
        put_varint(message, at->after_key, at->contents, contents.size);
    }
}

/* An earlier field of the same kind takes this one's place, or one of its siblings joins it. */
static void graft(buffer *message, const field *at, bool replaces)
{
    const size_t first = random_below(POOL_SIZE);
    for (size_t i = 0; i < POOL_SIZE; i++) {
        const size_t slot = (first + i) % POOL_SIZE;
        if (replaces ? pool[slot].kind == at->kind : pool[slot].outer_kind == at->outer_kind) {
            replace_bytes(message, at->start, replaces ? at->end - at->start : 0, pool[slot].data,
                          pool[slot].size);
            return;
        }
    }
}

static void change(buffer *message, const field *at)
{
    const size_t size = at->end - at->start;
    const size_t slot = random_below(POOL_SIZE);
    const bool is_kept = size <= LONGEST_KEPT;
    if (is_kept) {
        pool[slot].kind = at->kind;
        pool[slot].outer_kind = at->outer_kind;
        pool[slot].size = size;
        memcpy(pool[slot].data, message->data + at->start, size);
    }
    const uint64_t way = random_below(at->key % 8 == DELIMITED ? 7 : 16);
    if (way == 0)
        replace_bytes(message, at->start, size, "", 0);
    else if (way == 1 && is_kept)
        replace_bytes(message, at->start, 0, pool[slot].data, size);
    else if (way <= 4)
        graft(message, at, way > 2);
    else
        change_value(message, at);
}

bool mutate_protobuf(buffer *message)
{
    path here = {0};
    path chosen = {0};
    uint64_t seen = 0;
    choose(message->data, 0, message->size, &here, &seen, &chosen);
    if (chosen.depth == 0)
        return false;
    const size_t old_size = message->size;
    change(message, &chosen.steps[chosen.depth - 1]);
    for (int step = chosen.depth - 2; step >= 0; step--) {
        const field *outer = &chosen.steps[step];
        put_varint(message, outer->after_key, outer->contents,
                   outer->value + message->size - old_size);
    }
    return true;
}
