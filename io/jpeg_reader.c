/* libjpeg's defaults (the accurate integer transform, smooth upsampling) are Pillow's too. */
#include "io/image.h"

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include <jerror.h>

/* Each scan costs a pass over the image, and can be written in a few bytes. */
enum { MOST_SCANS = 500 };

typedef struct decoder {
    struct jpeg_decompress_struct jpeg; /* first, so that callbacks find the rest */
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    hu_context *ctx;
    hu_status status;
} decoder;

static _Noreturn void give_up(decoder *state, hu_status status)
{
    state->status = status;
    longjmp(state->escape, 1);
}

static hu_status truncated(hu_context *ctx)
{
    return hu_fail(ctx, HU_INVALID, "the JPEG is truncated");
}

static void on_error(j_common_ptr jpeg)
{
    decoder *state = (decoder *)jpeg;
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    switch (jpeg->err->msg_code) {
    case JWRN_JPEG_EOF:
        give_up(state, truncated(state->ctx));
    case JERR_OUT_OF_MEMORY:
        give_up(state, hu_out_of_memory(state->ctx));
    case JERR_IMAGE_TOO_BIG:
        give_up(state,
                hu_fail(state->ctx, HU_LIMIT, "the JPEG is over libjpeg's limit: %s", message));
    default:
        give_up(state, hu_fail(state->ctx, HU_INVALID, "the JPEG cannot be decoded: %s", message));
    }
}

/* After most warnings libjpeg makes pixels up. These few are about bytes that hold none. */
static void on_message(j_common_ptr jpeg, int level)
{
    const int code = jpeg->err->msg_code;
    const bool harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                          code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL;
    if (level < 0 && !harmless)
        on_error(jpeg);
}

static hu_status too_many_scans(hu_context *ctx)
{
    return hu_fail(ctx, HU_LIMIT, "the JPEG is over the limit of %d scans", MOST_SCANS);
}

/* Goes from marker to marker, so that too many scans are refused before one is decoded. */
static size_t count_scans(const hu_bytes *file)
{
    enum { START_OF_SCAN = 0xda, FIRST_SEGMENT = 0xc0, START_OF_IMAGE = 0xd8, FILL = 0xff };
    size_t scans = 0;
    for (size_t at = 0; at + 3 < file->size; at++) {
        const int marker = file->data[at] == FILL ? file->data[at + 1] : 0;
        if (marker == JPEG_EOI)
            break;
        scans += marker == START_OF_SCAN;
        if (marker >= FIRST_SEGMENT && marker != FILL &&
            (marker < JPEG_RST0 || marker > START_OF_IMAGE))
            at += 1 + (size_t)(file->data[at + 2] << 8 | file->data[at + 3]);
    }
    return scans;
}

static void on_progress(j_common_ptr jpeg)
{
    decoder *state = (decoder *)jpeg;
    if (state->jpeg.input_scan_number > MOST_SCANS)
        give_up(state, too_many_scans(state->ctx));
    const hu_status status = hu_check_cancelled(state->ctx);
    if (status != HU_OK)
        give_up(state, status);
}

static hu_status read_header(decoder *state, const hu_bytes *file, hu_image *image)
{
    struct jpeg_decompress_struct *jpeg = &state->jpeg;
    jpeg_create_decompress(jpeg);
    jpeg->progress = &state->progress;
    jpeg_mem_src(jpeg, file->data, file->size);
    jpeg_read_header(jpeg, TRUE);

    image->width = jpeg->image_width;
    image->height = jpeg->image_height;
    image->channels = jpeg->num_components;
    image->sample_size = 1;
    image->is_cmyk = jpeg->out_color_space == JCS_CMYK;
    if (jpeg->out_color_space == JCS_UNKNOWN)
        return hu_fail(state->ctx, HU_INVALID,
                       "the JPEG has %d components; grey, colour and CMYK images are read",
                       jpeg->num_components);
    HU_TRY(hu_check_image_size(state->ctx, image->width, image->height));

    if (jpeg_has_multiple_scans(jpeg) && count_scans(file) > MOST_SCANS)
        return too_many_scans(state->ctx);

    /* Huffman coding spends at least one bit on a block. */
    const jpeg_component_info *first = jpeg->comp_info;
    if (!jpeg->arith_code &&
        (size_t)first->width_in_blocks * first->height_in_blocks / 8 > file->size)
        return truncated(state->ctx);
    return HU_OK;
}

static hu_status read_samples(decoder *state, hu_image *image)
{
    struct jpeg_decompress_struct *jpeg = &state->jpeg;
    jpeg_start_decompress(jpeg);
    /* A component gets its table with its first scan. Without one it would come out flat grey. */
    for (int i = 0; i < jpeg->num_components; i++)
        if (!jpeg->comp_info[i].quant_table)
            return truncated(state->ctx);

    const int64_t row_size = image->width * image->channels;
    for (int64_t y = 0; y < image->height; y++) {
        JSAMPROW row = image->samples + y * row_size;
        if (jpeg_read_scanlines(jpeg, &row, 1) != 1)
            return truncated(state->ctx);
        /* Adobe stores inks inverted, and Pillow takes every CMYK file to be Adobe's. */
        for (int64_t i = 0; image->is_cmyk && i < row_size; i++)
            row[i] = (JSAMPLE)(MAXJSAMPLE - row[i]);
    }
    jpeg_finish_decompress(jpeg);
    return HU_OK;
}

/* The state lives in the caller's frame, where a longjmp cannot leave it stale. */
static __attribute__((noinline)) hu_status decode(decoder *state, const hu_bytes *file,
                                                  hu_image *image)
{
    if (setjmp(state->escape))
        return state->status;
    HU_TRY(read_header(state, file, image));
    /* libjpeg allocates for itself, up to two bytes a sample for a progressive file. That is gone
     * before the tensor, which is counted here and is twice as large, is first touched. */
    HU_TRY(hu_image_allocate(image));
    return read_samples(state, image);
}

hu_status hu_decode_jpeg(const hu_bytes *file, hu_image *image)
{
    decoder state = {.progress = {.progress_monitor = on_progress}, .ctx = image->ctx};
    state.jpeg.err = jpeg_std_error(&state.errors);
    state.errors.error_exit = on_error;
    state.errors.emit_message = on_message;
    const hu_status status = decode(&state, file, image);
    jpeg_destroy_decompress(&state.jpeg);
    return status;
}
