/* Limits on work. A broadcast view or a window's padding takes no memory, so a few bytes of a model
 * could otherwise ask for years of it. */
#ifndef HU_OPS_WORK_H
#define HU_OPS_WORK_H

#include "ops/op.h"

/* Refuses an output that would take too much work to evaluate. */
hu_status hu_check_work(hu_context *ctx, const hu_meaning *meaning);

/* Refuses a pool whose windows are far larger than its input, if each tap is a term. */
hu_status hu_check_overhang(hu_context *ctx, const hu_meaning *meaning);

#endif
