/* Sorts a black box's outputs into groups that seem to share a tree. In each draw all outputs get
 * the same random terms, and those whose results differ are parted. */
#ifndef HU_AUDIT_REVEAL_GROUPS_H
#define HU_AUDIT_REVEAL_GROUPS_H

#include "audit/reveal/box.h"
#include "oracle/base/random.h"

enum { HU_MOST_DRAWS = 128, HU_MOST_GROUPS = 4096 };

typedef struct hu_group {
    int64_t first; /* output */
    int64_t last;
    int64_t size;
    double results[HU_MOST_DRAWS];
    int parted; /* the next group that the current draw has parted from the same one, or 0 */
} hu_group;

/* Start with {box, seed}. */
typedef struct hu_groups {
    hu_box *box;
    uint64_t seed;

    int draws;
    uint16_t *labels; /* each output's group */
    hu_group *items;
    int count;
    size_t capacity;
    bool has_overflowed; /* there are more than HU_MOST_GROUPS, and the labels mean nothing */
    double *values;      /* room for a draw */
} hu_groups;

/* Goes on until there have been `draws`. */
hu_status hu_groups_draw(hu_groups *groups, int draws);

/* Makes the first `draws` calls again, and says whether any result has changed. */
hu_status hu_groups_repeat(hu_groups *groups, int draws, bool *varies);

/* One draw's `a` for each slot, then its `b` for each term, then its bias. Valid until the next. */
const double *hu_groups_values(const hu_groups *groups, int draw);

void hu_groups_free(hu_groups *groups);

/* With every bit of the format random, of either sign, and of a size from 1/16 to 1. */
double hu_random_term(hu_random *random, const hu_format *format);

#endif
