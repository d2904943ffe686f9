#include "io/image.h"

#include "io/png_hooks.h"

typedef struct decoder {
    hu_png_hooks hooks;
    const hu_bytes *file;
    size_t consumed;
    png_structp png;
    png_infop info;
} decoder;

static hu_status truncated(hu_context *ctx)
{
    return hu_fail(ctx, HU_INVALID, "the PNG is truncated");
}

static void read_bytes(png_structp png, png_bytep buffer, size_t size)
{
    decoder *state = png_get_io_ptr(png);
    if (state->hooks.status == HU_OK && size > state->file->size - state->consumed)
        state->hooks.status = truncated(state->hooks.ctx);
    if (state->hooks.status != HU_OK)
        png_longjmp(png, 1);
    memcpy(buffer, state->file->data + state->consumed, size);
    state->consumed += size;
}

static hu_status read_header(decoder *state, hu_image *image)
{
    png_structp png = state->png;
    png_set_read_fn(png, state, read_bytes);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    /* Skips every chunk, of whatever size, but IHDR, PLTE, tRNS, IDAT and IEND. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_chunk_malloc_max(png, 0);
    /* By default a tRNS chunk with a bad CRC is dropped, and with it a channel. */
    png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    png_read_info(png, state->info);

    image->width = png_get_image_width(png, state->info);
    image->height = png_get_image_height(png, state->info);
    HU_TRY(hu_check_image_size(state->hooks.ctx, image->width, image->height));
    const int depth = png_get_bit_depth(png, state->info);
    const int stored_channels = png_get_channels(png, state->info);
    const int64_t packed_size = image->width * image->height * stored_channels * depth / 8;
    if (packed_size / HU_MAX_DEFLATE_RATIO > (int64_t)state->file->size)
        return truncated(state->hooks.ctx);

    const bool has_palette = png_get_color_type(png, state->info) == PNG_COLOR_TYPE_PALETTE;
    const bool has_transparency = png_get_valid(png, state->info, PNG_INFO_tRNS) != 0;
    image->channels = (has_palette ? 3 : stored_channels) + has_transparency;
    image->sample_size = depth == 16 ? 2 : 1;
    return HU_OK;
}

/* Turns a row of indices into colours, in place. libpng would paint a bad index black. */
static hu_status expand_palette(const decoder *state, const hu_image *image, unsigned char *row)
{
    png_colorp colours = NULL;
    png_bytep alphas = NULL;
    int colour_count = 0;
    int alpha_count = 0;
    png_get_PLTE(state->png, state->info, &colours, &colour_count);
    png_get_tRNS(state->png, state->info, &alphas, &alpha_count, NULL);
    for (int64_t x = image->width - 1; x >= 0; x--) {
        const int index = row[x];
        if (index >= colour_count)
            return hu_fail(state->hooks.ctx, HU_INVALID,
                           "the PNG is damaged: it uses entry %d of a palette of %d", index,
                           colour_count);
        unsigned char *pixel = row + x * image->channels;
        pixel[0] = colours[index].red;
        pixel[1] = colours[index].green;
        pixel[2] = colours[index].blue;
        if (image->channels == 4)
            pixel[3] = index < alpha_count ? alphas[index] : UINT8_MAX;
    }
    return HU_OK;
}

static hu_status read_samples(decoder *state, hu_image *image)
{
    png_structp png = state->png;
    const bool has_palette = png_get_color_type(png, state->info) == PNG_COLOR_TYPE_PALETTE;
    if (has_palette)
        png_set_packing(png);
    else
        png_set_expand(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, state->info);
    const int64_t row_size = image->width * image->channels * image->sample_size;
    if ((int64_t)png_get_rowbytes(png, state->info) != (has_palette ? image->width : row_size))
        return hu_fail(state->hooks.ctx, HU_INVALID, "the PNG is damaged: its chunks disagree");

    /* Among the errors that libpng calls benign is a wrong checksum of the pixels. */
    png_set_benign_errors(png, 0);
    for (int pass = 0; pass < passes; pass++)
        for (int64_t y = 0; y < image->height; y++) {
            HU_TRY(hu_check_cancelled(state->hooks.ctx));
            png_read_row(png, image->samples + y * row_size, NULL);
        }
    png_set_benign_errors(png, 1);
    png_read_end(png, NULL);
    for (int64_t y = 0; has_palette && y < image->height; y++)
        HU_TRY(expand_palette(state, image, image->samples + y * row_size));
    return state->hooks.status;
}

/* The state lives in the caller's frame, where a longjmp cannot leave it stale. */
static __attribute__((noinline)) hu_status decode(decoder *state, hu_image *image)
{
    if (setjmp(png_jmpbuf(state->png)))
        return state->hooks.status;
    HU_TRY(read_header(state, image));
    HU_TRY(hu_image_allocate(image));
    return read_samples(state, image);
}

hu_status hu_decode_png(const hu_bytes *file, hu_image *image)
{
    decoder state = {{image->ctx, HU_INVALID, "the PNG is damaged"}, file};
    state.png = hu_png_start_reading(&state.hooks);
    state.info = png_create_info_struct(state.png);
    hu_status status = state.hooks.status;
    if (status == HU_OK && !state.info)
        status = hu_fail(state.hooks.ctx, HU_UNSUPPORTED, "this version of libpng cannot be used");
    if (status == HU_OK)
        status = decode(&state, image);
    png_destroy_read_struct(&state.png, &state.info, NULL);
    return status;
}
