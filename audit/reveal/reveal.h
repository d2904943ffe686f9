/* Uncovers the order of summation inside a black box. docs/reveal.md explains the steps. */
#ifndef HU_AUDIT_REVEAL_REVEAL_H
#define HU_AUDIT_REVEAL_REVEAL_H

#include "audit/reveal/box.h"
#include "audit/reveal/finding.h"

/* A plain reduction may turn out a sum or a mean, whichever it was opened as: the box's divisor is
 * set to that. Free the finding even on failure. */
hu_status hu_reveal(hu_box *box, uint64_t seed, hu_finding *finding);

/* Tries the order on `other`, which is the same kernel with another number of rows. */
hu_status hu_try_other_rows(const hu_box *box, hu_box *other, uint64_t seed,
                            const hu_finding *finding, hu_other_rows *outcome);

void hu_finding_free(hu_finding *finding);

#endif
