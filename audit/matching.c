#include "audit/matching.h"

#include "oracle/convert.h"

hu_evidence hu_marking_evidence(const hu_marking *judged)
{
    hu_evidence best = judged->standard.output ? HU_NO_NUMBERS : HU_WRONG_NUMBERS;
    for (int64_t i = 0; i < judged->count && best < HU_WRONG_NUMBERS; i++) {
        const double got = hu_real_at(judged->audited.got, i);
        const hu_evidence own = !isfinite(got)                   ? HU_NO_NUMBERS
                                : got == 0                       ? HU_ONLY_ZEROS
                                : judged->marks[i] != HU_OUTSIDE ? HU_RIGHT_NUMBERS
                                                                 : HU_WRONG_NUMBERS;
        best = own > best ? own : best;
    }
    return best;
}

static bool all_match(const hu_marking *judged, const hu_standard *standard,
                      const hu_format *through)
{
    for (int64_t first = 0; first < judged->count; first += HU_PIECE) {
        uint8_t screenings[HU_PIECE];
        if (through)
            hu_screen_piece_through(standard, first, through, screenings);
        else
            hu_screen_piece(standard, first, (hu_screen_limits){INFINITY}, screenings);
        const int64_t length = hu_piece_length(judged, first);
        for (int64_t i = 0; (i = hu_next_open(screenings, i, length)) < length; i++)
            if (judged->marks[first + i] < HU_TOOK_LIBERTY &&
                hu_mark_by(standard, first + i, through) == HU_OUTSIDE)
                return false;
    }
    return true;
}

bool hu_marking_all_cut(const hu_marking *judged, const hu_standard *standard,
                        const hu_format *format)
{
    hu_standard cutting = *standard;
    cutting.leaving = HU_TOWARD_ZERO;
    return standard->output && hu_format_holds(standard->output, format) &&
           all_match(judged, &cutting, format);
}

hu_status hu_marking_match(const hu_marking *judged, const hu_manner *manner, hu_match *match)
{
    hu_standard standard;
    const hu_status status = hu_standard_new(&judged->audited, manner, &standard);
    *match = HU_NO_MATCH;
    if (status == HU_OK && standard.exists) {
        if (all_match(judged, &standard, NULL))
            *match = HU_MATCH;
        else if (standard.output && manner->inputs != &hu_tf32 &&
                 all_match(judged, &standard, manner->inputs))
            *match = HU_MATCH_WITH_OUTPUT;
        else if (hu_marking_all_cut(judged, &standard, manner->inputs))
            *match = HU_MATCH_WITH_CUT_OUTPUT;
    }
    hu_standard_free(&standard);
    return status;
}
