/* What a result of one output is held to, with no halfulp at hand. docs/golden-consumers.md gives
 * the rules. */
#ifndef HU_GOLDEN_ANSWER_H
#define HU_GOLDEN_ANSWER_H

#include "ops/liberty.h"
#include "oracle/tensor.h"

#define HU_RULE_NAMES "bits|equal|range"
typedef enum hu_rule { HU_RULE_BITS, HU_RULE_EQUAL, HU_RULE_RANGE } hu_rule;

/* It holds a reference to each tensor, and both are row-major. */
typedef struct hu_answer {
    int output;         /* its position among the graph's */
    hu_liberty reading; /* of the specification, if not halfulp's own */
    hu_rule rule;
    hu_tensor *expected;
    hu_tensor *limits; /* of a range, [2, elements] of the same type: the lows, then the highs */
    double rms_limit;  /* 0 for none */
    bool proven;       /* the elements' limits are a theorem */
} hu_answer;

/* Start with all zeros. An output's own answer comes first, and then those of other readings. */
typedef struct hu_answers {
    hu_answer *items;
    size_t count;
    size_t capacity;
} hu_answers;

const char *hu_rule_name(hu_rule rule);

/* Adds one that has only a reference to `expected`. The pointer holds until the next is added. */
hu_status hu_answers_add(hu_context *ctx, hu_answers *answers, int output, hu_tensor *expected,
                         hu_answer **answer);
void hu_answers_free(hu_context *ctx, hu_answers *answers);

static inline int64_t hu_answer_elements(const hu_answer *answer)
{
    return hu_shape_elements(&answer->expected->shape);
}

/* ---- Making limits ---- */

/* Gives it limits that admit only what is expected. */
hu_status hu_answer_open(hu_context *ctx, hu_answer *answer);

/* Each widens one element's limits: to a value that is not NaN, to the values of the type from
 * `base + below` to `base + above`, and to everything. */
void hu_admit_bits(const hu_answer *answer, int64_t index, uint64_t bits);
void hu_admit_real(const hu_answer *answer, int64_t index, double value);
void hu_admit_around(const hu_answer *answer, int64_t index, double base, double below,
                     double above);
void hu_admit_anything(const hu_answer *answer, int64_t index);

/* Drops limits that were never widened, in favour of `rule`. */
void hu_answer_close(hu_answer *answer, hu_rule rule);

/* The next value of the format above `value`, or with a `direction` of -1 below it. */
double hu_next_value(const hu_format *format, double value, int direction);

/* How far a float element may be from what is expected: NaN unless that and both limits are finite.
 * The RMS limit concerns just the elements that have a width. */
double hu_answer_width(const hu_answer *answer, int64_t index);

/* Sets the RMS limit from each element's share, unless the widths imply it. */
void hu_answer_limit_rms(hu_answer *answer, const double *shares);

/* The least number of three decimal digits that is no smaller, as the nearest double. */
double hu_round_limit_up(double limit);

/* ---- Judging by them ---- */

typedef struct hu_breach {
    bool has_other_shape;
    int64_t outside;
    int64_t first; /* of those */
    double rms;    /* over the limit; 0 where there is none */
} hu_breach;

/* `got` is row-major, and of the expected type. */
hu_breach hu_answer_judge(const hu_answer *answer, const hu_tensor *got);

static inline bool hu_is_breached(const hu_breach *breach)
{
    return breach->has_other_shape || breach->outside > 0 || breach->rms > 1;
}

#endif
