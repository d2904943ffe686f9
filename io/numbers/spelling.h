/* One number, with its signs, separators and currency. */
#ifndef HU_IO_NUMBERS_SPELLING_H
#define HU_IO_NUMBERS_SPELLING_H

#include "io/numbers/cells.h"

enum { HU_LONGEST_NUMBER = 1200 }; /* any float64 fits, written out in full */

typedef struct hu_spelling {
    char text[HU_LONGEST_NUMBER + 1];
} hu_spelling;

/* Whether the cell is a number if `decimal` is its decimal mark; and if so, as strtod reads it. An
 * exponent is at most 9999. */
bool hu_spell_number(hu_cell cell, char decimal, hu_spelling *plain);

/* The same, with either mark if `decimal` is 0. */
bool hu_is_number(hu_cell cell, char decimal);

/* One number with something around it, as in "12%", "(2.5)" or "USD 2.50"; not "Q1" or a date. */
bool hu_is_quantity(hu_cell cell);

/* Empty, or a word for a missing value. */
bool hu_is_blank(hu_cell cell);

#endif
