/* What the figures share. Each is a whole SVG file, on white, that may also stand in a page. */
#ifndef HU_AUDIT_DRAWING_SVG_H
#define HU_AUDIT_DRAWING_SVG_H

#include "oracle/base/text.h"

#define HU_SVG_INK "#1b2230"
#define HU_SVG_DIM "#5d6879"
#define HU_SVG_RULE "#e0e4ea"
#define HU_SVG_QUIET "#7fa0cf"

enum { HU_SVG_WIDTH = 860, HU_SVG_MARGIN = 16, HU_SVG_TOP = 52 }; /* the title is above the top */

void hu_svg_open(hu_text *svg, double height, const char *title);
void hu_svg_close(hu_text *svg);

/* `anchor` is "start", "middle" or "end", and y is the middle of the line. */
void hu_svg_label(hu_text *svg, double x, double y, const char *anchor, const char *colour,
                  const char *label);
void hu_svg_line(hu_text *svg, double x1, double y1, double x2, double y2, const char *colour);

/* Any string, as character data. */
void hu_svg_text(hu_text *svg, const char *string);

#endif
