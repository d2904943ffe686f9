/* Numbers as people type them, or save them in a column of text or CSV. docs/study.md has the
 * rules. What could be read in two ways is refused, with the flag that settles it. */
#ifndef HU_IO_NUMBERS_NUMBERS_H
#define HU_IO_NUMBERS_NUMBERS_H

#include "io/input_file.h"
#include "oracle/base/text.h"

/* All zeros leave everything to be found out. */
typedef struct hu_column_options {
    char *column;   /* a name, a position from 1, or "all" */
    char delimiter; /* ' ' is any run of blanks, and '\n' is none */
    char decimal;
    int64_t first_line;
    int64_t last_line;
} hu_column_options;

/* Start with the context of the two texts. */
typedef struct hu_numbers {
    hu_text spellings; /* as strtod reads them, each ending in a newline */
    int64_t count;
    hu_text notes; /* a line for each file, on how it was read */
} hu_numbers;

/* Whether a file that starts so is text. */
bool hu_is_text(const unsigned char *head, size_t size);

/* Both append. An error starts with `name`, or with the word. */
hu_status hu_read_numbers(const hu_bytes *file, const char *name, const hu_column_options *options,
                          hu_numbers *numbers);
hu_status hu_read_typed_numbers(const char *word, const hu_column_options *options,
                                hu_numbers *numbers);

#endif
