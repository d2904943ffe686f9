/* Changes to an input that keep its outer syntax, so that they reach the code behind it. */
#ifndef HU_TESTS_FUZZ_MUTATE_H
#define HU_TESTS_FUZZ_MUTATE_H

#include "tests/fuzz/bundle.h"

enum { LONGEST_INPUT = 1 << 15 };

/* Bytes with room to grow. What does not fit is dropped. */
typedef struct buffer {
    uint8_t data[LONGEST_INPUT];
    size_t size;
} buffer;

void replace_bytes(buffer *bytes, size_t at, size_t length, const void *with, size_t size);

/* By libFuzzer's own mutations, with its dictionary. */
void mutate_bytes(buffer *bytes);

uint64_t random_below(uint64_t bound);

/* A small number, one near `old`, or one at the edge of a type. */
int64_t edge_integer(int64_t old);

/* Changes one decimal number in a text. This and the next two return false if they cannot. */
bool mutate_digits(buffer *text);
bool mutate_json(buffer *text);
bool mutate_protobuf(buffer *message);

/* Changes one part of a bundle, in the way that suits it. */
void mutate_input(buffer *input, const char *first_name, unsigned seed);

#endif
