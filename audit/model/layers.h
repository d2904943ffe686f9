/* Judges each node of a graph on the inputs that the runner itself gave it. */
#ifndef HU_AUDIT_MODEL_LAYERS_H
#define HU_AUDIT_MODEL_LAYERS_H

#include "audit/model/findings.h"

/* Adds the layers of one sample. `given` has its inputs and the constants, for each value. The
 * runners must outlive the findings. */
hu_status hu_audit_layers(hu_findings *findings, hu_tensor *const *given, const hu_runner *runners,
                          int runner_count);

#endif
