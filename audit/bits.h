/* A result's effective number of bits and its signed bias. docs/verdicts.md defines both. */
#ifndef HU_AUDIT_BITS_H
#define HU_AUDIT_BITS_H

#include "audit/result.h"
#include "audit/sample.h"

void hu_measure_sum_bits(const hu_sum_case *audited, const hu_sample *sample, hu_result *result);

/* Both are row-major, and of one float type and shape. */
void hu_measure_function_bits(const hu_tensor *reference, const hu_tensor *got, hu_result *result);

#endif
