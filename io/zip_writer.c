/* Writes the zip records itself, because libzip wants to seek in, and rename, a file of its own.
 * Every size and offset takes the zip64 form, so small and huge archives share one path. */
#include "io/zip_writer.h"

#include <string.h>
#include <zlib.h>

#include "oracle/base/memory.h"
#include "oracle/base/text.h"

enum {
    LOCAL_HEADER = 0x04034b50,
    DIRECTORY_HEADER = 0x02014b50,
    ZIP64_END = 0x06064b50,
    ZIP64_LOCATOR = 0x07064b50,
    END = 0x06054b50,
    ZIP64_FIELD = 1,
    ZIP64_VERSION = 45,
    MADE_ON_UNIX = 3 << 8,
    UTF8_NAME = 1 << 11,
    STORED = 0,
    JANUARY_1_1980 = 1 << 5 | 1,
    FILE_MODE = 0100644
};

/* Counts what passes through it. With nowhere to pass it on to, it takes the CRC instead. */
typedef struct meter {
    hu_writer writer;
    hu_context *ctx;
    hu_writer *next;
    uint64_t size;
    uLong crc;
} meter;

typedef struct entry {
    const char *name;
    const char *ending;
    unsigned flags;
    uLong crc;
    uint64_t size;
    uint64_t offset;
} entry;

typedef struct record {
    unsigned char bytes[128];
    size_t size;
} record;

static hu_status measure(hu_writer *self, const void *data, size_t size)
{
    meter *seen = (meter *)self;
    seen->size += size;
    if (seen->next)
        return seen->next->write(seen->next, data, size);
    /* In pieces, since crc32_z is newer than the zlib that a manylinux2014 wheel may count on. */
    const size_t piece = (size_t)1 << 30;
    for (size_t done = 0; done < size; done += piece)
        seen->crc = crc32(seen->crc, (const Bytef *)data + done,
                          (uInt)(size - done < piece ? size - done : piece));
    return hu_check_cancelled(seen->ctx);
}

/* A little-endian field. A value that is too large becomes all ones, which means "see zip64". */
static void put(record *to, size_t size, uint64_t value)
{
    const uint64_t stored = size < 8 && value >> (8 * size) ? UINT64_MAX : value;
    for (size_t i = 0; i < size; i++)
        to->bytes[to->size++] = (unsigned char)(stored >> (8 * i));
}

/* The header before a member, or its longer twin in the directory. */
static hu_status write_header(const entry *member, bool in_directory, hu_writer *writer)
{
    record extra = {0};
    put(&extra, 2, ZIP64_FIELD);
    put(&extra, 2, in_directory ? 24 : 16);
    put(&extra, 8, member->size);
    put(&extra, 8, member->size); /* compressed */
    if (in_directory)
        put(&extra, 8, member->offset);

    record fixed = {0};
    put(&fixed, 4, in_directory ? DIRECTORY_HEADER : LOCAL_HEADER);
    if (in_directory)
        put(&fixed, 2, MADE_ON_UNIX | ZIP64_VERSION);
    put(&fixed, 2, ZIP64_VERSION);
    put(&fixed, 2, member->flags);
    put(&fixed, 2, STORED);
    put(&fixed, 2, 0); /* midnight */
    put(&fixed, 2, JANUARY_1_1980);
    put(&fixed, 4, member->crc);
    put(&fixed, 8, UINT64_MAX); /* both sizes */
    put(&fixed, 2, strlen(member->name) + strlen(member->ending));
    put(&fixed, 2, extra.size);
    if (in_directory) {
        put(&fixed, 6, 0); /* no comment, the first disk, binary data */
        put(&fixed, 4, (uint64_t)FILE_MODE << 16);
        put(&fixed, 4, UINT64_MAX); /* the offset */
    }
    HU_TRY(writer->write(writer, fixed.bytes, fixed.size));
    HU_TRY(writer->write(writer, member->name, strlen(member->name)));
    HU_TRY(writer->write(writer, member->ending, strlen(member->ending)));
    return writer->write(writer, extra.bytes, extra.size);
}

static hu_status write_end(uint64_t count, uint64_t directory_start, meter *out)
{
    const uint64_t directory_size = out->size - directory_start;
    record end = {0};
    put(&end, 4, ZIP64_END);
    put(&end, 8, 44); /* the rest of this record */
    put(&end, 2, MADE_ON_UNIX | ZIP64_VERSION);
    put(&end, 2, ZIP64_VERSION);
    put(&end, 8, 0);     /* this disk, and the directory's */
    put(&end, 8, count); /* on this disk */
    put(&end, 8, count);
    put(&end, 8, directory_size);
    put(&end, 8, directory_start);

    put(&end, 4, ZIP64_LOCATOR);
    put(&end, 4, 0); /* the disk of the record above, and its offset */
    put(&end, 8, out->size);
    put(&end, 4, 1); /* disks */

    put(&end, 4, END);
    put(&end, 4, 0); /* the same fields again, in their old widths */
    put(&end, 2, count);
    put(&end, 2, count);
    put(&end, 4, directory_size);
    put(&end, 4, directory_start);
    put(&end, 2, 0); /* no comment */
    return measure(&out->writer, end.bytes, end.size);
}

/* Python refuses a whole archive over one name that is wrongly marked as UTF-8. */
static hu_status name_flags(hu_context *ctx, const hu_zip_member *item, unsigned *flags)
{
    const char *name = item->name;
    if (strlen(name) + strlen(item->ending) > UINT16_MAX)
        return hu_fail(ctx, HU_LIMIT, "the name '%.40s...' is too long for a zip archive", name);
    hu_text clean = {.ctx = ctx};
    hu_text_append_clean(&clean, name);
    *flags = strcmp(hu_text_string(&clean), name) == 0 ? UTF8_NAME : 0;
    const hu_status status = clean.status;
    hu_text_free(&clean);
    return status;
}

/* The CRC comes before the data and a pipe cannot seek, so the contents are gone through twice. */
static hu_status write_member(hu_context *ctx, const hu_zip_member *item, entry *member, meter *out)
{
    meter trial = {.writer = {measure}, .ctx = ctx};
    HU_TRY(item->contents(ctx, item->subject, &trial.writer));
    *member = (entry){item->name, item->ending, .crc = trial.crc, .size = trial.size,
                      .offset = out->size};
    HU_TRY(name_flags(ctx, item, &member->flags));
    HU_TRY(write_header(member, false, &out->writer));
    return item->contents(ctx, item->subject, &out->writer);
}

static hu_status write_archive(hu_context *ctx, const hu_zip_member *members, size_t count,
                               entry *entries, meter *out)
{
    for (size_t i = 0; i < count; i++)
        HU_TRY(write_member(ctx, &members[i], &entries[i], out));
    const uint64_t directory_start = out->size;
    for (size_t i = 0; i < count; i++)
        HU_TRY(write_header(&entries[i], true, &out->writer));
    return write_end(count, directory_start, out);
}

hu_status hu_write_zip(hu_context *ctx, const hu_zip_member *members, size_t count,
                       hu_writer *writer)
{
    entry *entries;
    HU_TRY(hu_alloc(ctx, count, sizeof *entries, &entries));
    meter out = {.writer = {measure}, .ctx = ctx, .next = writer};
    const hu_status status = write_archive(ctx, members, count, entries, &out);
    hu_free(ctx, entries);
    return status;
}
