/* The test of each element of a function against a standard, and against others if it fails. */
#ifndef HU_AUDIT_MARKING_H
#define HU_AUDIT_MARKING_H

#include "audit/standard.h"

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

/* Gives the elements outside another chance, in a manner that has an arithmetic, and takes those
 * that it helps off *outside. */
hu_status hu_marking_amend(hu_marking *judged, const hu_manner *manner, int64_t *outside);

/* Marks the elements outside that are Inf or NaN where a plain implementation's are too, with or
 * without its shortcuts, and counts again. */
hu_status hu_marking_find_overflows(hu_marking *judged);

/* The same for those that are what an overflowed variance leaves of their row, or NaN there. */
hu_status hu_marking_find_saturated(hu_marking *judged);

/* If a one-pass variance can have magnified every element that is outside, marks them so, and
 * counts again. */
hu_status hu_marking_find_lost_variances(hu_marking *judged);

/* What a result has that a hypothesis could be tested on. */
typedef enum hu_evidence {
    HU_NO_NUMBERS,    /* only Inf and NaN */
    HU_ONLY_ZEROS,    /* and those */
    HU_RIGHT_NUMBERS, /* others too, but none of them is outside */
    HU_WRONG_NUMBERS
} hu_evidence;

hu_evidence hu_marking_evidence(const hu_marking *judged);

/* Whether every element is what the standard gives, by way of that format unless it is NULL. */
bool hu_marking_all_match(const hu_marking *judged, const hu_standard *standard,
                          const hu_format *through);

/* The same, where the result is truncated to the format. */
bool hu_marking_all_cut(const hu_marking *judged, const hu_standard *standard,
                        const hu_format *format);

typedef enum hu_match {
    HU_NO_MATCH,
    HU_MATCH,
    HU_MATCH_WITH_OUTPUT,
    HU_MATCH_WITH_CUT_OUTPUT
} hu_match;

/* Whether every element is what a manner that rounds inputs gives, perhaps with the output rounded
 * or truncated likewise. */
hu_status hu_marking_match(const hu_marking *judged, const hu_manner *manner, hu_match *match);

#endif
