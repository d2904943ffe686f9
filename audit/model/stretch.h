/* Judges the stretches of a partial dump: the nodes between the tensors that are there, taken
 * together. docs/models.md gives the test. */
#ifndef HU_AUDIT_MODEL_STRETCH_H
#define HU_AUDIT_MODEL_STRETCH_H

#include "audit/model/findings.h"
#include "audit/model/strays.h"
#include "ops/mode.h"

#define HU_STRETCH_LIMIT 8.0

/* A value whose rounding noise has to be learnt. */
typedef struct hu_probe {
    hu_layer *layer;       /* that waits for a verdict, or NULL */
    hu_tensor *reference;  /* of a layer: each node rounded once, from the dump's tensors */
    bool feeds_decision;   /* a float that is not known exactly, from which integers are made */
    bool is_deciding_copy; /* likewise, but it is given, and known to half a step */
    bool is_searched;      /* those integers are places in it, as ArgMax's are */
    bool follows_wide;     /* the layer is what the inputs give before they were rounded */

    hu_tensor *truth; /* of a float: the unrounded evaluation */
    bool has_mask;
    hu_stray error;
    hu_stray honest;       /* the yardstick */
    hu_stray wider;        /* with inputs that are wider than their copies */
    hu_stray sloppy;       /* with 16-bit precision */
    int64_t specials;      /* mismatches of Inf and NaN */
    int64_t specials_left; /* the fewest of them where one evaluation has numbers */
} hu_probe;

/* One runner on one sample. The arrays have an entry for each value. */
typedef struct hu_stretches {
    const hu_graph *graph;
    const hu_declaration *declaration;
    hu_tensor *const *given; /* the inputs, the constants and the dump */
    const bool *is_copy;     /* a 16-bit tensor that the runtime may have held in float32 */
    hu_probe *probes;
} hu_stretches;

hu_status hu_judge_stretches(const hu_stretches *stretches);

/* ---- Shared with decisions.c ---- */

typedef bool (*hu_probe_test)(const hu_probe *probe);
typedef hu_status (*hu_probe_visit)(const hu_stretches *stretches, int value, hu_tensor *tensor,
                                    void *user);

/* Computes the values whose probes pass the test, and hands over each that could be computed. */
hu_status hu_sweep_probes(const hu_stretches *stretches, hu_tensor *const *given, hu_mode mode,
                          hu_probe_test test, hu_probe_visit visit, void *user);

/* Judges the layers that are no floats, and that fail so far, with the probes that feed them moved
 * by their honest or their sloppy yardstick. Those that this explains get `verdict`. */
hu_status hu_judge_decisions(const hu_stretches *stretches, hu_verdict verdict);

#endif
