/* What is drawn of a tree: at most a given number of rows, and the joins between them. */
#ifndef HU_AUDIT_DRAWING_OUTLINE_H
#define HU_AUDIT_DRAWING_OUTLINE_H

#include "audit/drawing/tree.h"

/* Some terms, with the additions among them. */
typedef struct hu_term_group {
    int64_t count; /* with the bias */
    int64_t lowest;
    int64_t second; /* the next above it, if there are two */
    int64_t highest;
    bool has_bias;
    double error; /* the sum of the magnitudes */
} hu_term_group;

typedef struct hu_mark {
    int upper; /* the marks that it joins, which come before it; both -1 for a row */
    int lower;
    int64_t node;        /* whose value it has, or HU_ZERO for a row of several pieces */
    hu_term_group terms; /* of a join, only the count and its own error */
    int level;           /* 0 for a row */
    int rows;
    int first_row;
} hu_mark;

/* The last mark is the root. Free `marks` even on failure. */
typedef struct hu_outline {
    hu_mark *marks;
    int count;
    bool is_folded;
} hu_outline;

hu_status hu_outline_of(hu_context *ctx, const hu_drawing *drawing, hu_outline *outline);

/* "x3", "bias", "x0, x8, ..., x760 (96)". */
hu_list_text hu_row_name(const hu_drawing *drawing, const hu_mark *row);

#endif
