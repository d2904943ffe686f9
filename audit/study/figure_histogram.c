/* How many random orders give each result. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "audit/drawing/svg.h"
#include "audit/html/markup.h"
#include "audit/study/figures.h"
#include "oracle/base/integers.h"

enum { MOST_BARS = 48, MOST_NAMED = 8, LEFT = 64, RIGHT = 40, HEIGHT = 210 };

#define RIGHT_COLOUR "#23599f"

typedef struct bar {
    double low; /* the results in it, if it has any; else where it is */
    double high;
    int64_t count;
    bool is_right;
} bar;

typedef struct chart {
    const hu_panel *panel;
    bar bars[MOST_BARS + 4]; /* with two infinities and NaN */
    int count;
    bool is_to_scale;
    double label_width;
} chart;

static void add_to(bar *to, const hu_tally *tally)
{
    to->low = to->count == 0 ? tally->value : to->low;
    to->high = tally->value;
    to->count += tally->count;
}

/* A bar for each result, and one for the right one. */
static void name_bars(chart *c)
{
    const hu_spread *spread = &c->panel->shuffles;
    const double right = c->panel->right;
    bool has_right = false;
    for (size_t i = 0; i <= spread->count; i++) {
        const int order =
            i < spread->count ? hu_compare_results(spread->results[i].value, right) : 1;
        if (order > 0 && !has_right)
            c->bars[c->count++] = (bar){right, right, 0, true};
        has_right |= order >= 0;
        if (i < spread->count) {
            c->bars[c->count].is_right = order == 0;
            add_to(&c->bars[c->count++], &spread->results[i]);
        }
    }
}

/* Equal bins, each a power of two wide and centred on a multiple of that. */
static void bin_bars(chart *c, double low, double high)
{
    const hu_panel *panel = c->panel;
    const hu_spread *spread = &panel->shuffles;
    double width = hu_spacing_at(&panel->addends.format.layout, fmax(fabs(low), fabs(high)));
    double grain = INFINITY;
    for (size_t i = 0; i < spread->count; i++)
        if (isfinite(spread->results[i].value))
            grain = fmin(grain, hu_grain(spread->results[i].value));
    width = isfinite(grain) ? fmax(width, grain) : width;
    while (floor(high / width + 0.5) - floor(low / width + 0.5) >= MOST_BARS)
        width *= 2;
    const double first = floor(low / width + 0.5);
    const int start = spread->results[0].value == -INFINITY;
    c->count = start + (int)(floor(high / width + 0.5) - first) + 1;
    for (int i = start; i < c->count; i++)
        c->bars[i].low = c->bars[i].high = fmax(
            low, fmin(high, hu_study_round(&panel->addends.format, (first + i - start) * width)));
    for (const hu_tally *tally = spread->results; tally && tally < spread->results + spread->count;
         tally++)
        add_to(&c->bars[isfinite(tally->value)
                            ? start + (int)(floor(tally->value / width + 0.5) - first)
                        : tally->value < 0 ? 0
                                           : c->count++],
               tally);
    if (isfinite(panel->right))
        c->bars[start + (int)(floor(panel->right / width + 0.5) - first)].is_right = true;
    c->is_to_scale = true;
}

static void make_bars(chart *c)
{
    const hu_panel *panel = c->panel;
    const hu_spread *spread = &panel->shuffles;
    double low = isfinite(panel->right) ? panel->right : NAN;
    double high = low;
    for (size_t i = 0; i < spread->count; i++) {
        if (isfinite(spread->results[i].value)) {
            low = fmin(low, spread->results[i].value);
            high = fmax(high, spread->results[i].value);
        }
    }
    if (spread->count < MOST_NAMED)
        name_bars(c);
    else
        bin_bars(c, low, high);
}

static void draw_bar(const chart *c, int i, double tallest, hu_text *svg)
{
    const bar *b = &c->bars[i];
    const hu_study_format *format = &c->panel->addends.format;
    const double width = (double)(HU_SVG_WIDTH - LEFT - RIGHT) / c->count;
    const double middle = LEFT + width * (i + 0.5);
    const double base = HU_SVG_TOP + 20 + HEIGHT;
    const double height = b->count > 0 ? fmax(1.5, HEIGHT * (double)b->count / tallest) : 0;
    const double drawn = fmin(width * 0.84, 90);
    hu_text_printf(
        svg, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\"><title>%s",
        middle - drawn / 2, base - height, drawn, height, b->is_right ? RIGHT_COLOUR : HU_SVG_QUIET,
        hu_study_text(format, b->low).text);
    if (b->high > b->low)
        hu_text_printf(svg, " to %s", hu_study_text(format, b->high).text);
    hu_text_printf(svg, ": %s</title></rect>\n", hu_count_text(b->count).text);
    if (b->is_right) {
        hu_svg_line(svg, middle, HU_SVG_TOP + 8, middle, base - height, RIGHT_COLOUR);
        hu_svg_label(svg, fmin(middle, HU_SVG_WIDTH - 70), HU_SVG_TOP, "middle", RIGHT_COLOUR,
                     "correctly rounded");
    }
    const int every = (int)ceil(c->label_width / width);
    if (c->is_to_scale && i % every != every / 2)
        return;
    char steps[64];
    snprintf(steps, sizeof steps, "%.40s ULP", hu_steps_text(c->panel, b->low).text);
    /* Long labels take turns on two lines. */
    const double y = base + 16 + (every > 1 && !c->is_to_scale ? i % 2 * 32 : 0);
    hu_svg_line(svg, middle, base, middle, base + 5, HU_SVG_DIM);
    hu_svg_label(svg, middle, y, "middle", HU_SVG_INK, hu_study_text(format, b->low).text);
    hu_svg_label(svg, middle, y + 16, "middle", HU_SVG_DIM, steps);
}

static hu_status draw(const hu_study *study, hu_text *svg)
{
    chart c = {study->leading};
    make_bars(&c);
    int64_t most = 1;
    for (int i = 0; i < c.count; i++) {
        most = hu_max(most, c.bars[i].count);
        const size_t value = strlen(hu_study_text(&c.panel->addends.format, c.bars[i].low).text);
        const size_t steps = strlen(hu_steps_text(c.panel, c.bars[i].low).text) + strlen(" ULP");
        c.label_width = fmax(c.label_width, 16 + 7.5 * (double)(value > steps ? value : steps));
    }
    int64_t step = 1;
    for (int i = 0; 5 * step < most; i++)
        step = i % 3 == 1 ? step * 5 / 2 : step * 2;
    const int64_t tallest = hu_round_up(most, step);
    char title[96];
    snprintf(title, sizeof title, "The results of %.20s random orders, in %s",
             hu_count_text(c.panel->shuffles.orders).text, c.panel->addends.format.name);
    hu_svg_open(svg, HU_SVG_TOP + HEIGHT + 100, title);
    for (int64_t count = 0; count <= tallest; count += step) {
        const double y = HU_SVG_TOP + 20 + HEIGHT * (1 - (double)count / (double)tallest);
        hu_svg_line(svg, LEFT, y, HU_SVG_WIDTH - RIGHT, y, count ? HU_SVG_RULE : HU_SVG_DIM);
        hu_svg_label(svg, LEFT - 8, y, "end", HU_SVG_DIM, hu_count_text(count).text);
    }
    for (int i = 0; i < c.count; i++)
        draw_bar(&c, i, (double)tallest, svg);
    hu_svg_close(svg);
    return svg->status;
}

static hu_status list(const hu_study *study, hu_text *csv)
{
    const hu_panel *panel = study->leading;
    const hu_study_format *format = &panel->addends.format;
    hu_text_printf(csv, "result,bits,ulp,orders,first\n");
    for (size_t i = 0; i < panel->shuffles.count; i++) {
        const hu_tally *tally = &panel->shuffles.results[i];
        hu_text_printf(
            csv, "%s,%s,%.0f,%" PRId64 ",shuffled-%" PRId64 "\n",
            hu_study_text(format, tally->value).text, hu_study_bits_text(format, tally->value).text,
            hu_study_steps(format, panel->right, tally->value), tally->count, tally->first);
    }
    return csv->status;
}

const hu_figure hu_histogram_figure = {
    "histogram",
    "Each order shuffles the same terms and adds them one at a time. A bar's height is the number "
    "of orders that end there. Up to seven results stand side by side; more are drawn to scale.",
    draw, list};
