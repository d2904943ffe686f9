/* What folders and files say of runners, samples, sides and names. test_dumps.py has the values. */
#include "tests/io/scratch.h"

#include <sys/stat.h>
#include <unistd.h>

#include "io/save.h"
#include "oracle/base/text.h"

/* One float32 scalar, as Polygraphy holds it. */
#define ARRAY                                                                    \
    "{\"array\": \"k05VTVBZAQAwAHsnZGVzY3InOic8ZjQnLCdmb3J0cmFuX29yZGVyJzpGYWxz" \
    "ZSwnc2hhcGUnOigpfQAAgD8=\"}"
#define ITERATION "{\"outputs\": {\"y\": {\"values\": " ARRAY "}}}"

static void put_text(const char *path, const char *text)
{
    write_file(path, text, strlen(text));
}

static void put_tensor(hu_context *ctx, const char *path, const char *name, const char *source)
{
    hu_tensor_list list = {0};
    assert_ok(ctx, read_source(ctx, source, &list));
    assert_ok(ctx, hu_save_one(ctx, path, name, list.items[0].tensor));
    hu_tensor_list_free(ctx, &list);
}

static void make_folders(const char *const *paths)
{
    for (; *paths; paths++)
        assert_int_equal(mkdir(*paths, 0777), 0);
}

#define MAKE_FOLDERS(...) make_folders((const char *const[]){__VA_ARGS__, NULL})

/* A line for each batch. '<' marks an input and '>' an output. */
static void assert_dump(hu_context *ctx, const char *source, const char *wanted)
{
    static const char *const marks[] = {"", "<", ">"};
    hu_dump dump = {0};
    assert_ok(ctx, hu_read_dump(ctx, source, &(hu_source_options){0}, &dump));
    hu_text text = {.ctx = ctx};
    for (const hu_batch *batch = dump.batches; batch < dump.batches + dump.count; batch++) {
        hu_text_printf(&text, "%s%d:", batch->runner ? batch->runner : "", batch->sample);
        for (size_t i = 0; i < batch->tensors.count; i++) {
            const hu_named_tensor *item = &batch->tensors.items[i];
            hu_text_printf(&text, " %s%s=%s%s", marks[item->side], item->name,
                           item->is_untyped ? "raw" : hu_dtype_name(item->tensor->dtype),
                           hu_shape_text(&item->tensor->shape).text);
        }
        hu_text_printf(&text, "\n");
    }
    assert_string_equal(hu_text_string(&text), wanted);
    hu_text_free(&text);
    hu_dump_free(ctx, &dump);
}

static void assert_refused(hu_context *ctx, const char *source, const char *cause)
{
    hu_dump dump = {0};
    assert_int_not_equal(hu_read_dump(ctx, source, &(hu_source_options){0}, &dump), HU_OK);
    assert_error_has(ctx, cause);
    hu_dump_free(ctx, &dump);
}

static void make_case(hu_context *ctx)
{
    MAKE_FOLDERS("case", "case/test_data_set_2", "case/test_data_set_10", "case/got");
    put_text("case/model.onnx", "?");
    put_text("case/data.json", "{}");
    put_tensor(ctx, "case/got/output_0.pb", "", "normal:9");
    put_tensor(ctx, "case/test_data_set_2/input_10.pb", "", "normal:1");
    put_tensor(ctx, "case/test_data_set_2/input_2.pb", "x", "normal:2");
    put_tensor(ctx, "case/test_data_set_2/output_0.pb", "x", "normal:3");
    put_tensor(ctx, "case/test_data_set_10/output_0.pb", "", "normal:4");
}

static void a_case_folder_has_samples_and_sides_in_numeric_order(void **state)
{
    hu_context *ctx = ((scratch *)*state)->ctx;
    make_case(ctx);
    assert_dump(ctx, "case",
                "0: <x=float32[2] <input_10=float32[1] >x=float32[3]\n"
                "1: >output_0=float32[4]\n");
    assert_dump(ctx, "case/test_data_set_10/", "0: >output_0=float32[4]\n");
    assert_dump(ctx, "case/test_data_set_2/input_2.pb", "0: x=float32[2]\n");
    hu_tensor_list list = {0};
    assert_int_equal(read_source(ctx, "case", &list), HU_INVALID);
    assert_error_has(ctx, "case: holds 2 samples");
}

static void files_are_named_by_their_paths_unless_they_hold_names(void **state)
{
    hu_context *ctx = ((scratch *)*state)->ctx;
    MAKE_FOLDERS("d", "d/h.0", "d/h.0/attn", "d/.git");
    put_tensor(ctx, "d/1234_scaled.npy", "", "normal:1");
    put_tensor(ctx, "d/h.0/attn/Add.0.npy", "", "normal:2");
    put_tensor(ctx, "d/more.npz", "../x", "normal:3");
    put_tensor(ctx, "d/plain", "", "int(9):4:uint16");
    put_text("d/z.bin", "\xff\xd8\xff!");
    put_text("d/.git/HEAD", "?");
    put_text("d/notes.TXT", "?");
    assert_dump(ctx, "d:bfloat16",
                "0: 1234_scaled=float32[1] ../x=float32[3] "
                "plain=bfloat16[4] z=raw[4] h.0/attn/Add.0=float32[2]\n");
    assert_refused(ctx, "d:float64", "holds float32, not float64");
}

static void make_trtexec_dump(hu_context *ctx)
{
    MAKE_FOLDERS("trt");
    put_text("trt/a.output.b.input.1.2.fp32.raw", "12345678");
    put_text("trt/y.output..bf16.raw", "12");
    put_tensor(ctx, "trt/0000__h.0_Add.npy", "", "normal:2");
    put_text("trt/0000__h.0_Add.raw", "12345678");
    put_text("trt/0000__h.0_Add.str", "[1, 2]");
    put_text("trt/0001_17.raw", "1234");
    put_tensor(ctx, "trt/0002_half_to_float.npy", "", "normal:3");
    put_text("trt/0003_y.raw", "12");
    put_text("trt/10000_17.raw", "the second run");
    put_text("trt/tensor_summary.json", "{\"metadata\": {}}");
    put_text("trt/model.engine", "?");
}

static void trtexec_names_give_types_shapes_and_sides(void **state)
{
    hu_context *ctx = ((scratch *)*state)->ctx;
    make_trtexec_dump(ctx);
    assert_dump(ctx, "trt",
                "0: <a.output.b=float32[1,2] >y=bfloat16[] _h.0_Add=float32[2] 17=raw[4] "
                "half=float32[3]\n");
    assert_dump(ctx, "trt/y.output..bf16.raw", "0: >y=bfloat16[]\n");
    assert_dump(ctx, "trt/0001_17.raw", "0: =raw[4]\n");
    hu_tensor_list list = {0};
    assert_int_equal(read_source(ctx, "trt/0001_17.raw", &list), HU_INVALID);
    assert_error_has(ctx, "give the type and shape");
    put_text("trt/z.output.3.fp16.raw", "12345678");
    assert_refused(ctx, "trt", "trt/z.output.3.fp16.raw: has 8 bytes, but float16 [3] needs 6");
    put_text("trt/q.output.3.fp8.raw", "123");
    assert_refused(ctx, "trt", "has the type fp8");
}

static void make_iterations(void)
{
    static const char two[] = "{\"lst\": [[\"a\", [" ITERATION "]], [\"b\", [" ITERATION "]]]}";
    MAKE_FOLDERS("runs");
    put_text("runs/0000000000.json", two);
    put_text("runs/0000000001.json", two);
}

static void polygraphy_has_runners_and_iterations(void **state)
{
    hu_context *ctx = ((scratch *)*state)->ctx;
    put_text("results", "{\"lst\": [[\"a\", [" ITERATION "," ITERATION "]], [\"a\", [" ITERATION
                        "]], [\"a#2\", [" ITERATION "]]]}");
    assert_dump(ctx, "results",
                "a0: >y=float32[]\na1: >y=float32[]\na#20: >y=float32[]\na#2#20: >y=float32[]\n");
    put_text("feeds", "[{\"array\": " ARRAY ", \"lst\": " ARRAY "}, {}]");
    assert_dump(ctx, "feeds", "0: <array=float32[] <lst=float32[]\n1:\n");
    make_iterations();
    assert_dump(ctx, "runs",
                "a0: >y=float32[]\nb0: >y=float32[]\na1: >y=float32[]\nb1: >y=float32[]\n");
    hu_tensor_list list = {0};
    assert_int_equal(read_source(ctx, "runs", &list), HU_INVALID);
    assert_error_has(ctx, "runs: holds 2 runners");
}

static void a_bad_folder_names_the_file_at_fault(void **state)
{
    hu_context *ctx = ((scratch *)*state)->ctx;
    MAKE_FOLDERS("d");
    put_text("d/README.md", "?");
    assert_refused(ctx, "d", "d: is a folder that holds no tensors");
    put_tensor(ctx, "d/x.npy", "", "normal:1");
    put_tensor(ctx, "d/x.pb", "", "normal:1");
    assert_refused(ctx, "d", "d/x.pb: another file in the folder also holds a tensor named 'x'");
    put_text("d/w.csv", "1,2");
    assert_refused(ctx, "d/", "d/w.csv: is not a .npy");
    assert_int_equal(symlink(".", "d/v"), 0);
    assert_refused(ctx, "d", "d/v: is the same folder as d");
    assert_int_equal(mkfifo("d/u", 0666), 0);
    assert_refused(ctx, "d", "d/u: is a pipe");
    assert_int_equal(symlink("gone", "d/t.npy"), 0);
    assert_refused(ctx, "d", "d/t.npy: no such file");
}

/* Two samples of two tensors. The second is transposed. */
static void make_samples(hu_context *ctx, hu_dump *dump)
{
    for (int sample = 0; sample < 2; sample++) {
        hu_tensor_list read = {0};
        hu_batch *batch;
        assert_ok(ctx, hu_dump_add(ctx, dump, NULL, sample, &batch));
        assert_ok(ctx, read_source(ctx, sample ? "int(9):3:int8" : "int(5):3:int8", &read));
        assert_ok(ctx, read_source(ctx, "normal:3x3:bfloat16", &read));
        read.items[1].tensor->strides[0] = 1;
        read.items[1].tensor->strides[1] = 3;
        assert_ok(ctx, hu_tensor_list_add(ctx, &batch->tensors, "../x", read.items[0].tensor));
        assert_ok(ctx, hu_tensor_list_add(ctx, &batch->tensors, "/h.0/\"é", read.items[1].tensor));
        hu_tensor_list_free(ctx, &read);
    }
}

static void assert_saved(hu_context *ctx, const char *path, const hu_dump *dump, hu_side side)
{
    hu_dump read = {0};
    assert_ok(ctx, hu_check_output_path(ctx, path));
    assert_ok(ctx, hu_save_dump(ctx, path, dump, side));
    assert_ok(ctx, hu_read_dump(ctx, path, &(hu_source_options){0}, &read));
    assert_int_equal(read.count, dump->count);
    for (size_t i = 0; i < read.count; i++) {
        assert_true(same_tensors(&read.batches[i].tensors, &dump->batches[i].tensors));
        assert_int_equal(read.batches[i].tensors.items[0].side, side);
    }
    hu_dump_free(ctx, &read);
}

static void each_format_holds_what_it_can(void **state)
{
    hu_context *ctx = ((scratch *)*state)->ctx;
    hu_dump dump = {0};
    make_samples(ctx, &dump);
    const hu_dump first = {dump.batches, 1};
    MAKE_FOLDERS("old");
    assert_saved(ctx, "in.json", &dump, HU_SIDE_INPUT);
    assert_saved(ctx, "out.JSON", &dump, HU_SIDE_OUTPUT);
    assert_saved(ctx, "new/", &dump, HU_SIDE_INPUT);
    assert_saved(ctx, "old", &dump, HU_SIDE_OUTPUT);
    assert_saved(ctx, "test_data_set_3/", &first, HU_SIDE_OUTPUT);
    assert_int_equal(access("test_data_set_3/output_1.pb", R_OK), 0);
    assert_saved(ctx, "y.npz", &first, HU_SIDE_UNKNOWN);
    assert_saved(ctx, "y.safetensors", &first, HU_SIDE_UNKNOWN);

    assert_int_equal(hu_save_dump(ctx, "z.npz", &dump, HU_SIDE_OUTPUT), HU_INVALID);
    assert_error_has(ctx, "--sample N");
    assert_int_equal(hu_check_output_fits(ctx, "z.pb", 1, 2), HU_INVALID);
    assert_error_has(ctx, "ends in .npz");
    assert_int_equal(hu_save_one(ctx, "old", "y", first.batches->tensors.items->tensor),
                     HU_INVALID);
    assert_error_has(ctx, "old/test_data_set_0/output_1.pb: would be left over");
    assert_int_equal(hu_save_one(ctx, "z.json", "\xff", first.batches->tensors.items->tensor),
                     HU_INVALID);
    assert_error_has(ctx, "is not UTF-8");
    assert_int_equal(count_entries("."), 7);
    hu_dump_free(ctx, &dump);
}

static hu_status read_or_save(hu_context *ctx, const char *path, const hu_dump *saved)
{
    hu_dump dump = {0};
    const hu_status status = saved ? hu_save_dump(ctx, path, saved, HU_SIDE_OUTPUT)
                                   : hu_read_dump(ctx, path, &(hu_source_options){0}, &dump);
    hu_dump_free(ctx, &dump);
    return status;
}

static void fail_each_allocation(scratch *fixture, const char *path, const hu_dump *saved)
{
    for (int round = 0; round < 2; round++) { /* the first may make folders */
        fixture->allocations = 0;
        assert_ok(fixture->ctx, read_or_save(fixture->ctx, path, saved));
    }
    for (fixture->fail_at = fixture->allocations; fixture->fail_at > 0; fixture->fail_at--) {
        fixture->allocations = 0;
        assert_int_equal(read_or_save(fixture->ctx, path, saved), HU_NO_MEMORY);
    }
}

static void every_allocation_may_fail(void **state)
{
    scratch *fixture = *state;
    hu_dump dump = {0};
    make_case(fixture->ctx);
    make_trtexec_dump(fixture->ctx);
    make_iterations();
    make_samples(fixture->ctx, &dump);
    fail_each_allocation(fixture, "case", NULL);
    fail_each_allocation(fixture, "trt", NULL);
    fail_each_allocation(fixture, "runs", NULL);
    fail_each_allocation(fixture, "y.json", &dump);
    fail_each_allocation(fixture, "y/", &dump);
    fail_each_allocation(fixture, "y.safetensors", &(hu_dump){dump.batches, 1});
    hu_dump_free(fixture->ctx, &dump);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_case_folder_has_samples_and_sides_in_numeric_order),
        scratch_test(files_are_named_by_their_paths_unless_they_hold_names),
        scratch_test(trtexec_names_give_types_shapes_and_sides),
        scratch_test(polygraphy_has_runners_and_iterations),
        scratch_test(a_bad_folder_names_the_file_at_fault),
        scratch_test(each_format_holds_what_it_can),
        scratch_test(every_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
