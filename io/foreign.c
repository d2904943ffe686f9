#include "io/foreign.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "oracle/base/integers.h"

#define UNPACK "unpack it first"
#define SAVE "load it in Python, and write the array with numpy.save"
#define EXPORT "export the model to ONNX from its framework"
#define EXPORT_TORCH "load it with torch.load, and export the model with torch.onnx.export"
#define FIND_SOURCE "give the .onnx file that it was made from"
#define MODEL_FIRST "name an operator or a model first, and its inputs after it"
#define RECODE "convert it to PNG, which loses nothing"
#define PICKLE "a Python pickle", SAVE, EXPORT
#define OLD_TORCH                                                   \
    "a PyTorch file in the old format, which only Python can read", \
        "torch.load it, then write the tensor with "                \
        "numpy.save(\"x.npy\", x.detach().cpu().numpy())",          \
        EXPORT_TORCH

enum { SHORTEST_SURE_SIGNATURE = 3, LONGEST_LOOK = 64 };

/* The advice is NULL where such a file is read. */
static const struct kind {
    size_t offset;
    const char *signature;
    const char *name;
    const char *for_tensor;
    const char *for_model;
} kinds[] = {
    {0, "\x1f\x8b\x08", "compressed with gzip", UNPACK, UNPACK},
    {4, "1AY&SY", "compressed with bzip2", UNPACK, UNPACK},
    {0, "\xfd\x37zXZ", "compressed with xz", UNPACK, UNPACK},
    {0, "\x28\xb5\x2f\xfd", "compressed with zstd", UNPACK, UNPACK},
    {0, "7z\xbc\xaf", "a 7-Zip archive", UNPACK, UNPACK},
    {0, "Rar!", "a RAR archive", UNPACK, UNPACK},
    {0, "PK\x03\x04", "a zip archive", NULL,
     "unpack it, or if it is a PyTorch file, " EXPORT_TORCH},
    {0, "\x80\x02\x8a\x0a", OLD_TORCH},
    {11, "\x8a\x0a\x6c\xfc\x9c\x46", OLD_TORCH}, /* after the frame of protocol 4 or 5 */
    {0, "\x80\x04\x95", PICKLE},
    {0, "\x80\x05\x95", PICKLE},
    {0, "\x80\x02", PICKLE},
    {0, "\x80\x03", PICKLE},
    {0, "\x89HDF\r\n", "an HDF5 file", SAVE, EXPORT},
    {0, "MATLAB ", "a MATLAB file", SAVE, EXPORT},
    {0, "PAR1", "a Parquet file", SAVE, MODEL_FIRST},
    {0, "GGUF", "a GGUF file", SAVE, EXPORT},
    {0, "\xd0\xcf\x11\xe0", "an Office file", "save it as CSV, for `halfulp orders`", MODEL_FIRST},
    {0, "ftrt", "a TensorRT engine", "run it, and give its outputs", FIND_SOURCE},
    {4, "ORTM", "in ONNX Runtime's own format", "run it, and give its outputs", FIND_SOURCE},
    {4, "TFL3", "a TensorFlow Lite model", "run it, and give its outputs", EXPORT},
    {0, "GIF8", "a GIF image", RECODE, MODEL_FIRST},
    {8, "WEBPVP8", "a WebP image", RECODE, MODEL_FIRST},
    {4, "ftyphei", "a HEIC image", RECODE, MODEL_FIRST},
    {4, "ftypavif", "an AVIF image", RECODE, MODEL_FIRST},
    {0, "\x89PNG", "a PNG image", NULL, MODEL_FIRST},
    {0, "\xff\xd8\xff", "a JPEG image", NULL, MODEL_FIRST},
    {0, "\x93NUMPY", "a NumPy array", NULL, MODEL_FIRST},
    {8, "{\"", "a safetensors file", NULL, "it has weights but no graph, so " EXPORT},
    {0, "BM", "a BMP image", RECODE, MODEL_FIRST},
    {0, "II*", "a TIFF image", SAVE, MODEL_FIRST},
};

static size_t mark_length(const char *head, size_t size)
{
    return size >= 3 && memcmp(head, "\ufeff", 3) == 0 ? 3 : 0;
}

static bool is_markup(const char *head, size_t size)
{
    static const char *const tags[] = {"<!doctype", "<html", "<head>", "<?xml", "<error>"};
    size_t at = mark_length(head, size);
    while (at < size && isspace((unsigned char)head[at]))
        at++;
    for (size_t i = 0; i < HU_COUNT(tags); i++)
        if (strlen(tags[i]) <= size - at && strncasecmp(head + at, tags[i], strlen(tags[i])) == 0)
            return true;
    return false;
}

/* Only ASCII counts, since few elements of a tensor are made of that alone. */
static bool is_plain_text(const char *head, size_t size)
{
    for (size_t at = mark_length(head, size); at < size; at++)
        if (!isprint((unsigned char)head[at]) && !isspace((unsigned char)head[at]))
            return false;
    return size > 0;
}

static const struct kind *find_kind(const char *head, size_t size, hu_wanted_file wanted)
{
    const bool takes_short =
        (wanted == HU_WANT_TENSOR || wanted == HU_WANT_MODEL) && !is_plain_text(head, size);
    for (const struct kind *kind = kinds; kind < kinds + HU_COUNT(kinds); kind++) {
        const size_t length = strlen(kind->signature);
        if ((takes_short || length >= SHORTEST_SURE_SIGNATURE) && kind->offset + length <= size &&
            memcmp(head + kind->offset, kind->signature, length) == 0)
            return kind;
    }
    return NULL;
}

static hu_status refuse_text(hu_context *ctx, const char *head, size_t size, hu_wanted_file wanted)
{
    const char *line = head + mark_length(head, size);
    int length = 0;
    while (line + length < head + size && isprint((unsigned char)line[length]))
        length++;
    if (wanted == HU_WANT_TENSOR)
        return hu_fail(ctx, HU_INVALID,
                       "is text, not a tensor ('%.*s'): only `halfulp orders` reads numbers from "
                       "text, so load it with numpy.loadtxt, and write it with numpy.save",
                       length, line);
    return hu_fail(ctx, HU_INVALID,
                   "is text, not an ONNX model ('%.*s'): if a download failed, fetch it again; if "
                   "it is a model as text, onnx.load it and onnx.save it as a .onnx file",
                   length, line);
}

hu_status hu_refuse_foreign(hu_context *ctx, const void *head, size_t size, hu_wanted_file wanted)
{
    size = (size_t)hu_min((int64_t)size, LONGEST_LOOK);
    if (is_markup(head, size))
        return hu_fail(ctx, HU_INVALID,
                       "is an HTML or XML page, as a failed download leaves: fetch the file "
                       "itself, from its raw or download link");
    if (wanted == HU_WANT_NUMBERS) /* whose title may start with any word */
        return HU_OK;
    const struct kind *kind = find_kind(head, size, wanted);
    if (kind && wanted == HU_WANT_MODEL)
        return hu_fail(ctx, HU_INVALID, "is not an ONNX model: it is %s; %s", kind->name,
                       kind->for_model);
    if (wanted == HU_WANT_JSON) {
        if (kind)
            return hu_fail(ctx, HU_INVALID, "is not JSON: it is %s", kind->name);
        if (size >= 2 && (memcmp(head, "\xff\xfe", 2) == 0 || memcmp(head, "\xfe\xff", 2) == 0))
            return hu_fail(ctx, HU_INVALID, "is UTF-16 text: save it as UTF-8");
        return memchr(head, 0, size)
                   ? hu_fail(ctx, HU_INVALID, "is not JSON in UTF-8: save it as that")
                   : HU_OK;
    }
    if (kind && kind->for_tensor)
        return hu_fail(ctx, HU_INVALID, "is %s: %s", kind->name, kind->for_tensor);
    return wanted != HU_WANT_RAW && is_plain_text(head, size) ? refuse_text(ctx, head, size, wanted)
                                                              : HU_OK;
}
