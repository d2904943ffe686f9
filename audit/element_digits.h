/* Exact values in decimal. Digits are cut, never rounded, so each one that is shown is certain. */
#ifndef HU_AUDIT_ELEMENT_DIGITS_H
#define HU_AUDIT_ELEMENT_DIGITS_H

#include "oracle/exact.h"

enum { HU_MOST_DIGITS = 200 };

/* A number's first digits, which are those of its magnitude. */
typedef struct hu_digits {
    bool is_negative;
    long exponent; /* of ten, at the first digit */
    int count;     /* 0 if not even that is certain */
    bool is_cut;   /* more follow */
    char digits[HU_MOST_DIGITS + 3];
} hu_digits;

/* Those that every number strictly between two has, or of the one where they are equal. */
hu_digits hu_digits_between(mpq_srcptr low, mpq_srcptr high);

/* How many leading digits two numbers share. */
int hu_shared_digits(const hu_digits *a, const hu_digits *b);

hu_digits hu_cut_digits(hu_digits number, int most);

/* "0.125" or "3.333...e-12"; `cut_mark` stands for the dots. Needs a digit. */
hu_list_text hu_digits_text(const hu_digits *number, const char *cut_mark);

/* An end of an interval to 20 digits, rounded away from the inside. */
hu_list_text hu_end_text(mpq_srcptr end, mpfr_rnd_t side);

#endif
