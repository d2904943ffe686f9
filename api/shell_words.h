/* A command line that can be pasted into a POSIX shell. What cannot be shown on one line takes the
 * $'...' of bash and zsh. */
#ifndef HU_API_SHELL_WORDS_H
#define HU_API_SHELL_WORDS_H

#include "oracle/base/text.h"

/* Each appends a space first. */
void hu_add_shell_word(hu_text *command, const char *word);
void hu_add_shell_flag(hu_text *command, const char *flag, const char *value);

#endif
