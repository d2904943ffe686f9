/* Required orders of sums whose inputs or outputs a dump leaves out. */
#ifndef HU_AUDIT_MODEL_HIDDEN_ORDERS_H
#define HU_AUDIT_MODEL_HIDDEN_ORDERS_H

#include "audit/model/track.h"

/* After the track's stretches are judged. A stretch that holds such a sum passes if it has the bits
 * of an evaluation in order, and is otherwise unchecked at best; so is a sum that is in no stretch.
 * `layers` to `end` hold the track's. */
hu_status hu_check_hidden_orders(const hu_findings *findings, const hu_track *track,
                                 hu_layer *layers, const hu_layer *end);

#endif
