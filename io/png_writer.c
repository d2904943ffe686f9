#include "io/png_writer.h"

#include "io/png_hooks.h"

typedef struct encoder {
    hu_png_hooks hooks;
    hu_writer *writer;
    png_structp png;
    png_infop info;
} encoder;

static void write_bytes(png_structp png, png_bytep data, size_t size)
{
    encoder *state = png_get_io_ptr(png);
    if (state->hooks.status == HU_OK)
        state->hooks.status = state->writer->write(state->writer, data, size);
    if (state->hooks.status != HU_OK)
        png_longjmp(png, 1);
}

static void flush(png_structp png)
{
    (void)png;
}

static void encode(encoder *state, const hu_picture *picture)
{
    png_structp png = state->png;
    png_color palette[PNG_MAX_PALETTE_LENGTH];
    for (int i = 0; i < picture->colours; i++) {
        const hu_colour *colour = &picture->palette[i];
        palette[i] = (png_color){colour->red, colour->green, colour->blue};
    }
    png_set_write_fn(png, state, write_bytes, flush);
    png_set_IHDR(png, state->info, (png_uint_32)picture->width, (png_uint_32)picture->height, 8,
                 PNG_COLOR_TYPE_PALETTE, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_set_PLTE(png, state->info, palette, picture->colours);
    png_write_info(png, state->info);
    for (int row = 0; row < picture->height; row++)
        png_write_row(png, picture->pixels + (ptrdiff_t)row * picture->width);
    png_write_end(png, NULL);
}

/* Apart, so that no local variable changes between the setjmp and a longjmp. */
static void encode_guarded(encoder *state, const hu_picture *picture)
{
    if (setjmp(png_jmpbuf(state->png)) == 0)
        encode(state, picture);
}

hu_status hu_write_png(hu_context *ctx, const void *picture, hu_writer *writer)
{
    encoder state = {{ctx, HU_IO, "the PNG could not be made"}, writer};
    state.png = hu_png_start_writing(&state.hooks);
    state.info = state.png ? png_create_info_struct(state.png) : NULL;
    if (state.info)
        encode_guarded(&state, picture);
    else if (state.hooks.status == HU_OK)
        state.hooks.status = hu_out_of_memory(ctx);
    png_destroy_write_struct(&state.png, &state.info);
    return state.hooks.status;
}
