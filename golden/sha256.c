#include "golden/sha256.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include <nettle/sha2.h>
#include <nettle/version.h>

#include "io/input_file.h"

static hu_digest finish(struct sha256_ctx *state)
{
    uint8_t bytes[SHA256_DIGEST_SIZE];
#if NETTLE_VERSION_MAJOR >= 4
    sha256_digest(state, bytes);
#else
    sha256_digest(state, sizeof bytes, bytes);
#endif
    hu_digest digest = {{0}};
    for (size_t i = 0; i < HU_DIGEST_LENGTH; i++)
        digest.text[i] = "0123456789abcdef"[bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
    return digest;
}

hu_digest hu_sha256(const void *data, size_t size)
{
    struct sha256_ctx state;
    sha256_init(&state);
    sha256_update(&state, size, data);
    return finish(&state);
}

hu_status hu_sha256_of_file(hu_context *ctx, const char *path, hu_digest *digest)
{
    struct stat about;
    if (stat(path, &about) != 0 && (errno == ENOENT || errno == ENOTDIR))
        return hu_fail(ctx, HU_IO, "is missing");
    if (stat(path, &about) == 0 && !S_ISREG(about.st_mode))
        return hu_fail(ctx, HU_IO, "is not a regular file");
    hu_input_file file;
    HU_TRY(hu_input_open(ctx, path, &file));
    struct sha256_ctx state;
    sha256_init(&state);
    uint8_t buffer[1 << 15];
    hu_status status = HU_OK;
    for (size_t got = sizeof buffer; got == sizeof buffer && status == HU_OK;) {
        status = file.reader.read(&file.reader, buffer, sizeof buffer, &got);
        sha256_update(&state, status == HU_OK ? got : 0, buffer);
    }
    hu_input_close(&file);
    *digest = finish(&state);
    return status;
}

uint64_t hu_short_hash(const char *text)
{
    hu_digest digest = hu_sha256(text, strlen(text));
    digest.text[16] = '\0';
    return strtoull(digest.text, NULL, 16);
}
