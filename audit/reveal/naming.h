/* Looks for a revealed order in the catalogue, by comparing trees. */
#ifndef HU_AUDIT_REVEAL_NAMING_H
#define HU_AUDIT_REVEAL_NAMING_H

#include "audit/reveal/box.h"
#include "audit/reveal/finding.h"

/* Names each tree that some name has, and the whole order if every output takes the name's tree. */
hu_status hu_name_finding(const hu_box *box, hu_finding *finding);

#endif
