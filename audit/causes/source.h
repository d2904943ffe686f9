/* The input elements that a move really took. Each kind of hypothesis has a file of its own. */
#ifndef HU_AUDIT_CAUSES_SOURCE_H
#define HU_AUDIT_CAUSES_SOURCE_H

#include "oracle/base/text.h"
#include "oracle/convert.h"

/* Element (i, j, ...) is the input's at row-major position offset + i * strides[0] + ... */
typedef struct hu_lattice {
    hu_shape shape;
    int64_t offset;
    int64_t strides[HU_MAX_RANK];
} hu_lattice;

/* A tensor, and the input that it may have been taken from. */
typedef struct hu_origin {
    hu_context *ctx;
    const char *name;
    const hu_tensor *input; /* both are row-major and of one type, and neither is empty */
    const hu_tensor *taken;
    const hu_lattice *right; /* what should have been taken, or NULL if it is no lattice */
    /* What speaks against a match by chance, as -ln of the chance: */
    double evidence_each;  /* for each element that is matched */
    double evidence_limit; /* at most */
    bool is_distinctive;   /* the values do not recur, so each tells where it is from */
    bool counts_repeats;   /* an element that is taken again is evidence again */
    int64_t budget;        /* of comparisons, for a search */
} hu_origin;

/* Whether matching so many elements convinces, with a hypothesis that is one of e^cost. */
bool hu_match_convinces(const hu_origin *origin, int64_t elements, double cost);

/* Lists the first positions of the input that hold these bits, and gives how many. */
int hu_find_in_input(const hu_origin *origin, uint64_t bits, int most, int64_t *positions);

enum { HU_MOST_LATTICES = 3 };

/* Those that give every element, the likeliest first. */
int hu_fit_lattices(const hu_origin *origin, hu_lattice *lattices);

/* As NumPy would have it: "x[::2, 1].transpose(1, 0)", or else "x.flat[3 + 8*i + j]". */
void hu_render_lattice(const hu_origin *origin, const hu_lattice *lattice, hu_text *text);

/* "1:7:2", with what goes without saying left out if `length` is that of the axis, and not 0. */
void hu_render_range(int64_t first, int64_t count, int64_t step, int64_t length, hu_text *text);

/* Looks for a list of indices on each axis that gives every element, and writes it if there is one:
 * "x[:, [1, 0:4, 2]]". */
hu_status hu_fit_index_lists(const hu_origin *origin, hu_text *text);

#endif
