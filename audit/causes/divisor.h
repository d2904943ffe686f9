/* What divisor.c finds, and divisor_text.c puts into words. */
#ifndef HU_AUDIT_CAUSES_DIVISOR_H
#define HU_AUDIT_CAUSES_DIVISOR_H

#include "audit/causes/inferred.h"

/* The divisors within `reach` of `ratio` put the output within its bound. */
typedef struct hu_quotient {
    double ratio; /* the exact sum over what was got */
    float reach;  /* negative if none does, infinite if all do */
    int32_t right;
} hu_quotient;

typedef struct hu_divisor_span {
    double low;
    double high;
} hu_divisor_span;

typedef struct hu_divisor_inquiry {
    const hu_suspect *suspect;
    hu_sum_case audited;
    hu_bound bound;
    int64_t count;
    hu_quotient *quotients;
    int32_t *used;  /* 0 where it is the right one, or not known */
    int32_t common; /* the divisor of every output, or 0 */
    bool is_fitted; /* that one is known from the errors' sizes, and not from their bounds */
    int64_t explained;
    hu_divisor_span *spans; /* for each position of the window */
    uint8_t *marks;
} hu_divisor_inquiry;

enum { HU_MOST_LISTED_DIVISORS = 6 };

/* The first few distinct numbers, largest first. */
typedef struct hu_divisor_list {
    int count;
    bool has_more;
    int32_t items[HU_MOST_LISTED_DIVISORS];
    int32_t least;
    int32_t most;
} hu_divisor_list;

void hu_list_divisor(hu_divisor_list *list, int32_t number);

/* The outputs are [outer][positions][inner], where a position is one of the window's. */
int64_t hu_window_positions(const hu_sum *sum, int64_t *inner);

/* Says which outputs were divided by what. Spoils the marks and the spans. */
hu_status hu_render_divisors(const hu_divisor_inquiry *work, hu_text *text);

#endif
