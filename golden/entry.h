/* What the manifest says of a case, in the order in which it comes to be known. */
#ifndef HU_GOLDEN_ENTRY_H
#define HU_GOLDEN_ENTRY_H

#include "golden/case.h"

/* Needs the graph, the inputs and the kind of data. Takes over `flags`, even on failure. */
hu_status hu_start_entry(hu_golden_case *golden, const char *operator_name, json_t *flags,
                         hu_dtype dtype);

/* "test_" and `words`, in small letters, with '_' for all but letters and digits. */
hu_status hu_name_case(hu_golden_case *golden, const char *words);

/* Computes the outputs, and marks the points that the specification leaves open. */
hu_status hu_finish_case(hu_golden_case *golden);

#endif
