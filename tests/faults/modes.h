/* States of a thread that could change a result: rounding modes, flushing, traps, and MPFR's range.
 */
#ifndef HU_TESTS_FAULTS_MODES_H
#define HU_TESTS_FAULTS_MODES_H

#include <stdbool.h>

#include "halfulp.h"

/* From 1; 0 is the usual state. False past the last. */
bool set_mode(long number);

/* Differs between any two states, and once an exception's flag is raised. */
uint64_t current_mode(void);

/* Callbacks that leave the planned state behind. */
extern const hu_allocator meddling_allocator;
int meddling_progress(void *user, const char *stage, double done);

#endif
