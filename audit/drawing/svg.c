/* Text is styled in attributes, so that a page's rules for its own figures do not reach it. */
#include "audit/drawing/svg.h"

#include "audit/html/markup.h"

void hu_svg_text(hu_text *svg, const char *string)
{
    hu_html_text(svg, string, HU_LONGEST_SENTENCE);
}

void hu_svg_open(hu_text *svg, double height, const char *title)
{
    hu_text_printf(svg,
                   "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%.0f\" "
                   "viewBox=\"0 0 %d %.0f\" font-family=\"system-ui,sans-serif\" role=\"img\" "
                   "aria-label=\"",
                   HU_SVG_WIDTH, height, HU_SVG_WIDTH, height);
    hu_svg_text(svg, title);
    hu_text_printf(svg,
                   "\">\n<rect width=\"100%%\" height=\"100%%\" rx=\"8\" fill=\"#fff\"/>\n"
                   "<text x=\"%d\" y=\"26\" style=\"fill:" HU_SVG_INK
                   ";font-size:15px;font-weight:600\">",
                   HU_SVG_MARGIN);
    hu_svg_text(svg, title);
    hu_text_printf(svg, "</text>\n");
}

void hu_svg_close(hu_text *svg)
{
    hu_text_printf(svg, "</svg>\n");
}

void hu_svg_label(hu_text *svg, double x, double y, const char *anchor, const char *colour,
                  const char *label)
{
    hu_text_printf(
        svg, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\" style=\"fill:%s;font-size:12px\">", x,
        y + 4, anchor, colour);
    hu_svg_text(svg, label);
    hu_text_printf(svg, "</text>\n");
}

void hu_svg_line(hu_text *svg, double x1, double y1, double x2, double y2, const char *colour)
{
    hu_text_printf(svg, "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"%s\"/>\n", x1, y1, x2, y2,
                   colour);
}
