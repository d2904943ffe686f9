/* Takes the runners of one sample through a graph together, a node at a time. */
#ifndef HU_AUDIT_MODEL_LAYERS_H
#define HU_AUDIT_MODEL_LAYERS_H

#include "audit/model/findings.h"

/* Adds the layers of one sample. `given` has its inputs and the constants, for each value. The
 * runners must outlive the findings. */
hu_status hu_audit_layers(hu_findings *findings, hu_tensor *const *given, const hu_runner *runners,
                          int runner_count);

#endif
