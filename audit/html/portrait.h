/* What a page shows of one result's elements, in a fixed size whatever the tensor's. */
#ifndef HU_AUDIT_HTML_PORTRAIT_H
#define HU_AUDIT_HTML_PORTRAIT_H

#include "audit/result.h"
#include "ops/window.h"

enum {
    HU_MOST_CELLS = 224, /* along an axis; so that each has a pixel on the narrowest screen */
    HU_WORST_LISTED = 8,
    HU_NAN_BIN = 55, /* each bin before it holds the ULP distances of that many bits */
    HU_NO_AXIS = -1
};

/* How bad an element is. A cell of the map has the highest shade of its elements. */
enum {
    HU_SHADE_STEPS = 32, /* of the error, on a log scale */
    HU_SHADE_EQUAL = 0,
    HU_SHADE_PASSING = 1,
    HU_SHADE_FAILING = HU_SHADE_PASSING + HU_SHADE_STEPS,
    HU_SHADE_SPECIAL = HU_SHADE_FAILING + HU_SHADE_STEPS, /* NaN or Inf, on one side only */
    HU_SHADES
};

typedef struct hu_listed_element {
    int64_t index;
    uint64_t got;
    uint64_t reference;
    double difference;
    int64_t distance;
    int shade;
    double error; /* what the shade is a step of */
} hu_listed_element;

typedef struct hu_portrait {
    hu_result result;
    bool has_elements;     /* false where nothing was compared, and then the rest is zero */
    bool shows_inherited;  /* the errors that a layer inherits, with its own */
    bool is_thickened;     /* the few cells that fail have spread to their neighbours */
    bool fails_as_a_whole; /* no element fails alone, so the largest errors are shaded as failing */

    /* An error is a share of the right value or of this size, whichever is larger. */
    double typical_size;
    int decades; /* the steps run from 10^-decades to 1 */

    int row_axis; /* either may be HU_NO_AXIS */
    int column_axis;
    const char *axis_names[HU_MAX_RANK]; /* NULL where unknown */
    int cells[HU_MAX_RANK];              /* into which each axis is divided */
    int rows;
    int columns;
    uint8_t map[HU_MOST_CELLS * HU_MOST_CELLS];
    uint8_t profiles[HU_MAX_RANK][HU_MOST_CELLS]; /* the map along each axis alone */

    int64_t passing[HU_NAN_BIN + 1];
    int64_t failing[HU_NAN_BIN + 1];
    int listed_count;
    hu_listed_element listed[HU_WORST_LISTED]; /* the worst first */
} hu_portrait;

static inline bool hu_is_folded(const hu_portrait *portrait, int axis)
{
    return axis != portrait->row_axis && axis != portrait->column_axis && portrait->cells[axis] > 1;
}

/* The tensors that a result was judged on, row-major and aligned. */
typedef struct hu_sitting {
    const hu_tensor *reference;
    const hu_tensor *got;
    const uint8_t *failing;  /* as in hu_result; NULL if no element fails */
    const hu_window *window; /* of the operator, or NULL */
} hu_sitting;

/* Fills in a portrait that has its result and is otherwise zero. */
hu_status hu_draw_portrait(hu_context *ctx, const hu_sitting *sitting, hu_portrait *portrait);

#endif
