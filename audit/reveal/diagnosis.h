/* Says what a kernel does, once no tree has reproduced it. */
#ifndef HU_AUDIT_REVEAL_DIAGNOSIS_H
#define HU_AUDIT_REVEAL_DIAGNOSIS_H

#include "audit/reveal/evidence.h"
#include "audit/reveal/finding.h"

/* Sets the kind and the words, from one group. `skeleton` is the tree that its probes gave, or has
 * no `nodes`. The kind is HU_KERNEL_UNEXPLAINED if nothing shows. */
hu_status hu_diagnose(hu_groups *groups, int group, const hu_skeleton *skeleton,
                      hu_finding *finding);

/* Only the first of those tests, for when the groups are too many: whether the kernel repeats its
 * results, and whether it is a sum. */
hu_status hu_diagnose_briefly(hu_groups *groups, hu_finding *finding);

/* Only whether it repeats the results of the first `draws`. If so, the finding stays as it is. */
hu_status hu_diagnose_repetition(hu_groups *groups, int draws, hu_finding *finding);

#endif
