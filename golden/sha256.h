/* SHA-256, by Nettle. */
#ifndef HU_GOLDEN_SHA256_H
#define HU_GOLDEN_SHA256_H

#include "oracle/base/context.h"

enum { HU_DIGEST_LENGTH = 64 };

/* In small hexadecimal letters. */
typedef struct hu_digest {
    char text[HU_DIGEST_LENGTH + 1];
} hu_digest;

hu_digest hu_sha256(const void *data, size_t size);

/* Of a regular file only, since anything else might never end. Errors do not name it. */
hu_status hu_sha256_of_file(hu_context *ctx, const char *path, hu_digest *digest);

/* The first 64 bits. */
uint64_t hu_short_hash(const char *text);

#endif
