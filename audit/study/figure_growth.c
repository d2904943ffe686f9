/* Error against length, for each method. Both axes are logarithmic. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "audit/drawing/svg.h"
#include "audit/html/markup.h"
#include "audit/study/figures.h"

enum { LEFT = 64, RIGHT = 170, HEIGHT = 340, ZERO_GAP = 26, LINE = 16, MOST_DECADES = 8 };

/* Okabe and Ito's, which most colour blindness leaves apart, each solid, dashed and dotted. */
static const char *const colours[] = {"#d55e00", "#0072b2", "#009e73", "#cc79a7",
                                      "#e69f00", "#56b4e9", "#1b2230"};
static const char *const dashes[] = {"none", "6 3", "2 3"};

typedef struct chart {
    const hu_growth *growth;
    double top; /* powers of ten */
    double bottom;
} chart;

static double x_of(const chart *c, int64_t length)
{
    const double first = log((double)c->growth->lengths[0]);
    const double span = log((double)c->growth->lengths[c->growth->count - 1]) - first;
    return LEFT +
           (HU_SVG_WIDTH - LEFT - RIGHT) * (span > 0 ? (log((double)length) - first) / span : 1);
}

/* Zero has a line of its own, below the scale. */
static double y_of(const chart *c, double error)
{
    if (error == 0)
        return HU_SVG_TOP + HEIGHT + ZERO_GAP;
    return HU_SVG_TOP + HEIGHT * (c->top - log10(error)) / (c->top - c->bottom);
}

static void find_range(const hu_study *study, chart *c)
{
    double least = INFINITY;
    double most = 0;
    for (size_t m = 0; m < study->methods.count; m++) {
        for (int i = 0; i < c->growth->count; i++) {
            const double error = c->growth->errors[m][i];
            if (error > 0 && isfinite(error)) {
                least = fmin(least, error);
                most = fmax(most, error);
            }
        }
    }
    if (most == 0)
        least = most = hu_unit_roundoff(&study->leading->addends.format.layout);
    c->top = ceil(log10(most));
    c->bottom = fmin(floor(log10(least)), c->top - 1);
}

static void draw_axes(const chart *c, hu_text *svg)
{
    const int right = HU_SVG_WIDTH - RIGHT;
    const int step = 1 + (int)(c->top - c->bottom) / (MOST_DECADES + 1);
    for (int power = (int)c->top; power >= c->bottom; power -= step) {
        const double y = HU_SVG_TOP + HEIGHT * (c->top - power) / (c->top - c->bottom);
        char label[16];
        snprintf(label, sizeof label, "1e%d", power);
        hu_svg_line(svg, LEFT, y, right, y, HU_SVG_RULE);
        hu_svg_label(svg, LEFT - 8, y, "end", HU_SVG_DIM, label);
    }
    const double base = y_of(c, 0);
    hu_svg_line(svg, LEFT, base, right, base, HU_SVG_DIM);
    hu_svg_label(svg, LEFT - 8, base, "end", HU_SVG_DIM, "0");
    double free_to = INFINITY;
    for (int i = c->growth->count - 1; i >= 0; i--) {
        const double x = x_of(c, c->growth->lengths[i]);
        if (x > free_to)
            continue;
        const hu_list_text label = hu_count_text(c->growth->lengths[i]);
        hu_svg_line(svg, x, base, x, base + 5, HU_SVG_DIM);
        hu_svg_label(svg, x, base + 16, "middle", HU_SVG_DIM, label.text);
        free_to = x - 14 - 7 * (double)strlen(label.text);
    }
    hu_svg_label(svg, (LEFT + right) / 2.0, base + 36, "middle", HU_SVG_DIM, "terms");
}

static void open_stroke(hu_text *svg, size_t style)
{
    hu_text_printf(
        svg,
        "<path fill=\"none\" stroke-width=\"1.8\" stroke-linejoin=\"round\" stroke=\"%s\" "
        "stroke-dasharray=\"%s\" d=\"",
        colours[style % HU_COUNT(colours)], dashes[style / HU_COUNT(colours) % HU_COUNT(dashes)]);
}

/* The key lists the methods by their last error, the largest first. */
static int place_in_key(const hu_study *study, size_t method)
{
    const hu_growth *growth = &study->growth;
    int place = 0;
    for (size_t m = 0; m < study->methods.count; m++) {
        const int order = hu_compare_results(growth->errors[m][growth->count - 1],
                                             growth->errors[method][growth->count - 1]);
        place += study->methods.items[m].any_length && (order > 0 || (order == 0 && m < method));
    }
    return place;
}

static void draw_method(const hu_study *study, const chart *c, size_t method, size_t style,
                        hu_text *svg)
{
    const double *errors = c->growth->errors[method];
    char name[24];
    snprintf(name, sizeof name, "%.23s", study->methods.items[method].name);
    open_stroke(svg, style);
    for (int i = 0; i < c->growth->count; i++)
        if (isfinite(errors[i]))
            hu_text_printf(svg, "%c%.1f %.1f", i > 0 && isfinite(errors[i - 1]) ? 'L' : 'M',
                           x_of(c, c->growth->lengths[i]), y_of(c, errors[i]));
    const double y = HU_SVG_TOP + LINE * place_in_key(study, method);
    hu_text_printf(svg, "M%d %.0fh24\"><title>", HU_SVG_WIDTH - RIGHT + 20, y);
    hu_svg_text(svg, name);
    hu_text_printf(svg, "</title></path>\n");
    hu_svg_label(svg, HU_SVG_WIDTH - RIGHT + 50, y, "start", HU_SVG_INK, name);
}

static hu_status draw(const hu_study *study, hu_text *svg)
{
    chart c = {&study->growth};
    find_range(study, &c);
    char title[96];
    snprintf(title, sizeof title,
             "Error against length, in %s, as a share of the terms' magnitudes",
             study->leading->addends.format.name);
    hu_svg_open(svg, fmax(y_of(&c, 0) + 56, HU_SVG_TOP + LINE * (double)study->methods.count),
                title);
    if (c.growth->count > 0)
        draw_axes(&c, svg);
    for (size_t m = 0, style = 0; m < study->methods.count && c.growth->count > 0; m++)
        if (study->methods.items[m].any_length)
            draw_method(study, &c, m, style++, svg);
    hu_svg_close(svg);
    return svg->status;
}

/* A method that fits any length has a name of letters, digits, '-' and '+'. */
static hu_status list(const hu_study *study, hu_text *csv)
{
    const hu_growth *growth = &study->growth;
    hu_text_printf(csv, "length,stretches");
    for (size_t m = 0; m < study->methods.count; m++)
        if (study->methods.items[m].any_length)
            hu_text_printf(csv, ",%s", study->methods.items[m].name);
    for (int i = 0; i < growth->count; i++) {
        hu_text_printf(csv, "\n%" PRId64 ",%" PRId64, growth->lengths[i], growth->stretches[i]);
        for (size_t m = 0; m < study->methods.count; m++)
            if (study->methods.items[m].any_length)
                hu_text_printf(csv, ",%.6g", fabs(growth->errors[m][i]));
    }
    hu_text_printf(csv, "\n");
    return csv->status;
}

const hu_figure hu_growth_figure = {
    "growth",
    "Each method adds up stretches of the same terms. A point is the root mean square, over up to "
    "64 "
    "stretches, of the error divided by the sum of the terms' magnitudes. The key is in the order "
    "of the last points. A line ends where a sum overflows.",
    draw, list};
