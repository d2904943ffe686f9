/* The fast engine for running sums, in time linear in the outputs. */
#ifndef HU_ORACLE_FAST_RUNNING_H
#define HU_ORACLE_FAST_RUNNING_H

#include "oracle/sum.h"

hu_status hu_evaluate_running(hu_context *ctx, const hu_sum *sum, hu_tensor *output,
                              hu_tier_counts *counts);

#endif
