#include "io/onnx/wire.h"

#include "oracle/base/memory.h"

/* The depth is the one at which protobuf's own parser gives up. */
enum { LONGEST_VARINT = 10, DEEPEST = 100, LAST_FIELD_NUMBER = (1 << 29) - 1 };

typedef enum outcome { TAKEN, CUT_SHORT, MALFORMED } outcome;

static hu_excerpt take(hu_excerpt *rest, size_t size)
{
    const hu_excerpt front = {rest->data, size};
    *rest = (hu_excerpt){rest->data + size, rest->size - size};
    return front;
}

uint64_t hu_little_endian(const unsigned char *bytes, size_t size)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < size; i++)
        bits |= (uint64_t)bytes[i] << 8 * i;
    return bits;
}

static outcome take_number(hu_excerpt *rest, hu_wire wire, uint64_t *bits)
{
    *bits = 0;
    if (wire != HU_VARINT) {
        const size_t size = wire == HU_FIXED32 ? 4 : 8;
        if (rest->size < size)
            return CUT_SHORT;
        *bits = hu_little_endian(take(rest, size).data, size);
        return TAKEN;
    }
    for (int i = 0; i < LONGEST_VARINT; i++) {
        if (rest->size == 0)
            return CUT_SHORT;
        const unsigned char byte = *take(rest, 1).data;
        *bits |= (uint64_t)(byte & 0x7f) << 7 * i;
        if (byte < 0x80)
            return TAKEN;
    }
    return MALFORMED;
}

/* A field that is cut short after its tag has its number, and in `bits` the length it claims. */
static outcome take_field(hu_excerpt *rest, hu_field *field)
{
    const unsigned char *start = rest->data;
    *field = (hu_field){.bytes = {start, 0}};
    uint64_t tag;
    outcome result = take_number(rest, HU_VARINT, &tag);
    if (result != TAKEN)
        return result;
    const hu_wire wire = (hu_wire)(tag & 7);
    if (tag >> 3 == 0 || tag >> 3 > LAST_FIELD_NUMBER || (wire > HU_BYTES && wire != HU_FIXED32))
        return MALFORMED;
    field->number = (int)(tag >> 3);
    field->wire = wire;
    result = take_number(rest, wire == HU_BYTES ? HU_VARINT : wire, &field->bits);
    if (result != TAKEN)
        return result;
    if (wire == HU_BYTES) {
        if (field->bits > rest->size)
            return CUT_SHORT;
        field->bytes = take(rest, (size_t)field->bits);
    }
    field->whole = (hu_excerpt){start, (size_t)(rest->data - start)};
    return TAKEN;
}

static const hu_field_schema *describe(const hu_schema *schema, int number)
{
    for (int i = 0; i < HU_MAX_FIELDS && schema->fields[i].number; i++)
        if (schema->fields[i].number == number)
            return &schema->fields[i];
    return NULL;
}

static bool has_right_wire(const hu_field_schema *described, const hu_field *field)
{
    return field->wire == described->wire || (field->wire == HU_BYTES && described->repeats);
}

static bool is_well_packed(hu_excerpt packed, hu_wire wire)
{
    if (wire != HU_VARINT)
        return packed.size % (wire == HU_FIXED32 ? 4 : 8) == 0;
    for (uint64_t bits; packed.size > 0;)
        if (take_number(&packed, wire, &bits) != TAKEN)
            return false;
    return true;
}

typedef struct checker {
    hu_context *ctx;
    hu_excerpt file;
    const hu_visitor *visitor;
} checker;

static hu_status damaged(const checker *check, const unsigned char *at, const hu_schema *schema,
                         const char *fault)
{
    return hu_fail(check->ctx, HU_INVALID, "is damaged at byte %td: a field of a %s %s",
                   at - check->file.data, schema->name, fault);
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than DEEPEST. */
static hu_status check_message(const checker *check, hu_excerpt message, const hu_schema *schema,
                               int depth)
{
    if (depth > DEEPEST)
        return hu_fail(check->ctx, HU_LIMIT, "is nested more than %d deep", DEEPEST);
    HU_TRY(hu_check_cancelled(check->ctx));
    uint32_t seen = 0;
    for (hu_excerpt rest = message; rest.size > 0;) {
        const unsigned char *at = rest.data;
        hu_field field;
        const outcome result = take_field(&rest, &field);
        if (result == CUT_SHORT && depth == 0)
            return hu_fail(check->ctx, HU_INVALID,
                           "is cut short: it ends after %zu bytes, inside the field at byte %td",
                           message.size, at - message.data);
        if (result != TAKEN)
            return damaged(check, at, schema,
                           result == CUT_SHORT ? "runs past its end" : "is malformed");
        const hu_field_schema *described = describe(schema, field.number);
        if (!described)
            continue;
        if (!has_right_wire(described, &field))
            return damaged(check, at, schema, "has the wrong type");
        if (field.wire != described->wire && !is_well_packed(field.bytes, described->wire))
            return damaged(check, at, schema, "holds a broken number");
        if (!described->message)
            continue;
        /* Protobuf would merge the two. No writer does that, and reading just one would be wrong.
         */
        const uint32_t bit = UINT32_C(1) << (described - schema->fields);
        if (!described->repeats && (seen & bit))
            return damaged(check, at, schema, "comes twice");
        seen |= bit;
        HU_TRY(check_message(check, field.bytes, described->message, depth + 1));
    }
    const hu_visitor *visitor = check->visitor;
    return visitor && visitor->schema == schema ? visitor->visit(visitor->user, message) : HU_OK;
}

hu_status hu_check_message(hu_context *ctx, hu_excerpt file, const hu_schema *schema,
                           const hu_visitor *visitor)
{
    return check_message(&(checker){ctx, file, visitor}, file, schema, 0);
}

uint32_t hu_outer_fields(hu_excerpt file, const hu_schema *schema, bool *unknown)
{
    uint32_t present = 0;
    *unknown = false;
    for (outcome result = TAKEN; result == TAKEN && file.size > 0;) {
        hu_field field;
        result = take_field(&file, &field);
        const hu_field_schema *described = describe(schema, field.number);
        if (result == MALFORMED || (described && !has_right_wire(described, &field)))
            return 0;
        if (described)
            present |= UINT32_C(1) << field.number;
        else
            *unknown |= field.number != 0;
    }
    return present;
}

bool hu_next_field(hu_excerpt *rest, hu_field *field)
{
    return rest->size > 0 && take_field(rest, field) == TAKEN;
}

bool hu_next_numbered(hu_excerpt *rest, int number, hu_field *field)
{
    while (hu_next_field(rest, field))
        if (field->number == number)
            return true;
    return false;
}

hu_field hu_find_field(hu_excerpt message, int number)
{
    hu_field last = {.bytes = {(const unsigned char *)"", 0}};
    for (hu_field field; hu_next_numbered(&message, number, &field);)
        last = field;
    return last;
}

bool hu_next_repeat(hu_repeats *repeats, uint64_t *bits)
{
    while (repeats->packed.size == 0) {
        hu_field field;
        if (!hu_next_numbered(&repeats->rest, repeats->number, &field))
            return false;
        *bits = field.bits;
        if (field.wire != HU_BYTES)
            return true;
        repeats->packed = field.bytes;
    }
    return take_number(&repeats->packed, repeats->wire, bits) == TAKEN;
}

int64_t hu_count_repeats(hu_repeats repeats)
{
    int64_t count = 0;
    for (uint64_t bits; hu_next_repeat(&repeats, &bits);)
        count++;
    return count;
}

hu_excerpt hu_excerpt_of_bytes(const hu_tensor *bytes)
{
    return (hu_excerpt){bytes->data, hu_tensor_bytes(bytes)};
}

bool hu_excerpt_is(hu_excerpt excerpt, const char *text)
{
    return excerpt.size == strlen(text) && memcmp(excerpt.data, text, excerpt.size) == 0;
}

hu_status hu_excerpt_copy(hu_context *ctx, hu_excerpt text, char **copy)
{
    *copy = NULL;
    if (memchr(text.data, '\0', text.size))
        return hu_fail(ctx, HU_INVALID, "the name '%.*s...' holds a zero byte", HU_QUOTED(text));
    return hu_copy_string(ctx, (const char *)text.data, text.size, copy);
}
