/* The commands: each turns its arguments into calls of the library, and gives back a report. */
#ifndef HU_CLI_COMMANDS_H
#define HU_CLI_COMMANDS_H

#include "cli/arguments.h"

/* One run of the program. */
typedef struct invocation {
    hu_context *context;
    const arguments *given;
    const struct command *command;
    hu_report *report;
    bool wrote_standard_output; /* with a tensor, so that the report has no place there */
    char usage_error[512];      /* where set, it stands in for the context's error */
} invocation;

typedef struct command {
    const char *name;
    const char *usage;
    const char *summary;
    const char *example;
    bool takes_subject;
    bool has_options; /* a group of its name, which for `shape` would be the operator's */
    bool judges;      /* the exit code follows the report's verdict */
    const hu_option *own_flag;
    hu_status (*run)(invocation *call);
} command;

/* NULL past the last, and for an unknown name. */
const command *command_at(size_t index);
const command *command_named(const char *name);

hu_status usage_error(invocation *call, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The problem, and then the command's usage. */
hu_status fail_usage(invocation *call, const char *problem);

/* "-", or the file that standard output is. */
bool is_standard_output(const char *path);

#endif
