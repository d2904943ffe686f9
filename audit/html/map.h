/* Shades as pictures: in a page, and as a file. */
#ifndef HU_AUDIT_HTML_MAP_H
#define HU_AUDIT_HTML_MAP_H

#include "audit/html/portrait.h"
#include "oracle/base/text.h"

typedef struct hu_extent {
    int width;
    int height;
} hu_extent;

/* The pixels that a map fills where there is room: at least two for each cell. */
hu_extent hu_map_extent(const hu_portrait *portrait);

/* Appends a data: address of a PNG with a pixel for each shade. */
void hu_append_shades(hu_text *text, const uint8_t *shades, int columns, int rows);

/* Writes the map, or grey stripes if there is none: `portrait` may be NULL. */
hu_status hu_write_heatmap(hu_context *ctx, const char *path, const hu_portrait *portrait);

#endif
