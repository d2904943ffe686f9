/* A tree of additions as a picture, in text or SVG: the terms in a column, and the sum at the
 * right. Additions of zero are left out. A large tree is folded, so that a row stands for several
 * terms. */
#ifndef HU_AUDIT_DRAWING_TREE_H
#define HU_AUDIT_DRAWING_TREE_H

#include "oracle/base/text.h"
#include "oracle/order.h"

/* Only `tree` is needed, which must take each term once. */
typedef struct hu_drawing {
    const hu_tree *tree;
    int most_rows; /* 0 for 32 */
    const char *title;
    /* A node's value, which stands beside it; `subject` is passed on. */
    hu_list_text (*value_of)(const void *subject, int64_t node);
    const void *subject;
    const double *errors; /* for each node: they colour the SVG */
} hu_drawing;

/* Both append. Each line of text is indented by two spaces; the SVG is a whole file, and may also
 * stand in a page. */
hu_status hu_draw_tree_text(const hu_drawing *drawing, hu_text *text);
hu_status hu_draw_tree_svg(const hu_drawing *drawing, hu_text *svg);

#endif
