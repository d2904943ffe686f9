/* Outputs are written whole or not at all, and respect what was there. */
#include "tests/io/scratch.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/changes.h"
#include "io/save.h"

static const char *const formats[] = {"y.npy", "y.npz", "y.bin"};

/* Saves the bytes "acbd", from a transposed view. */
static hu_status save(hu_context *ctx, const char *path)
{
    hu_tensor tensor = {.dtype = HU_UINT8, .shape = {2, {2, 2}}, .strides = {1, 2}, .data = "abcd"};
    hu_changes changes;
    hu_begin_changes(ctx, &changes);
    return hu_end_changes(ctx, hu_save_one(ctx, path, "y", &tensor));
}

static void assert_holds(const char *path, const char *text)
{
    file_bytes bytes;
    read_file(path, &bytes);
    assert_int_equal(bytes.size, strlen(text));
    assert_memory_equal(bytes.data, text, bytes.size);
}

static void assert_only_the_old_file(const char *path)
{
    assert_holds(path, "old");
    assert_int_equal(count_entries("."), 1);
}

static mode_t mode_of(const char *path)
{
    struct stat about;
    assert_int_equal(lstat(path, &about), 0);
    return about.st_mode;
}

/* `trigger` is one of the fixture's allocation numbers. */
static void interrupt_each_allocation(scratch *fixture, long *trigger, hu_status expected)
{
    for (size_t i = 0; i < HU_COUNT(formats); i++) {
        fixture->allocations = 0;
        assert_ok(fixture->ctx, save(fixture->ctx, formats[i]));
        assert_true(fixture->allocations > 0);
        write_file(formats[i], "old", 3);
        for (*trigger = fixture->allocations; *trigger > 0; --*trigger) {
            fixture->allocations = 0;
            assert_int_equal(save(fixture->ctx, formats[i]), expected);
            assert_only_the_old_file(formats[i]);
        }
        assert_int_equal(unlink(formats[i]), 0);
    }
}

static void running_out_of_memory_keeps_the_old_file(void **state)
{
    scratch *fixture = *state;
    interrupt_each_allocation(fixture, &fixture->fail_at, HU_NO_MEMORY);
}

static void cancelling_keeps_the_old_file(void **state)
{
    scratch *fixture = *state;
    interrupt_each_allocation(fixture, &fixture->cancel_at, HU_CANCELLED);
}

static void a_failed_write_keeps_the_old_file(void **state)
{
    hu_context *ctx = ((scratch *)*state)->ctx;
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < HU_COUNT(formats); i++) {
        write_file(formats[i], "old", 3);
        assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){2, usual.rlim_max}), 0);
        const hu_status status = save(ctx, formats[i]);
        assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
        assert_int_equal(status, HU_IO);
        assert_error_has(ctx, formats[i]);
        assert_only_the_old_file(formats[i]);
        assert_int_equal(unlink(formats[i]), 0);
    }
}

static void permissions_are_kept_or_follow_the_umask(void **state)
{
    hu_context *ctx = ((scratch *)*state)->ctx;
    const mode_t usual = umask(027);
    assert_ok(ctx, save(ctx, "y.bin"));
    assert_int_equal(mode_of("y.bin"), S_IFREG | 0640);
    assert_int_equal(chmod("y.bin", 0606), 0);
    assert_ok(ctx, save(ctx, "y.bin"));
    assert_int_equal(mode_of("y.bin"), S_IFREG | 0606);
    umask(usual);
}

static void a_protected_file_is_replaced_only_if_it_could_be_opened(void **state)
{
    hu_context *ctx = ((scratch *)*state)->ctx;
    write_file("y.bin", "old", 3);
    assert_int_equal(chmod("y.bin", 0444), 0);
    const bool is_root = access("y.bin", W_OK) == 0;
    assert_int_equal(save(ctx, "y.bin"), is_root ? HU_OK : HU_IO);
    assert_holds("y.bin", is_root ? "acbd" : "old");
}

static void links_are_written_through(void **state)
{
    hu_context *ctx = ((scratch *)*state)->ctx;
    assert_int_equal(mkdir("inner", 0777), 0);
    assert_int_equal(symlink("inner/middle", "y.bin"), 0);
    assert_int_equal(symlink("target", "inner/middle"), 0);
    for (int round = 0; round < 2; round++) { /* first dangling, then not */
        assert_ok(ctx, save(ctx, "y.bin"));
        assert_holds("inner/target", "acbd");
        assert_true(S_ISLNK(mode_of("y.bin")) && S_ISLNK(mode_of("inner/middle")));
        write_file("inner/target", "old", 3);
    }
    assert_int_equal(symlink("loop.bin", "loop.bin"), 0);
    assert_int_equal(save(ctx, "loop.bin"), HU_IO);
}

static void a_pipe_is_written_directly(void **state)
{
    hu_context *ctx = ((scratch *)*state)->ctx;
    assert_int_equal(mkfifo("y.bin", 0666), 0);
    assert_ok(ctx, hu_check_output_path(ctx, "y.bin")); /* opening it would block */
    const int reader = open("y.bin", O_RDONLY | O_NONBLOCK);
    assert_ok(ctx, save(ctx, "y.bin"));
    char text[8] = {0};
    assert_int_equal(read(reader, text, sizeof text - 1), 4);
    assert_string_equal(text, "acbd");
    assert_true(S_ISFIFO(mode_of("y.bin")));
    close(reader);
}

static void an_open_descriptor_is_written_where_it_stands(void **state)
{
    hu_context *ctx = ((scratch *)*state)->ctx;
    write_file("log", "old", 3);
    const int descriptor = open("log", O_WRONLY | O_APPEND);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", descriptor);
    assert_int_equal(symlink(path, "y.bin"), 0);
    assert_ok(ctx, save(ctx, "y.bin"));
    assert_holds("log", "oldacbd");
    close(descriptor);
    assert_int_equal(hu_check_output_path(ctx, "y.bin"), HU_IO);
}

static void the_longest_name_works(void **state)
{
    hu_context *ctx = ((scratch *)*state)->ctx;
    char name[NAME_MAX + 2];
    snprintf(name, sizeof name, "%0*d.bin", NAME_MAX - 3, 0);
    assert_int_equal(hu_check_output_path(ctx, name), HU_IO);
    assert_ok(ctx, save(ctx, name + 1));
    assert_holds(name + 1, "acbd");
}

static void checking_a_path_agrees_with_saving_and_changes_nothing(void **state)
{
    hu_context *ctx = ((scratch *)*state)->ctx;
    write_file("y.npy", "old", 3);
    assert_ok(ctx, hu_check_output_path(ctx, "y.npy"));
    assert_ok(ctx, hu_check_output_path(ctx, "new.npz"));
    const char *const cases[][2] = {
        {"", "empty"},
        {"missing/y.npy", "folder does not exist"},
        {"missing/deeper/", "folder does not exist"},
        {"y.npy/", "is a file, not a folder"},
        {"y.npy/y.npy", "folder does not exist"},
        {"y.PNG", "use .npy, .npz, .safetensors"},
        {"y.pt", "use .npy, .npz, .safetensors"},
    };
    for (size_t i = 0; i < HU_COUNT(cases); i++) {
        const hu_status status = hu_check_output_path(ctx, cases[i][0]);
        assert_true(status == HU_INVALID || status == HU_IO);
        assert_error_has(ctx, cases[i][1]);
        assert_int_equal(save(ctx, cases[i][0]), status);
    }
    assert_only_the_old_file("y.npy");
}

static void large_strided_tensors_stream_into_an_archive(void **state)
{
    hu_context *ctx = ((scratch *)*state)->ctx;
    hu_tensor_list list = {0};
    assert_ok(ctx, read_source(ctx, "uniform:601x701:float64", &list));
    hu_tensor view = *list.items[0].tensor;
    view.data = (double *)view.data + 700;
    view.strides[1] = -1;
    hu_named_tensor items[] = {{"/layer1/Conv:0", &view}, {"größe.npy", list.items[0].tensor}};
    const hu_tensor_list named = {items, HU_COUNT(items)};

    ctx->max_memory = atomic_load(&ctx->memory_in_use) + (1 << 20) + 4096;
    assert_ok(ctx, hu_save(ctx, "y.NPZ", &named));
    ctx->max_memory = SIZE_MAX / 2;
    hu_tensor_list read = {0};
    assert_ok(ctx, read_source(ctx, "y.NPZ", &read));
    assert_true(same_tensors(&read, &named));

    assert_int_equal(hu_save(ctx, "y.npy", &named), HU_INVALID);
    assert_error_has(ctx, "ends in .npz");
    items[1].name = items[0].name;
    assert_int_equal(hu_save(ctx, "twice.npz", &named), HU_INVALID);
    assert_int_equal(count_entries("."), 1);
    hu_tensor_list_free(ctx, &list);
    hu_tensor_list_free(ctx, &read);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(running_out_of_memory_keeps_the_old_file),
        scratch_test(cancelling_keeps_the_old_file),
        scratch_test(a_failed_write_keeps_the_old_file),
        scratch_test(permissions_are_kept_or_follow_the_umask),
        scratch_test(a_protected_file_is_replaced_only_if_it_could_be_opened),
        scratch_test(links_are_written_through),
        scratch_test(a_pipe_is_written_directly),
        scratch_test(an_open_descriptor_is_written_where_it_stands),
        scratch_test(the_longest_name_works),
        scratch_test(checking_a_path_agrees_with_saving_and_changes_nothing),
        scratch_test(large_strided_tensors_stream_into_an_archive),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
