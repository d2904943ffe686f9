/* An archive ends in a record that says where its directory is, and then a comment. libzip reads
 * the directory of everything near the end that looks like such a record, so all of those count. */
#include "io/zip_directory.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "io/path.h"
#include "oracle/base/memory.h"
#include "oracle/base/room.h"

enum { MOST_MEMBERS = 1 << 20, LONGEST_DIRECTORY = 1 << 28, MOST_DIRECTORIES = 16 };
enum { END_SIZE = 22, LOCATOR_SIZE = 20, WIDE_END_SIZE = 56, LONGEST_COMMENT = 1 << 16 };

/* What libzip takes for a member that is announced, and for a byte of the directory: at worst, an
 * extra field of five bytes becomes two blocks. */
enum { COST_OF_A_MEMBER = 64, COST_OF_A_BYTE = 16 };

typedef struct source {
    hu_context *ctx;
    int descriptor;
    const unsigned char *bytes;
    uint64_t size;
} source;

typedef struct directory {
    uint64_t members;
    uint64_t size;
} directory;

static uint64_t number_at(const unsigned char *bytes, int size)
{
    uint64_t number = 0;
    while (size-- > 0)
        number = number << 8 | bytes[size];
    return number;
}

static hu_status read_at(const source *from, uint64_t offset, unsigned char *buffer, size_t size)
{
    if (from->bytes) {
        memcpy(buffer, from->bytes + offset, size);
        return HU_OK;
    }
    for (size_t got = 0; got < size;) {
        const ssize_t count =
            pread(from->descriptor, buffer + got, size - got, (off_t)(offset + got));
        if (count == 0)
            return hu_fail(from->ctx, HU_INVALID, "is truncated: it shrank while it was read");
        if (count < 0 && errno != EINTR)
            return hu_fail_to_read(from->ctx, errno);
        got += count > 0 ? (size_t)count : 0;
    }
    return HU_OK;
}

/* *found stays empty unless the record at `tail + at` describes a directory inside the file. */
static hu_status follow_record(const source *from, const unsigned char *tail, size_t at,
                               directory *found)
{
    const unsigned char *record = tail + at;
    directory stated = {number_at(record + 10, 2), number_at(record + 12, 4)};
    uint64_t offset = number_at(record + 16, 4);
    if (at >= LOCATOR_SIZE && memcmp(record - LOCATOR_SIZE, "PK\6\7", 4) == 0) {
        const uint64_t place = number_at(record - LOCATOR_SIZE + 8, 8);
        if (from->size < WIDE_END_SIZE || place > from->size - WIDE_END_SIZE)
            return HU_OK;
        unsigned char wide[WIDE_END_SIZE];
        HU_TRY(read_at(from, place, wide, sizeof wide));
        stated = (directory){number_at(wide + 32, 8), number_at(wide + 40, 8)};
        offset = number_at(wide + 48, 8);
    }
    if (stated.size <= from->size && offset <= from->size - stated.size)
        *found = stated;
    return HU_OK;
}

static hu_status check_records(const source *from, const unsigned char *tail, size_t length)
{
    hu_context *ctx = from->ctx;
    directory all = {0};
    int count = 0;
    for (const unsigned char *record = tail;
         (record = memmem(record, (size_t)(tail + length - record), "PK\5\6", 4)) &&
         tail + length - record >= END_SIZE;
         record++) {
        directory found = {0};
        HU_TRY(follow_record(from, tail, (size_t)(record - tail), &found));
        if (found.members > MOST_MEMBERS - all.members)
            return hu_fail(ctx, HU_LIMIT, "the archive is over the limit of %d members",
                           MOST_MEMBERS);
        if (found.size > LONGEST_DIRECTORY - all.size)
            return hu_fail(ctx, HU_LIMIT, "the zip directory is over the limit of %d MiB",
                           LONGEST_DIRECTORY >> 20);
        if (found.size > 0 && ++count > MOST_DIRECTORIES)
            return hu_fail(ctx, HU_INVALID, "is damaged: it ends in many zip directories");
        all = (directory){all.members + found.members, all.size + found.size};
    }
    const hu_status status =
        hu_check_room(ctx, all.members * COST_OF_A_MEMBER + all.size * COST_OF_A_BYTE, 1);
    return status == HU_OK ? HU_OK : hu_fail_within(ctx, status, "the zip directory");
}

hu_status hu_check_zip_directory(hu_context *ctx, int descriptor, const void *bytes, uint64_t size)
{
    enum { LONGEST_TAIL = LOCATOR_SIZE + END_SIZE + LONGEST_COMMENT };
    const source from = {ctx, descriptor, bytes, size};
    const size_t length = size < LONGEST_TAIL ? (size_t)size : LONGEST_TAIL;
    unsigned char *tail;
    HU_TRY(hu_alloc(ctx, length, 1, &tail));
    hu_status status = read_at(&from, size - length, tail, length);
    if (status == HU_OK)
        status = check_records(&from, tail, length);
    hu_free(ctx, tail);
    return status;
}
