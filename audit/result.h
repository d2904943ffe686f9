/* What an audit finds about one tensor of one labelled result: the model behind every report. */
#ifndef HU_AUDIT_RESULT_H
#define HU_AUDIT_RESULT_H

#include "audit/causes/order_match.h"
#include "ops/causes.h"
#include "ops/liberty.h"
#include "oracle/ulp.h"

enum { HU_SENTENCE_SIZE = 640, HU_MOST_CAUSES = 10 };

enum { HU_GROUP_OF_INPUTS = -1, HU_GROUP_OF_ACCUMULATORS = -2 };

typedef struct hu_cause {
    hu_cause_id id;
    bool fails;
    bool is_tentative;   /* it was seen on too few elements, or is a resemblance */
    bool is_resemblance; /* it fits only in size or pattern, and yields to a cause that was run */
    int group;           /* causes that share one, other than 0, are alternatives */
    double explains;     /* the share of the elements that it accounts for */
    char text[HU_SENTENCE_SIZE];
} hu_cause;

/* Errors in units of u * (the terms' magnitudes) / |divisor| + eta, for the output's type. */
typedef struct hu_scaled_errors {
    double max;
    double rms;
    double mean; /* signed */
} hu_scaled_errors;

/* The element that is furthest off. */
typedef struct hu_worst {
    int64_t index; /* row-major, or -1 if nothing is off */
    uint64_t got;
    uint64_t reference;
    double bound; /* the error that it was allowed, or NaN if none applies */
} hu_worst;

/* How a result stands to the order that it is required to have. */
typedef struct hu_required {
    const char *order; /* NULL where there is none */
    bool was_compared;
    int64_t different;
    int64_t zeros_of_other_sign; /* which do not count as different */
    int64_t ulp;                 /* the largest distance */
    hu_worst first;              /* that differs; its `reference` is what the order gives */
    int64_t low[HU_MAX_RANK];    /* the corners of the box that holds all that differ */
    int64_t high[HU_MAX_RANK];
} hu_required;

/* How a result that halfulp computed on a GPU behaved when repeated. */
typedef struct hu_runs {
    int count;       /* 0 for a result that was made elsewhere */
    int64_t changed; /* the most elements that a run had different from the first */
    int64_t spread;  /* the largest ULP distance from the first */
    double milliseconds;
} hu_runs;

/* The strings belong to the caller. Fields go by meaning, which pads a few of its 8,000 bytes. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding) */
typedef struct hu_result {
    const char *label;
    const char *node;
    const char *tensor;
    int sample;
    hu_verdict verdict;
    bool proven; /* the limit that decided is a theorem */
    bool counted;
    bool is_skipped;      /* there is no tensor to judge */
    bool is_absent;       /* nor are its type and shape known */
    bool is_less_precise; /* by design */
    hu_runs runs;
    /* Completes the sentence "<the result> ...". */
    char reason[HU_SENTENCE_SIZE];

    hu_liberty reading; /* that it was judged under, if not the node's own */
    hu_dtype dtype;
    hu_shape shape;
    hu_shape got_shape;
    /* The rest holds only where the shapes are equal. */
    hu_comparison comparison;
    int64_t correctly_rounded;
    int64_t outside_bound;
    hu_worst worst;
    /* NULL, or the caller's zeros, one for each element: those outside the bound become 1. */
    uint8_t *failing;

    bool has_bits; /* false for a move, for integers, and where no element is finite */
    double effective_bits;
    double bias; /* from -1, every error toward zero, to 1 */

    const char *precision; /* as declared; NULL for a move, and for a function of integers */
    const char *accumulator;

    bool is_function;
    bool has_limit;
    double limit_used; /* the largest error / limit, in the tensors' own precision */

    bool is_sum;
    hu_scaled_errors scaled;
    hu_order_match order;
    hu_required required;
    int64_t sampled;
    double tensor_score; /* the sample's RMS of error / allowance */
    bool tf32_would_pass;

    int cause_count;
    hu_cause causes[HU_MOST_CAUSES];
    bool has_unnamed_fault; /* something fails that none of the causes accounts for */
} hu_result;

const char *hu_verdict_name(hu_verdict verdict);
const char *hu_cause_name(hu_cause_id id);
hu_cause_kind hu_cause_kind_of(hu_cause_id id);
hu_status hu_parse_cause(hu_context *ctx, const char *name, hu_cause_id *id);

static inline bool hu_cause_fails(hu_cause_id id)
{
    return hu_cause_kind_of(id) != HU_OF_PASSING;
}

static inline bool hu_are_alternatives(const hu_cause *one, const hu_cause *other)
{
    return one != other && one->group != 0 && one->group == other->group;
}

/* Whether it is neither tentative nor one of several alternatives. */
bool hu_cause_is_certain(const hu_result *result, const hu_cause *cause);

static inline bool hu_result_was_compared(const hu_result *result)
{
    return !result->is_skipped && hu_shape_equal(&result->shape, &result->got_shape);
}

/* "float32 arithmetic", or "float16 arithmetic with float32 sums". */
hu_list_text hu_arithmetic_text(const hu_result *result);

/* Makes it unchecked, with HU_SKIPPED and then `why` as the reason. */
#define HU_SKIPPED "was skipped: "
void hu_result_skip(hu_result *result, const hu_tensor *reference, const char *why);

void hu_result_decide(hu_result *result, hu_verdict verdict, bool proven, const char *reason, ...)
    HU_PRINTF(4, 5);
void hu_result_add_cause(hu_result *result, hu_cause_id id, double explains, const char *text, ...)
    HU_PRINTF(4, 5);

bool hu_result_has_cause(const hu_result *result, hu_cause_id id);

/* The first of the counted results with the worst verdict, one with a required order before
 * others; NULL if none counts. */
const hu_result *hu_deciding_result(const hu_result *results, size_t count);
hu_verdict hu_overall_verdict(const hu_result *results, size_t count);

#endif
