/* What --help and the man page both say, beyond the tables of commands and options. */
#ifndef HU_CLI_HELP_TEXT_H
#define HU_CLI_HELP_TEXT_H

#include "halfulp.h"

typedef struct definition {
    const char *term;
    const char *meaning;
} definition;

/* Completes "halfulp: ". */
extern const char purpose[];
extern const char about_switches[];
extern const char about_subjects[];

/* Each ends with an entry of NULLs. */
extern const definition source_forms[];
extern const definition exit_codes[];
extern const definition variables[];
extern const hu_option program_flags[]; /* those that the library never sees */

/* The groups of options that go with any SUBJECT, and then NULL. */
extern const char *const subject_groups[];

#endif
