/* Damaged files and failing allocations give an error: never a crash, a leak or made-up data. */
#include "tests/io/samples.h"

#include <inttypes.h>

#include "oracle/base/random.h"

enum { CORRUPTIONS = 600 };

static void assert_clean_failure(const hu_context *ctx, const char *source,
                                 const hu_tensor_list *list)
{
    if (strncmp(hu_context_error(ctx), source, strlen(source)) != 0)
        fail_now("'%s' does not start with %s", hu_context_error(ctx), source);
    assert_null(list->items);
}

static void every_truncation_is_an_error(void **state)
{
    hu_context *ctx = ((scratch *)*state)->ctx;
    make_samples(ctx);
    for (const char *const *name = sample_files; *name; name++) {
        file_bytes whole;
        read_file(*name, &whole);
        for (size_t size = 0; size < whole.size; size++) {
            hu_tensor_list list = {0};
            write_file("cut", whole.data, size);
            if (read_source(ctx, "cut", &list) != HU_INVALID)
                fail_now("%s cut to %zu bytes: %s", *name, size, hu_context_error(ctx));
            assert_clean_failure(ctx, "cut", &list);
        }
        assert_int_equal(atomic_load(&ctx->memory_in_use), 0);
    }
}

static void write_corrupted(const file_bytes *whole, uint64_t seed)
{
    file_bytes bytes = *whole;
    hu_random random = {seed};
    for (uint64_t changes = 0; changes <= seed % 3; changes++) {
        /* Half of the seeds aim at the headers. */
        const size_t reach = seed % 2 && bytes.size > 200 ? 200 : bytes.size;
        bytes.data[hu_random_below(&random, reach)] = (unsigned char)hu_random_next(&random);
    }
    write_file("bad", bytes.data, bytes.size);
}

/* Where a format has checksums, a tensor that is read must be the right one. */
static bool is_believable(const char *name, const hu_tensor_list *read,
                          const hu_tensor_list *original)
{
    if (strstr(name, ".png"))
        return same_tensors(read, original);
    for (size_t i = 0; strstr(name, ".npz") && i < read->count; i++) {
        /* No checksum covers a member's name. Both members hold the same array. */
        hu_named_tensor item = {original->items[0].name, read->items[i].tensor};
        if (!same_tensors(&(hu_tensor_list){&item, 1}, &(hu_tensor_list){original->items, 1}))
            return false;
    }
    if (strstr(name, ".pt"))
        return same_tensors(read, original);
    return read->count == original->count;
}

static void corruption_is_refused_or_harmless(void **state)
{
    hu_context *ctx = ((scratch *)*state)->ctx;
    make_samples(ctx);
    ctx->max_memory = 1 << 22;
    for (const char *const *name = sample_files; *name; name++) {
        file_bytes whole;
        hu_tensor_list original = {0};
        read_file(*name, &whole);
        assert_ok(ctx, read_source(ctx, *name, &original));
        for (uint64_t seed = 0; seed < CORRUPTIONS; seed++) {
            hu_tensor_list list = {0};
            write_corrupted(&whole, seed);
            const hu_status status = read_source(ctx, "bad", &list);
            if (status == HU_INVALID || status == HU_LIMIT || status == HU_UNSUPPORTED)
                assert_clean_failure(ctx, "bad", &list);
            else if (status != HU_OK || !is_believable(*name, &list, &original))
                fail_now("%s, seed %" PRIu64 ": status %d", *name, seed, status);
            hu_tensor_list_free(ctx, &list);
        }
        hu_tensor_list_free(ctx, &original);
        assert_int_equal(atomic_load(&ctx->memory_in_use), 0);
    }
}

static void jpeg_without_its_colour_scans_is_an_error(void **state)
{
    hu_context *ctx = ((scratch *)*state)->ctx;
    make_samples(ctx);
    file_bytes bytes;
    read_file("planar.jpg", &bytes);
    size_t last_scan = bytes.size - 2;
    while (memcmp(bytes.data + last_scan, "\xff\xda", 2) != 0)
        last_scan--;
    bytes.data[last_scan + 1] = 0xd9; /* the end of the image */
    write_file("cut", bytes.data, last_scan + 2);
    hu_tensor_list list = {0};
    assert_int_equal(read_source(ctx, "cut", &list), HU_INVALID);
    assert_error_has(ctx, "truncated");
}

static void fail_each_allocation(scratch *fixture, const char *source)
{
    hu_context *ctx = fixture->ctx;
    hu_tensor_list list = {0};
    fixture->allocations = 0;
    assert_ok(ctx, read_source(ctx, source, &list));
    hu_tensor_list_free(ctx, &list);
    for (fixture->fail_at = fixture->allocations; fixture->fail_at > 0; fixture->fail_at--) {
        fixture->allocations = 0;
        if (read_source(ctx, source, &list) != HU_NO_MEMORY)
            fail_now("%s, allocation %ld: %s", source, fixture->fail_at, hu_context_error(ctx));
        assert_error_has(ctx, "out of memory");
        assert_null(list.items);
        assert_int_equal(atomic_load(&ctx->memory_in_use), 0);
    }
}

static void every_allocation_may_fail(void **state)
{
    scratch *fixture = *state;
    make_samples(fixture->ctx);
    for (const char *const *name = sample_files; *name; name++)
        fail_each_allocation(fixture, *name);
    write_file("raw", "12345678", 8);
    fail_each_allocation(fixture, "raw:int16:2x2");
    fail_each_allocation(fixture, "uniform(-1,1):3x3:float16");
}

static void reading_can_be_cancelled(void **state)
{
    scratch *fixture = *state;
    make_samples(fixture->ctx);
    for (const char *const *name = sample_files; *name; name++) {
        hu_tensor_list list = {0};
        fixture->cancel_at = fixture->allocations + 2; /* once the file is open */
        assert_int_equal(read_source(fixture->ctx, *name, &list), HU_CANCELLED);
        assert_clean_failure(fixture->ctx, *name, &list);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(every_truncation_is_an_error),
        scratch_test(corruption_is_refused_or_harmless),
        scratch_test(jpeg_without_its_colour_scans_is_an_error),
        scratch_test(every_allocation_may_fail),
        scratch_test(reading_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
