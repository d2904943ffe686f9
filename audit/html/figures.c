/* Positions in the SVG are percentages, so a figure follows the page's width and its text does
 * not. */
#include "audit/html/figures.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "audit/html/map.h"
#include "audit/html/markup.h"
#include "audit/report.h"
#include "oracle/base/integers.h"

typedef struct histogram {
    const hu_portrait *portrait;
    int bins; /* of distances; NaN stands apart after them */
    double width;
    int decades;
} histogram;

static hu_list_text bin_name(int bin)
{
    hu_list_text name = {"NaN against a number"};
    if (bin <= 1)
        snprintf(name.text, sizeof name.text, "%d ULP", bin);
    else if (bin < HU_NAN_BIN)
        snprintf(name.text, sizeof name.text, "%.30s to %.30s ULP",
                 hu_count_text(INT64_C(1) << (bin - 1)).text,
                 hu_count_text((INT64_C(1) << bin) - 1).text);
    return name;
}

/* A count of 1 needs a bar too, so the axis starts half a decade below it. */
static double height_of(const histogram *chart, double decades)
{
    return 100 * (decades + 0.5) / (chart->decades + 0.5);
}

static void render_bin(hu_text *page, const histogram *chart, int bin, int position)
{
    const int64_t counts[] = {chart->portrait->passing[bin], chart->portrait->failing[bin]};
    const double width = chart->width * (counts[0] > 0 && counts[1] > 0 ? 0.42 : 0.84);
    double x = chart->width * (position + 0.08);
    for (int fails = 0; fails <= 1; fails++) {
        if (counts[fails] == 0)
            continue;
        const double height = height_of(chart, log10((double)counts[fails]));
        hu_text_printf(page,
                       "<rect class=\"%s\" x=\"%.2f%%\" y=\"%.2f%%\" width=\"%.2f%%\" "
                       "height=\"%.2f%%\"><title>%s: %s%s</title></rect>",
                       fails ? "loud" : "quiet", x, 100 - height, width, height, bin_name(bin).text,
                       hu_count_text(counts[fails]).text, fails ? " that fail" : "");
        x += width;
    }
}

static void start_label_below(hu_text *page, double x)
{
    hu_text_printf(page, "<text class=\"below\" x=\"%.2f%%\" y=\"100%%\" dy=\"16\">", x);
}

static void render_histogram_axes(hu_text *page, const histogram *chart)
{
    for (int decade = 0; decade <= chart->decades; decade += 1 + chart->decades / 6) {
        static const char *const ones[] = {"1", "10", "100"};
        static const char *const thousands[] = {"", "k", "M", "G", "T", "P"};
        const double y = 100 - height_of(chart, decade);
        hu_text_printf(page,
                       "<line x2=\"100%%\" y1=\"%.2f%%\" y2=\"%.2f%%\"/>"
                       "<text class=\"beside\" x=\"-8\" y=\"%.2f%%\">%s%s</text>",
                       y, y, y, ones[decade % 3], thousands[decade / 3]);
    }
    const int step = (int)hu_ceil_div(chart->bins, 9);
    for (int bin = 0; bin < chart->bins; bin += step) {
        start_label_below(page, chart->width * (bin + 0.5));
        if (bin <= 10)
            hu_text_printf(page, "%d</text>", 1 << bin >> 1);
        else
            hu_text_printf(page, "2<tspan dy=\"-4\" font-size=\"9\">%d</tspan></text>", bin - 1);
    }
}

static void render_key(hu_text *page, const char *kind, const char *meaning)
{
    hu_text_printf(page, "<span class=\"key\"><i class=\"%s\"></i>%s</span> ", kind, meaning);
}

void hu_html_histogram(hu_text *page, const hu_portrait *portrait)
{
    histogram chart = {portrait, .bins = 6, .decades = 1};
    int64_t failing = 0;
    for (int bin = 0; bin <= HU_NAN_BIN; bin++) {
        const int64_t count = hu_max(portrait->passing[bin], portrait->failing[bin]);
        if (count > 0 && bin < HU_NAN_BIN)
            chart.bins = (int)hu_max(chart.bins, bin + 1);
        if (count > 0)
            chart.decades = (int)hu_max(chart.decades, (int64_t)ceil(log10((double)count)));
        failing += portrait->failing[bin];
    }
    const bool has_nan = portrait->passing[HU_NAN_BIN] + portrait->failing[HU_NAN_BIN] > 0;
    const int nan_position = chart.bins + chart.bins / 10;
    chart.width = 100.0 / (has_nan ? nan_position + 1 : chart.bins);
    hu_text_printf(page, "<figure class=\"histogram\"><h3>Elements by ULP distance</h3>"
                         "<div class=\"plot\"><svg height=\"132\" role=\"img\" "
                         "aria-label=\"Histogram of ULP distances\">");
    render_histogram_axes(page, &chart);
    for (int bin = 0; bin < chart.bins; bin++)
        render_bin(page, &chart, bin, bin);
    if (has_nan) {
        render_bin(page, &chart, HU_NAN_BIN, nan_position);
        start_label_below(page, chart.width * (nan_position + 0.5));
        hu_text_printf(page, "NaN</text>");
    }
    hu_text_printf(page, "</svg></div><figcaption>");
    if (failing > 0) {
        render_key(page, "quiet", "pass");
        render_key(page, "loud", "fail");
    }
    hu_text_printf(page, "Steps from the right value, both axes logarithmic. Where terms cancel, "
                         "honest rounding is many steps.</figcaption></figure>\n");
}

static void render_image(hu_text *page, const uint8_t *shades, int columns, int rows)
{
    hu_text_printf(page, "<image width=\"100%%\" height=\"100%%\" preserveAspectRatio=\"none\" "
                         "href=\"");
    hu_append_shades(page, shades, columns, rows);
    hu_text_printf(page, "\"/>");
}

/* Round indices, and the last one. `pixels` is the least that the axis may get. */
static void render_ticks(hu_text *page, int64_t length, int pixels, bool is_down)
{
    const int label = is_down ? 24 : 12 + 7 * snprintf(NULL, 0, "%" PRId64, length - 1);
    const int64_t least = hu_ceil_div(length * label, pixels);
    int64_t step = 1;
    for (int i = 0; step < least; i++)
        step = i % 3 == 1 ? step / 2 * 5 : step * 2;
    for (int64_t index = 0; index < length; index += step) {
        if (index > 0 && length - 1 - index < least)
            index = length - 1;
        const double at = 100 * ((double)index + 0.5) / (double)length;
        if (is_down)
            hu_text_printf(page, "<text class=\"beside\" x=\"-10\" y=\"%.2f%%\">", at);
        else
            start_label_below(page, at);
        hu_text_printf(page, "%" PRId64 "</text>", index);
        if (index < length - 1 && index + step >= length)
            index = length - 1 - step;
    }
}

static void render_axis_name(hu_text *page, const hu_portrait *portrait, int axis)
{
    if (portrait->axis_names[axis])
        hu_text_printf(page, "%s", portrait->axis_names[axis]);
    else
        hu_text_printf(page, "axis %d", axis);
}

enum { NARROWEST = 240 };

static void render_plane(hu_text *page, const hu_portrait *portrait)
{
    const int64_t *lengths = portrait->result.shape.dims;
    const hu_extent size = hu_map_extent(portrait);
    hu_text_printf(page,
                   "<div class=\"plot\"><svg class=\"shades plane\" role=\"img\" "
                   "aria-label=\"Error map\" style=\"max-width:%dpx;aspect-ratio:%d/%d\">",
                   size.width, size.width, size.height);
    render_image(page, portrait->map, portrait->columns, portrait->rows);
    if (portrait->row_axis != HU_NO_AXIS)
        render_ticks(page, lengths[portrait->row_axis], size.height * 2 / 3, true);
    if (portrait->column_axis != HU_NO_AXIS)
        render_ticks(page, lengths[portrait->column_axis], (int)hu_min(size.width, NARROWEST),
                     false);
    hu_text_printf(page, "</svg></div>");
}

/* A strip for each axis that the map folds away. */
static void render_profiles(hu_text *page, const hu_portrait *portrait)
{
    const hu_shape *shape = &portrait->result.shape;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (!hu_is_folded(portrait, axis))
            continue;
        hu_text_printf(page, "<div class=\"plot strip\">by ");
        render_axis_name(page, portrait, axis);
        hu_text_printf(page, "<svg class=\"shades\" height=\"12\" role=\"img\" "
                             "aria-label=\"Errors along one axis\">");
        render_image(page, portrait->profiles[axis], portrait->cells[axis], 1);
        render_ticks(page, shape->dims[axis], NARROWEST, false);
        hu_text_printf(page, "</svg></div>");
    }
}

static void render_swatch(hu_text *page, int first, int count)
{
    uint8_t shades[HU_SHADE_STEPS];
    for (int i = 0; i < count; i++)
        shades[i] = (uint8_t)(first + i);
    hu_text_printf(page, "<img alt=\"\" src=\"");
    hu_append_shades(page, shades, count, 1);
    hu_text_printf(page, "\">");
}

static void render_legend(hu_text *page, const hu_portrait *portrait)
{
    hu_text_printf(page, "<div class=\"legend\"><span>%s</span>",
                   portrait->fails_as_a_whole ? "smaller" : "passes");
    render_swatch(page, HU_SHADE_PASSING, HU_SHADE_STEPS);
    hu_text_printf(page, "<span class=\"key\">");
    render_swatch(page, HU_SHADE_EQUAL, 1);
    hu_text_printf(page, "equal</span><span>%s</span>",
                   portrait->fails_as_a_whole ? "largest" : "fails");
    render_swatch(page, HU_SHADE_FAILING, HU_SHADE_STEPS);
    hu_text_printf(page, "<span class=\"key\">");
    render_swatch(page, HU_SHADE_SPECIAL, 1);
    hu_text_printf(page,
                   "NaN or Inf</span><span>error</span><span class=\"scale\"><span>1e-%d</span>"
                   "<span>1e-%d</span><span>1</span></span></div>",
                   portrait->decades, portrait->decades / 2);
}

void hu_html_map(hu_text *page, const hu_portrait *portrait)
{
    hu_text_printf(page, "<figure class=\"map\"><h3>Where the errors lie <small>");
    if (portrait->row_axis != HU_NO_AXIS) {
        render_axis_name(page, portrait, portrait->row_axis);
        hu_text_printf(page, " down, ");
    }
    if (portrait->column_axis != HU_NO_AXIS) {
        render_axis_name(page, portrait, portrait->column_axis);
        hu_text_printf(page, " across");
    }
    hu_text_printf(page, "</small></h3>");
    render_plane(page, portrait);
    render_profiles(page, portrait);
    render_legend(page, portrait);
    hu_text_printf(
        page,
        "<figcaption>Each cell shows the worst of its elements%s. An error is a share of "
        "the right value, or of %s where that is larger.%s</figcaption></figure>\n",
        portrait->is_thickened ? ", and faults are drawn thicker" : "",
        hu_measure_text(portrait->typical_size).text,
        portrait->fails_as_a_whole
            ? " The tensor fails as a whole, so orange marks its largest errors."
            : "");
}

void hu_html_worst_elements(hu_text *page, const hu_portrait *portrait)
{
    const hu_result *result = &portrait->result;
    hu_text_printf(page, "<figure class=\"worst\"><h3>Worst elements</h3><div class=\"scroll\">"
                         "<table><tr><th>index<th class=\"n\">got<th class=\"n\">right"
                         "<th class=\"n\">off by<th class=\"n\">ULP\n");
    for (int i = 0; i < portrait->listed_count; i++) {
        const hu_listed_element *element = &portrait->listed[i];
        hu_text_printf(
            page,
            "<tr><td>%s<td class=\"n\">%s<td class=\"n\">%s<td class=\"n\">%s"
            "<td class=\"n\">%s\n",
            hu_index_text(&result->shape, element->index).text,
            hu_value_text(result->dtype, element->got).text,
            hu_value_text(result->dtype, element->reference).text,
            isfinite(element->difference) ? hu_measure_text(element->difference).text : "&ndash;",
            element->distance == HU_NAN_MISMATCH ? "&ndash;"
                                                 : hu_count_text(element->distance).text);
    }
    hu_text_printf(page, "</table></div></figure>\n");
}
