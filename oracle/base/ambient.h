/* The thread's ambient state that could change a result: the floating-point environment (rounding
 * mode, flush-to-zero, traps), MPFR's exponent range and flags, and the locale. Every public entry
 * point and every worker sets it to known values and puts the caller's back afterwards. */
#ifndef HU_ORACLE_BASE_AMBIENT_H
#define HU_ORACLE_BASE_AMBIENT_H

#include <fenv.h>
#include <locale.h>

typedef struct hu_ambient {
    fenv_t environment;
    long mpfr_min_exponent;
    long mpfr_max_exponent;
    unsigned mpfr_saved_flags;
    locale_t caller_locale;
    locale_t c_locale;
} hu_ambient;

void hu_ambient_enter(hu_ambient *saved);
void hu_ambient_leave(const hu_ambient *saved);

/* Runs the caller's own code, which may leave any of that changed. */
#define HU_CALL_BACK(statement)   \
    do {                          \
        hu_ambient ours_;         \
        hu_ambient_enter(&ours_); \
        statement;                \
        hu_ambient_leave(&ours_); \
    } while (0)

#endif
