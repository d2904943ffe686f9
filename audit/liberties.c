#include "audit/liberties.h"

#include <inttypes.h>

static const struct {
    hu_cause_id cause;
    const char *text;
} liberties[HU_LIBERTIES] = {
    [HU_LIBERTY_NAN_IGNORED] = {HU_CAUSE_NAN_IGNORED, "are what passing over a NaN gives"},
    [HU_LIBERTY_UNSPECIFIED] = {HU_CAUSE_UNSPECIFIED,
                                "differ where the specification leaves the result open"},
    [HU_LIBERTY_RECIPROCAL] = {HU_CAUSE_RECIPROCAL,
                               "are what multiplying by the divisor's rounded reciprocal gives"},
    [HU_LIBERTY_KEEPS_LAST_WINDOW] = {HU_CAUSE_CEIL_KEEPS_LAST_WINDOW,
                                      "keeps a last window that starts in the padding"},
    [HU_LIBERTY_CROPS_SAME] = {HU_CAUSE_SAME_CROPS,
                               "crops the input where SAME padding comes to less than nothing"},
    [HU_LIBERTY_VALID_FLOORS] = {HU_CAUSE_VALID_FLOORS,
                                 "rounds the output's size down under VALID, despite ceil mode"},
    [HU_LIBERTY_SAME_FALLS_SHORT] =
        {HU_CAUSE_SAME_FALLS_SHORT,
         "ends with the last kernel, short of the size that SAME asks for"},
    [HU_LIBERTY_SWAPS_ODD_PAD] = {HU_CAUSE_ODD_PAD_SWAPPED,
                                  "puts the odd pad where the formula before opset 11 does"},
    [HU_LIBERTY_SKIPS_PRODUCT] = {HU_CAUSE_PRODUCT_SKIPPED,
                                  "does not read a and b, since alpha is 0"},
    [HU_LIBERTY_NEAR_SOURCE] =
        {HU_CAUSE_NEAR_SOURCE, "come from the other neighbour, as float32 coordinates can have it"},
    [HU_LIBERTY_ROUNDED_LENGTH] = {HU_CAUSE_ROUNDED_LENGTH,
                                   "works out the output's length in floating point"},
    [HU_LIBERTY_SCALE_OF_LENGTHS] = {HU_CAUSE_SCALE_OF_LENGTHS,
                                     "scales by the ratio of the output's length to the input's"},
};

hu_cause_id hu_cause_of_liberty(hu_liberty liberty)
{
    return liberties[liberty].cause;
}

void hu_name_liberties(const int64_t taken[HU_LIBERTIES], hu_result *result)
{
    for (hu_liberty liberty = HU_NO_LIBERTY + 1; liberty < HU_LIBERTIES; liberty++)
        if (taken[liberty] > 0)
            hu_result_add_cause(result, liberties[liberty].cause, 1,
                                "%" PRId64 " elements %s, which is allowed", taken[liberty],
                                liberties[liberty].text);
}

void hu_decide_by_liberties(hu_result *result)
{
    hu_result_decide(result, HU_ROUNDING, true,
                     "differs from the reference on %" PRId64 " of %" PRId64
                     " elements, in a way that is allowed",
                     result->comparison.elements - result->correctly_rounded,
                     result->comparison.elements);
}

void hu_name_reading(hu_liberty reading, hu_result *result)
{
    hu_result_add_cause(result, liberties[reading].cause, 1,
                        "it %s, which is allowed; the figures are for that reading",
                        liberties[reading].text);
    if (result->verdict == HU_EXACT)
        hu_result_decide(result, HU_ROUNDING, true,
                         "is right on all %" PRId64
                         " elements under another reading of the specification",
                         result->comparison.elements);
}
