/* Other divisors of an average pool, and the words for where they differ. */
#include <inttypes.h>

#include "ops/rivals/offers.h"
#include "oracle/base/integers.h"

enum { MOST_COUNTS = 12, MOST_LISTED = 4 };

/* The taps of one axis that count toward the divisor, in our reading and in the rival. */
typedef struct count {
    int64_t ours;
    int64_t theirs;
} count;

typedef struct axis_counts {
    int distinct;
    count counts[MOST_COUNTS];
    bool is_incomplete;
    int64_t first; /* the outputs at each end where the two differ */
    int64_t last;
} axis_counts;

static void note_count(axis_counts *found, count seen)
{
    for (int i = 0; i < found->distinct; i++)
        if (found->counts[i].ours == seen.ours && found->counts[i].theirs == seen.theirs)
            return;
    found->is_incomplete |= found->distinct == MOST_COUNTS;
    if (!found->is_incomplete)
        found->counts[found->distinct++] = seen;
}

/* The rival counts the taps in the range of `theirs`. */
static axis_counts survey_axis(const hu_sum *sum, const hu_sum_window *ours,
                               const hu_sum_window *theirs)
{
    const int64_t outputs = sum->output_axes[ours->output_axis].extent;
    const int64_t span = (sum->term_axes[ours->term_axis].extent - 1) * ours->dilation + 1;
    const int64_t last_inside = hu_floor_div(ours->length + ours->pad - span, ours->step);
    axis_counts found = {0};
    for (int64_t output = 0; output < outputs; output++) {
        const int64_t start = output * ours->step - ours->pad;
        const count seen = {hu_counted_taps(sum, ours, start), hu_counted_taps(sum, theirs, start)};
        note_count(&found, seen);
        if (seen.ours != seen.theirs)
            ++*(output == found.first ? &found.first : &found.last);
        /* The windows that lie inside the input are all alike. */
        if (start >= 0)
            output = hu_max(output, last_inside);
    }
    return found;
}

/* Distinct numbers, the largest first, of which only the last and the first few are kept. */
typedef struct divisors {
    int count;
    int64_t values[MOST_LISTED + 1];
} divisors;

static void note_divisor(divisors *list, int64_t value)
{
    int place = 0;
    while (place < list->count && list->values[place] > value)
        place++;
    if (place < list->count && list->values[place] == value)
        return;
    if (list->count > MOST_LISTED) {
        list->values[0] = hu_max(list->values[0], value);
        list->values[MOST_LISTED] = hu_min(list->values[MOST_LISTED], value);
        return;
    }
    for (int i = list->count++; i > place; i--)
        list->values[i] = list->values[i - 1];
    list->values[place] = value;
}

/* "9", "6 or 4", or "4 to 20". */
static void write_divisors(const divisors *list, hu_text *text)
{
    if (list->count > MOST_LISTED)
        hu_text_printf(text, "%" PRId64 " to %" PRId64, list->values[MOST_LISTED], list->values[0]);
    for (int i = 0; i < list->count && list->count <= MOST_LISTED; i++)
        hu_text_printf(text, "%s%" PRId64,
                       i == 0                 ? ""
                       : i == list->count - 1 ? " or "
                                              : ", ",
                       list->values[i]);
}

/* "the last", "the first 2", or "the first and last". */
static void write_ends(const axis_counts *axis, hu_text *text)
{
    const int64_t ends[] = {axis->first, axis->last};
    for (int end = 0; end < 2; end++) {
        if (ends[end] > 0)
            hu_text_printf(text, "%s",
                           end == 0  ? "the first "
                           : ends[0] ? "and last "
                                     : "the last ");
        if (ends[end] > 1)
            hu_text_printf(text, "%" PRId64 " ", ends[end]);
    }
}

/* "the last row and column were". */
static void write_places(const hu_window *window, const axis_counts *axes, hu_text *text)
{
    static const char *const names[HU_MAX_WINDOWS] = {"plane", "row", "column"};
    for (int i = 0; i < window->rank; i++) {
        if (axes[i].first > 0 && axes[i].first == window->axes[i].outputs) {
            hu_text_printf(text, "every window was");
            return;
        }
    }
    const axis_counts *before = NULL;
    int64_t places = 0;
    for (int i = 0; i < window->rank; i++) {
        const int64_t here = axes[i].first + axes[i].last;
        if (here == 0)
            continue;
        hu_text_printf(text, "%s", before ? " and " : "");
        if (!before || before->first != axes[i].first || before->last != axes[i].last)
            write_ends(&axes[i], text);
        hu_text_printf(text, "%s%s",
                       window->rank == 1 ? "window" : names[HU_MAX_WINDOWS - window->rank + i],
                       here > 1 ? "s" : "");
        before = &axes[i];
        places += here;
    }
    hu_text_printf(text, places > 1 ? " were" : " was");
}

/* Offers the draft, which counts the taps in the ranges of `theirs`, unless that is the same. */
static void offer_counting(hu_offers *offers, const hu_sum_window *theirs, const char *why,
                           const char *who)
{
    const hu_sum *sum = &offers->meaning->sum;
    axis_counts axes[HU_MAX_WINDOWS] = {{0}};
    int combinations = 1;
    bool is_incomplete = false;
    for (int i = 0; i < sum->window_count; i++) {
        axes[i] = survey_axis(sum, &sum->windows[i], &theirs[i]);
        combinations *= axes[i].distinct;
        is_incomplete |= axes[i].is_incomplete;
    }
    divisors right = {0};
    divisors used = {0};
    for (int combination = 0; combination < combinations; combination++) {
        count product = {1, 1};
        for (int i = 0, rest = combination; i < sum->window_count; rest /= axes[i++].distinct) {
            product.ours *= axes[i].counts[rest % axes[i].distinct].ours;
            product.theirs *= axes[i].counts[rest % axes[i].distinct].theirs;
        }
        if (product.ours != product.theirs) {
            note_divisor(&right, product.ours);
            note_divisor(&used, product.theirs);
        }
    }
    if (used.count == 0 && !is_incomplete)
        return;
    hu_text text = {.ctx = offers->ctx};
    write_places(&offers->meaning->window, axes, &text);
    hu_text_printf(&text, " divided by %s", is_incomplete ? "another number" : "");
    if (!is_incomplete) {
        write_divisors(&used, &text);
        hu_text_printf(&text, ", not by ");
        write_divisors(&right, &text);
    }
    offers->status = text.status;
    hu_offer(offers, who, "%s%s", hu_text_string(&text), why);
    hu_text_free(&text);
}

static void offer_other_count(hu_offers *offers, bool counts_padding)
{
    const hu_meaning *meaning = offers->meaning;
    hu_sum_window theirs[HU_MAX_WINDOWS] = {{0}};
    for (int i = 0; i < meaning->window.rank; i++) {
        theirs[i] = meaning->sum.windows[i];
        theirs[i].counted_begin = counts_padding ? -theirs[i].pad : 0;
        theirs[i].counted_end =
            theirs[i].length + (counts_padding ? meaning->window.axes[i].pad_end : 0);
    }
    hu_draft_number(offers, "count-include-pad", counts_padding);
    offer_counting(offers, theirs,
                   counts_padding ? ", as the padding was counted"
                                  : ", as the padding was not counted",
                   counts_padding ? "That is PyTorch's default"
                                  : "That is ONNX's default, and all that TensorFlow has");
}

static void offer_full_kernel(hu_offers *offers)
{
    const hu_meaning *meaning = offers->meaning;
    const hu_window *window = &meaning->window;
    hu_sum_window theirs[HU_MAX_WINDOWS] = {{0}};
    int64_t pads[2 * HU_MAX_WINDOWS] = {0};
    int64_t taps = 1;
    bool overhangs = false;
    for (int i = 0; i < window->rank; i++) {
        const hu_window_axis *axis = &window->axes[i];
        taps *= axis->kernel;
        overhangs |= hu_window_overhang(axis) > 0;
        pads[i] = axis->pad_begin;
        pads[window->rank + i] = axis->pad_end + hu_max(0, hu_window_overhang(axis));
        theirs[i] = meaning->sum.windows[i];
        theirs[i].counted_begin = -theirs[i].pad;
        theirs[i].counted_end = theirs[i].length + pads[window->rank + i];
    }
    if (window->is_onnx) {
        if (overhangs) {
            hu_draft_pads(offers, pads);
            hu_draft_number(offers, "ceil-mode", false);
        }
        if (!hu_offered_value(offers, "count-include-pad")->numbers[0])
            hu_draft_number(offers, "count-include-pad", true);
    } else {
        hu_draft_number(offers, "divisor-override", taps);
    }
    offer_counting(offers, theirs, "",
                   "TVM up to 0.8, and ONNX Runtime 1.24 up to opset 18, divide by the whole "
                   "kernel whenever the padding counts");
}

void hu_offer_other_divisors(hu_offers *offers)
{
    const hu_meaning *meaning = offers->meaning;
    if (!meaning->sum.divide_by_taps || hu_shape_elements(&meaning->shape) == 0)
        return;
    if (hu_draft(offers, HU_CAUSE_COUNT_INCLUDE_PAD, HU_ON_ARITHMETIC))
        offer_other_count(offers, !hu_offered_value(offers, "count-include-pad")->numbers[0]);
    if (hu_draft(offers, HU_CAUSE_DIVISOR_FULL_KERNEL, HU_ON_ARITHMETIC))
        offer_full_kernel(offers);
}
