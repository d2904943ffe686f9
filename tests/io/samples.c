#include "tests/io/samples.h"

#include <stdio.h>

#include <jpeglib.h>
#include <png.h>
#include <zip.h>

#include "io/output_file.h"
#include "io/save.h"
#include "io/torch.h"
#include "oracle/base/random.h"

enum { WIDTH = 19, HEIGHT = 17 };

const char *const sample_files[] = {
    "array.npy",       "stored.npz",      "deflated.npz",   "rgba.png",   "palette.png",
    "baseline.jpg",    "progressive.jpg", "arithmetic.jpg", "planar.jpg", "array.pb",
    "two.safetensors", "results.json",    "tensor.pt",      NULL,
};

static hu_status torch_contents(hu_context *ctx, const void *tensor, hu_writer *writer)
{
    return hu_write_torch_bfloat16(ctx, tensor, writer);
}

static void make_arrays(hu_context *ctx)
{
    hu_tensor_list read = {0};
    hu_tensor_list named = {0};
    assert_ok(ctx, read_source(ctx, "normal:3x5", &read));
    assert_ok(ctx, hu_save(ctx, "array.npy", &read));
    assert_ok(ctx, hu_tensor_list_add(ctx, &named, "a", read.items[0].tensor));
    assert_ok(ctx, hu_tensor_list_add(ctx, &named, "b", read.items[0].tensor));
    assert_ok(ctx, hu_save(ctx, "stored.npz", &named));
    assert_ok(ctx, hu_save_one(ctx, "array.pb", "a", read.items[0].tensor));
    assert_ok(ctx, hu_save(ctx, "two.safetensors", &named));
    assert_ok(ctx, read_source(ctx, "normal:2x1x3:bfloat16", &named));
    assert_ok(ctx, hu_write_file(ctx, "tensor.pt", torch_contents, named.items[2].tensor));
    assert_ok(ctx, hu_save(ctx, "results.json", &named));
    file_bytes json;
    read_file("results.json", &json);
    write_file("results.json", json.data, json.size - 1); /* it can spare its last newline */
    hu_tensor_list_free(ctx, &read);
    hu_tensor_list_free(ctx, &named);

    zip_t *zip = zip_open("deflated.npz", ZIP_CREATE, NULL);
    assert_int_equal(zip_file_add(zip, "a.npy", zip_source_file(zip, "array.npy", 0, -1), 0), 0);
    assert_int_equal(zip_file_add(zip, "b.npy", zip_source_file(zip, "array.npy", 0, -1), 0), 1);
    assert_int_equal(zip_close(zip), 0);
}

/* A palette takes its colours from the same bytes as the pixels. */
static void make_png(const char *path, png_uint_32 format, const unsigned char *noise)
{
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = WIDTH,
                       .height = 4,
                       .format = format,
                       .colormap_entries = 256};
    assert_true(png_image_write_to_file(&image, path, 0, noise, 0, noise));
}

typedef enum jpeg_coding { BASELINE, PROGRESSIVE, ARITHMETIC, SCAN_PER_COMPONENT } jpeg_coding;

static void make_jpeg(const char *path, jpeg_coding coding, unsigned char *noise)
{
    static const jpeg_scan_info scans[] = {
        {1, {0}, 0, 63, 0, 0}, {1, {1}, 0, 63, 0, 0}, {1, {2}, 0, 63, 0, 0}};
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    unsigned char *data = NULL;
    unsigned long size = 0;
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &data, &size);
    jpeg.image_width = WIDTH;
    jpeg.image_height = HEIGHT;
    jpeg.input_components = 3;
    jpeg.in_color_space = JCS_RGB;
    jpeg_set_defaults(&jpeg);
    jpeg.arith_code = coding == ARITHMETIC;
    if (coding == PROGRESSIVE)
        jpeg_simple_progression(&jpeg);
    if (coding == SCAN_PER_COMPONENT) {
        jpeg.scan_info = scans;
        jpeg.num_scans = HU_COUNT(scans);
    }
    jpeg_start_compress(&jpeg, TRUE);
    for (int y = 0; y < HEIGHT; y++)
        jpeg_write_scanlines(&jpeg, &(JSAMPROW){noise + y * WIDTH * 3}, 1);
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    write_file(path, data, size);
    free(data);
}

void make_samples(hu_context *ctx)
{
    unsigned char noise[WIDTH * HEIGHT * 4];
    hu_random random = {1};
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] = (unsigned char)hu_random_next(&random);
    make_arrays(ctx);
    make_png("rgba.png", PNG_FORMAT_RGBA, noise);
    make_png("palette.png", PNG_FORMAT_RGBA_COLORMAP, noise);
    make_jpeg("baseline.jpg", BASELINE, noise);
    make_jpeg("progressive.jpg", PROGRESSIVE, noise);
    make_jpeg("arithmetic.jpg", ARITHMETIC, noise);
    make_jpeg("planar.jpg", SCAN_PER_COMPONENT, noise);
}
