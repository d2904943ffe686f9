/* The test of each element of a function against a standard. */
#ifndef HU_AUDIT_MARKING_H
#define HU_AUDIT_MARKING_H

#include "audit/standard.h"
#include "oracle/base/integers.h"

/* What has become of an element: a hu_standing, or one of these. Add the liberty to the second. */
enum { HU_OVERFLOWED = HU_OUTSIDE + 1, HU_TOOK_LIBERTY, HU_MARKS = HU_TOOK_LIBERTY + HU_LIBERTIES };

/* Of the elements that differ from the reference. */
typedef struct hu_tally {
    int64_t marked[HU_MARKS];
    int64_t specials; /* of those outside, where the result or the reference is Inf or NaN */
    int64_t worst;
    double worst_rank; /* the share of its limit that it uses, but more for any that fails */
    double worst_limit;
    double limit_used;
} hu_tally;

typedef struct hu_marking {
    hu_function_case audited;
    int64_t count;
    hu_standard standard; /* of the tensors' own precision */
    uint8_t *marks;
    bool is_marked;
    hu_tally *tallies; /* one for each worker, while they count */
    hu_tally found;
    int64_t saturated; /* those of the overflowed elements that are numbers */
} hu_marking;

/* Marks and counts every element. Free it even on failure. */
hu_status hu_marking_start(const hu_function_case *audited, hu_marking *judged);
void hu_marking_free(hu_marking *judged);

/* The same, but where every element is HU_WITHIN it may leave only `found`, and no marks or limits.
 * A large result then passes in little memory. */
hu_status hu_marking_start_lightly(const hu_function_case *audited, hu_marking *judged);

/* Brings `found` up to date with the marks, which hu_marking_amend changes. */
hu_status hu_marking_count(hu_marking *judged);

/* Sets those of the elements that fail to 1. */
void hu_marking_list_failures(const hu_marking *judged, uint8_t *failing);

/* With `through`, the result has been rounded to that format on its way to the output. */
int hu_mark_by(const hu_standard *standard, int64_t index, const hu_format *through);

static inline bool hu_mark_fails(int mark)
{
    return mark >= HU_VARIANCE_LOST && mark <= HU_OVERFLOWED;
}

static inline int64_t hu_piece_length(const hu_marking *judged, int64_t first)
{
    return hu_min(HU_PIECE, judged->standard.end - first);
}

/* The next place in a piece that the screen has left open, or `length`. */
static inline int64_t hu_next_open(const uint8_t *screenings, int64_t from, int64_t length)
{
    if (from < length && screenings[from] == HU_SCREENED_OPEN)
        return from;
    const uint8_t *next = memchr(screenings + from, HU_SCREENED_OPEN, (size_t)(length - from));
    return next ? next - screenings : length;
}

#endif
