/* Reads protobuf's wire format in place. A message is checked once against a schema; after that its
 * fields are read without errors. */
#ifndef HU_IO_ONNX_WIRE_H
#define HU_IO_ONNX_WIRE_H

#include "ops/graph.h"

typedef enum hu_wire { HU_VARINT = 0, HU_FIXED64 = 1, HU_BYTES = 2, HU_FIXED32 = 5 } hu_wire;

/* For "%.*s". */
#define HU_QUOTED(excerpt) \
    (int)((excerpt).size < 1000 ? (excerpt).size : 1000), (const char *)(excerpt).data

typedef struct hu_field {
    int number; /* 0 for a field that is absent */
    hu_wire wire;
    uint64_t bits;    /* of a number */
    hu_excerpt bytes; /* the payload, whose data is never NULL */
    hu_excerpt whole; /* with its tag and length */
} hu_field;

typedef struct hu_schema hu_schema;

typedef struct hu_field_schema {
    int number;
    hu_wire wire;
    bool repeats; /* numbers may then be packed */
    const hu_schema *message;
} hu_field_schema;

enum { HU_MAX_FIELDS = 20 };

struct hu_schema {
    const char *name;
    hu_field_schema fields[HU_MAX_FIELDS];
};

/* Is shown each message of one schema, once that message has been checked. */
typedef struct hu_visitor {
    const hu_schema *schema;
    hu_status (*visit)(void *user, hu_excerpt message);
    void *user;
} hu_visitor;

/* Checks a whole file and every message in it. `visitor` may be NULL. */
hu_status hu_check_message(hu_context *ctx, hu_excerpt file, const hu_schema *schema,
                           const hu_visitor *visitor);

/* 1 << number for each outer field, if all fit the schema; else 0. The last may be cut short, and
 * `unknown` says whether the schema lacks any. */
uint32_t hu_outer_fields(hu_excerpt file, const hu_schema *schema, bool *unknown);

/* Each takes a field off the front of `rest`: any, or the next of that number. */
bool hu_next_field(hu_excerpt *rest, hu_field *field);
bool hu_next_numbered(hu_excerpt *rest, int number, hu_field *field);

/* The last one, which is the one that counts. One that is absent is zero and empty. */
hu_field hu_find_field(hu_excerpt message, int number);

/* The numbers of a repeated field, packed or not. Start with {message, number, wire}. */
typedef struct hu_repeats {
    hu_excerpt rest;
    int number;
    hu_wire wire;
    hu_excerpt packed;
} hu_repeats;

bool hu_next_repeat(hu_repeats *repeats, uint64_t *bits);
int64_t hu_count_repeats(hu_repeats repeats);

uint64_t hu_little_endian(const unsigned char *bytes, size_t size);
hu_excerpt hu_excerpt_of_bytes(const hu_tensor *bytes);
bool hu_excerpt_is(hu_excerpt excerpt, const char *text);

/* Refuses text with a zero byte in it. */
hu_status hu_excerpt_copy(hu_context *ctx, hu_excerpt text, char **copy);

#endif
