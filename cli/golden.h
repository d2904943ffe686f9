/* `halfulp golden`, whose second word is the action. */
#ifndef HU_CLI_GOLDEN_H
#define HU_CLI_GOLDEN_H

#include "cli/commands.h"

/* Each action is a command called as in "golden make". NULL past the last. */
const command *golden_action_at(size_t index);

/* The one of that word, or NULL. */
const command *golden_action_named(const char *word);

/* For when the second word is none of them. */
hu_status run_golden_without_action(invocation *call);

#endif
