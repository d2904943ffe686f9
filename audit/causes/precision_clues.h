/* What is known of a sum's errors, for the finders of precision causes, and what they share.
 * docs/causes.md, "Precision", gives their rules. */
#ifndef HU_AUDIT_CAUSES_PRECISION_CLUES_H
#define HU_AUDIT_CAUSES_PRECISION_CLUES_H

#include "audit/causes/precision_words.h"
#include "audit/precision.h"

/* Chance gives evidence of this many bits at most once in 2^26 times. */
#define HU_CONVICTING_BITS 26.0

typedef struct hu_clues {
    const hu_sum_case *audited;
    hu_sample sample;
    hu_sample all;          /* a view of the sample and, after it, of some elements that fail */
    const hu_format *shown; /* hu_shown_format */
    bool is_complete;
    bool fails; /* by its numbers; otherwise a finder names a cause only if that convicts */
    hu_element_findings elements;
    hu_hypothesis hypotheses[HU_INPUT_RIVALS];
} hu_clues;

/* The inputs in one reading of a narrower format. */
typedef struct hu_inputs {
    const hu_format *format; /* NULL for the inputs as they are */
    hu_rival rival;
    int reading;
} hu_inputs;

/* Number 0 is the inputs as they are, which is all there is until the sample is complete. */
int hu_inputs_count(const hu_clues *clues);
hu_inputs hu_inputs_at(int number);

/* What those inputs add to the exact value. */
static inline double hu_shift_of(const hu_sampled *element, hu_inputs inputs)
{
    return inputs.format ? element->shifts[inputs.rival][inputs.reading] : 0;
}

/* The size of the numbers that a sum of these terms goes through. */
static inline double hu_size_of(const hu_sampled *element)
{
    return fmax(element->norm, fabs(element->facts.exact));
}

/* Whether `got` is what some value within `tolerance` of `value` comes to in the format. */
bool hu_comes_to(const hu_format *format, hu_rounding rounding, double value, double tolerance,
                 double got);

/* Whether honest sums of those inputs, rounded to the format after the bias is added and perhaps
 * before as well, cannot give the element. */
bool hu_strays(const hu_sampled *element, hu_inputs inputs, const hu_format *format);

/* The narrowest of bfloat16, float16 and the output's own format that holds every sampled result.
 */
const hu_format *hu_shown_format(const hu_clues *clues);

/* Of some 200 elements, up to `enough`; in the format that is shown. */
int64_t hu_count_strays(const hu_clues *clues, hu_inputs inputs, int64_t enough);

/* The same for the inputs that leave the fewest. */
int64_t hu_fewest_strays(const hu_clues *clues);

/* False if every result is 0 or its bias, as from any kernel that loses its terms. */
bool hu_keeps_some_term(const hu_clues *clues);

/* Elements that are worth going through term by term, none of them a multiple of another. */
enum { HU_MOST_PICKS = 192 };

typedef struct hu_picks {
    int count;
    const hu_sampled *elements[HU_MOST_PICKS + HU_SUSPECTS + 1];
} hu_picks;

void hu_pick_elements(const hu_clues *clues, hu_picks *picks);

/* Names a format of the inputs, unless the declared precision covers it. */
void hu_name_inputs(const hu_clues *clues, hu_inputs inputs, double explains, bool with_output,
                    hu_result *result);

/* Each adds the causes that it finds to a result that has none. */
void hu_find_truncated_output(const hu_clues *clues, hu_result *result);
hu_status hu_find_flushing(const hu_clues *clues, hu_result *result);
/* The same where elements fail that are too small for the sample. */
hu_status hu_find_float64_flushing(const hu_clues *clues, hu_result *result);
hu_status hu_find_short_accumulator(const hu_clues *clues, bool replays_only, hu_result *result);
hu_status hu_find_truncating_accumulator(const hu_clues *clues, hu_result *result);
hu_status hu_find_fast_convolution(const hu_clues *clues, hu_result *result);

/* Whether a passing result's errors are so far above a plain loop's that rounded inputs may hide
 * behind a truncating accumulator. */
bool hu_may_hide_inputs(const hu_clues *clues);

#endif
