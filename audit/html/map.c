#include "audit/html/map.h"

#include <math.h>

#include "io/dumps/base64.h"
#include "io/output_file.h"
#include "io/png_writer.h"
#include "oracle/base/integers.h"
#include "oracle/base/memory.h"

enum { SIDE = 2 * HU_MOST_CELLS, LARGEST_CELL = 56, STRIPE = HU_SHADES, COLOURS };

static uint8_t mix(uint8_t from, uint8_t to, double share)
{
    return (uint8_t)lround(from + (to - from) * share);
}

static void fill_ramp(hu_colour from, hu_colour to, hu_colour *ramp)
{
    for (int step = 0; step < HU_SHADE_STEPS; step++) {
        const double share = sqrt(step / (HU_SHADE_STEPS - 1.0));
        ramp[step] = (hu_colour){mix(from.red, to.red, share), mix(from.green, to.green, share),
                                 mix(from.blue, to.blue, share)};
    }
}

/* Each shade is lighter than the one before, so the map can be read without its hues. */
static void fill_palette(hu_colour *palette)
{
    palette[HU_SHADE_EQUAL] = (hu_colour){16, 21, 32};
    fill_ramp((hu_colour){27, 38, 60}, (hu_colour){62, 100, 156}, palette + HU_SHADE_PASSING);
    fill_ramp((hu_colour){232, 96, 28}, (hu_colour){255, 178, 48}, palette + HU_SHADE_FAILING);
    palette[HU_SHADE_SPECIAL] = (hu_colour){255, 255, 255};
    palette[STRIPE] = (hu_colour){96, 96, 96};
}

hu_extent hu_map_extent(const hu_portrait *portrait)
{
    if (portrait->row_axis == HU_NO_AXIS)
        return (hu_extent){(int)hu_min(SIDE, (int64_t)portrait->columns * LARGEST_CELL),
                           LARGEST_CELL};
    const int longer = (int)hu_max(portrait->rows, portrait->columns);
    const int side = (int)hu_min(SIDE, (int64_t)longer * LARGEST_CELL);
    return (hu_extent){(int)hu_max(side * portrait->columns / longer, SIDE / 4),
                       (int)hu_max(side * portrait->rows / longer, SIDE / 4)};
}

typedef struct text_writer {
    hu_writer writer;
    hu_text *text;
} text_writer;

static hu_status write_text(hu_writer *self, const void *data, size_t size)
{
    hu_text *text = ((text_writer *)self)->text;
    hu_text_printf(text, "%.*s", (int)size, (const char *)data);
    return text->status;
}

void hu_append_shades(hu_text *text, const uint8_t *shades, int columns, int rows)
{
    hu_colour palette[COLOURS];
    fill_palette(palette);
    hu_text_printf(text, "data:image/png;base64,");
    text_writer to = {{write_text}, text};
    hu_base64_writer encoder;
    hu_base64_begin(&to.writer, &encoder);
    const hu_picture picture = {columns, rows, shades, palette, COLOURS};
    if (text->status == HU_OK)
        text->status = hu_write_png(text->ctx, &picture, &encoder.writer);
    if (text->status == HU_OK)
        text->status = hu_base64_end(&encoder);
}

static uint8_t heatmap_pixel(const hu_portrait *portrait, hu_extent size, int x, int y)
{
    if (!portrait)
        return (x + y) / 16 % 2 ? STRIPE : HU_SHADE_EQUAL;
    return portrait->map[y * portrait->rows / size.height * portrait->columns +
                         x * portrait->columns / size.width];
}

hu_status hu_write_heatmap(hu_context *ctx, const char *path, const hu_portrait *portrait)
{
    const hu_extent size = portrait ? hu_map_extent(portrait) : (hu_extent){SIDE, SIDE};
    uint8_t *pixels;
    HU_TRY(hu_alloc(ctx, (size_t)size.width, (size_t)size.height, &pixels));
    for (int y = 0; y < size.height; y++)
        for (int x = 0; x < size.width; x++)
            pixels[y * size.width + x] = heatmap_pixel(portrait, size, x, y);
    hu_colour palette[COLOURS];
    fill_palette(palette);
    const hu_picture picture = {size.width, size.height, pixels, palette, COLOURS};
    const hu_status status = hu_write_file(ctx, path, hu_write_png, &picture);
    hu_free(ctx, pixels);
    return status;
}
