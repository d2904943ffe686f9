/* A fuzzer's input as several files. The first has no name; a line "@@ NAME" starts each other. */
#ifndef HU_TESTS_FUZZ_BUNDLE_H
#define HU_TESTS_FUZZ_BUNDLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MOST_PARTS = 16, NAME_SIZE = 128 };

typedef struct part {
    char name[NAME_SIZE];
    const uint8_t *data;
    size_t size;
} part;

typedef struct bundle {
    part parts[MOST_PARTS];
    size_t count;
} bundle;

/* The parts point into `data`. */
void split_bundle(const uint8_t *data, size_t size, const char *first_name, bundle *input);

/* Both write in the working folder, and pass over a name that does not fit there. A bundle leaves
 * out an empty first part that others follow. */
void write_part(const part *file);
void write_bundle(const bundle *input);

/* The part as a string, which the caller frees. */
char *part_text(const part *file);

#endif
