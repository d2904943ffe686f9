#include "audit/drawing/tree.h"

#include <math.h>
#include <stdio.h>

#include "audit/drawing/outline.h"
#include "audit/drawing/svg.h"
#include "audit/html/markup.h"
#include "oracle/base/integers.h"
#include "oracle/base/memory.h"

static const hu_mark *root_of(const hu_outline *outline)
{
    return &outline->marks[outline->count - 1];
}

static int longest_name(const hu_drawing *drawing, const hu_outline *outline)
{
    int64_t longest = 0;
    for (const hu_mark *mark = outline->marks; mark <= root_of(outline); mark++)
        if (mark->level == 0)
            longest = hu_max(longest, (int64_t)strlen(hu_row_name(drawing, mark).text));
    return (int)longest;
}

/* A sum runs along the first of its rows until it is joined to one above. */
static void write_row(const hu_outline *outline, int row, hu_text *text)
{
    const hu_mark *const root = root_of(outline);
    int end = root->level + 1;
    for (const hu_mark *join = outline->marks; join <= root; join++)
        if (join->level > 0 && outline->marks[join->lower].first_row == row)
            end = join->level;
    int blanks = 0;
    for (int level = 1; level <= root->level; level++) {
        const char *piece = level < end ? "──" : level == end ? "─┘" : NULL;
        for (const hu_mark *join = outline->marks; join <= root; join++)
            if (join->level == level && join->first_row <= row &&
                row < outline->marks[join->lower].first_row)
                piece = join->first_row == row ? "─┬" : " │";
        if (piece)
            hu_text_printf(text, "%*s%s", blanks, "", piece);
        blanks = piece ? 0 : blanks + 2;
    }
}

static void write_text(const hu_drawing *drawing, const hu_outline *outline, hu_text *text)
{
    const hu_mark *const root = root_of(outline);
    const int width = longest_name(drawing, outline);
    for (int row = 0; row < root->rows; row++) {
        for (const hu_mark *mark = outline->marks; mark <= root; mark++)
            if (mark->level == 0 && mark->first_row == row)
                hu_text_printf(text, "  %-*s ", width, hu_row_name(drawing, mark).text);
        write_row(outline, row, text);
        if (row == 0)
            hu_text_printf(text, "─ %s",
                           drawing->value_of ? drawing->value_of(drawing->subject, root->node).text
                                             : "sum");
        hu_text_printf(text, "\n");
    }
}

enum { ROW_HEIGHT = 22, ROOMY_ROW_HEIGHT = 34, LETTER_WIDTH = 7, SHADES = 5 };

/* Each is for errors a quarter the size of the one before. */
static const char *const shades[SHADES] = {"#b63a00", "#e8701c", "#f7a552", "#fbcf94", "#fdeacd"};

typedef struct canvas {
    const hu_drawing *drawing;
    const hu_outline *outline;
    hu_text *svg;
    double left;
    double step;
    double row_height;
    double largest_error;
    bool shows_sums;
} canvas;

static double x_of(const canvas *on, const hu_mark *mark)
{
    return on->left + on->step * mark->level;
}

/* A join is level with the gap between its two sides, so no lines cross. */
static double y_of(const canvas *on, const hu_mark *mark)
{
    const double row =
        mark->level == 0 ? mark->first_row + 0.5 : on->outline->marks[mark->lower].first_row;
    return HU_SVG_TOP + on->row_height * row;
}

static const char *shade_of(const canvas *on, double error)
{
    if (error == 0)
        return "#fff";
    int shade = 0;
    while (shade < SHADES - 1 && error < ldexp(on->largest_error, -2 * shade - 1))
        shade++;
    return shades[shade];
}

static void draw_dot(hu_text *svg, double x, double y, int radius, const char *fill)
{
    hu_text_printf(
        svg, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%d\" fill=\"%s\" stroke=\"" HU_SVG_DIM "\">", x,
        y, radius, fill);
}

static void draw_mark(const canvas *on, const hu_mark *mark)
{
    const hu_drawing *drawing = on->drawing;
    const double x = x_of(on, mark);
    const double y = y_of(on, mark);
    const bool has_value = drawing->value_of && mark->node != HU_ZERO;
    const hu_list_text value =
        has_value ? drawing->value_of(drawing->subject, mark->node) : (hu_list_text){"sum"};
    if (mark->level == 0)
        hu_svg_label(on->svg, x - 12, y, "end", HU_SVG_INK, hu_row_name(drawing, mark).text);
    if (mark == root_of(on->outline))
        hu_svg_label(on->svg, x + 12, y, "start", HU_SVG_INK, value.text);
    else if (mark->level > 0 && on->shows_sums)
        hu_svg_label(on->svg, x + 9, y - 10, "start", HU_SVG_DIM, value.text);
    const bool is_plain_term = mark->terms.count == 1 && mark->terms.error == 0;
    draw_dot(on->svg, x, y, is_plain_term ? 2 : 6,
             drawing->errors ? shade_of(on, mark->terms.error) : HU_SVG_QUIET);
    if (drawing->errors) {
        hu_text_printf(on->svg, "<title>");
        hu_svg_text(on->svg, has_value ? value.text : "several terms");
        hu_text_printf(on->svg, ", error %s</title>", hu_measure_text(mark->terms.error).text);
    }
    hu_text_printf(on->svg, "</circle>\n");
}

static void draw_key(const canvas *on, double y)
{
    hu_svg_label(on->svg, HU_SVG_MARGIN, y, "start", HU_SVG_DIM,
                 on->outline->is_folded ? "Errors of a dot's steps, about" : "Error, about");
    double x = on->outline->is_folded ? 215 : 110;
    for (int shade = 0; shade <= SHADES; shade++) {
        if (shade < SHADES && on->largest_error == 0)
            continue;
        draw_dot(on->svg, x, y, 6, shade < SHADES ? shades[shade] : "#fff");
        hu_text_printf(on->svg, "</circle>");
        hu_list_text label = {"none"};
        if (shade < SHADES)
            snprintf(label.text, sizeof label.text, "%.20s%s",
                     hu_measure_text(ldexp(on->largest_error, -2 * shade)).text,
                     shade == SHADES - 1 ? " or less" : "");
        hu_svg_label(on->svg, x + 11, y, "start", HU_SVG_DIM, label.text);
        x += 36 + LETTER_WIDTH * (double)strlen(label.text);
    }
}

static void write_svg(const hu_drawing *drawing, const hu_outline *outline, hu_text *svg)
{
    const hu_mark *const root = root_of(outline);
    canvas on = {drawing, outline, svg,
                 .left = HU_SVG_MARGIN + 12 + LETTER_WIDTH * longest_name(drawing, outline)};
    double value_width = 3 * LETTER_WIDTH;
    for (const hu_mark *mark = outline->marks; mark <= root; mark++) {
        if (isfinite(mark->terms.error))
            on.largest_error = fmax(on.largest_error, mark->terms.error);
        if (drawing->value_of && (mark->level > 0 || mark == root))
            value_width =
                fmax(value_width,
                     LETTER_WIDTH *
                         (double)strlen(drawing->value_of(drawing->subject, mark->node).text));
    }
    on.step = fmin(180, (HU_SVG_WIDTH - HU_SVG_MARGIN - 12 - value_width - on.left) /
                            (double)hu_max(root->level, 1));
    on.shows_sums = drawing->value_of && on.step >= value_width + 12;
    on.row_height = on.shows_sums && root->rows <= 16 ? ROOMY_ROW_HEIGHT : ROW_HEIGHT;
    const double bottom = HU_SVG_TOP + on.row_height * root->rows;
    hu_svg_open(svg, bottom + (drawing->errors ? 48 : HU_SVG_MARGIN),
                drawing->title ? drawing->title : "The order of the additions");
    for (const hu_mark *join = outline->marks; join <= root; join++) {
        if (join->level == 0)
            continue;
        const hu_mark *upper = &outline->marks[join->upper];
        const hu_mark *lower = &outline->marks[join->lower];
        hu_text_printf(svg,
                       "<path d=\"M%.1f %.1fH%.1fV%.1fH%.1f\" fill=\"none\" stroke=\"" HU_SVG_QUIET
                       "\" stroke-width=\"1.5\"/>\n",
                       x_of(&on, upper), y_of(&on, upper), x_of(&on, join), y_of(&on, lower),
                       x_of(&on, lower));
    }
    for (const hu_mark *mark = outline->marks; mark <= root; mark++)
        draw_mark(&on, mark);
    if (drawing->errors)
        draw_key(&on, bottom + 24);
    hu_svg_close(svg);
}

static hu_status draw(const hu_drawing *drawing, hu_text *out,
                      void (*write)(const hu_drawing *, const hu_outline *, hu_text *))
{
    hu_outline outline;
    const hu_status status = hu_outline_of(out->ctx, drawing, &outline);
    if (status == HU_OK)
        write(drawing, &outline, out);
    hu_free(out->ctx, outline.marks);
    return status == HU_OK ? out->status : status;
}

hu_status hu_draw_tree_text(const hu_drawing *drawing, hu_text *text)
{
    return draw(drawing, text, write_text);
}

hu_status hu_draw_tree_svg(const hu_drawing *drawing, hu_text *svg)
{
    return draw(drawing, svg, write_svg);
}
