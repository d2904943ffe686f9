/* How much memory may still be taken, by hu_alloc or by a library that allocates for itself. */
#ifndef HU_ORACLE_BASE_ROOM_H
#define HU_ORACLE_BASE_ROOM_H

#include "oracle/base/context.h"

/* The `max_memory` of a new context. The machine's is looked up only when much is asked for, since
 * that takes longer than a small call does. */
#define HU_MACHINES_MEMORY SIZE_MAX

/* Whether `count` more items fit under the context's limit. Nothing is set aside. */
bool hu_has_room(hu_context *ctx, size_t count, size_t size);

/* The same, as HU_OK or HU_LIMIT. */
hu_status hu_check_room(hu_context *ctx, size_t count, size_t size);

/* The least memory limit of the control groups that the file `groups` lists and of those above
 * them, with the hierarchies mounted at `root`; or SIZE_MAX. */
size_t hu_control_group_memory(const char *groups, const char *root);

#endif
