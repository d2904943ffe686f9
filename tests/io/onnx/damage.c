/* Damaged models and failing allocations give an error: never a crash, a leak or a wild read. */
#include "tests/io/scratch.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "io/changes.h"
#include "io/onnx/encoder.h"
#include "io/onnx/onnx.h"
#include "oracle/base/memory.h"
#include "oracle/base/random.h"

enum { CORRUPTIONS = 6000 };

static float reals[] = {1, 2, 3, 4};
static int64_t positions[] = {0, 1, 2, 3};
static const hu_tensor image = {
    .dtype = HU_FLOAT32, .shape = {4, {1, 1, 2, 2}}, .strides = {4, 4, 2, 1}, .data = reals};

static void put_node(hu_encoder *out, const char *type, const char *const names[3], size_t start)
{
    for (int i = 0; i < 2 && names[i]; i++)
        hu_put_string(out, HU_NODE_INPUT, names[i]);
    hu_put_string(out, HU_NODE_OUTPUT, names[2]);
    hu_put_string(out, HU_NODE_TYPE, type);
    hu_wrap(out, HU_GRAPH_NODE, start);
}

/* Out of order, and with each kind of attribute. */
static void put_nodes(hu_encoder *out)
{
    size_t start = out->size;
    hu_put_ints_attribute(out, "strides", 2, (int64_t[]){1, 2});
    hu_put_int_attribute(out, "group", 1);
    hu_put_string_attribute(out, "auto_pad", "SAME_UPPER");
    put_node(out, "Conv", (const char *[]){"x", "c", "y"}, start);
    start = out->size;
    hu_put_tensor_attribute(out, "value", &image);
    put_node(out, "Constant", (const char *[]){NULL, NULL, "c"}, start);
    start = out->size;
    hu_put_float_attribute(out, "alpha", 1);
    put_node(out, "Gemm", (const char *[]){"sparse", "external", "g"}, start);
    start = out->size;
    hu_put_string(out, HU_NODE_DOMAIN, "own");
    put_node(out, "Other", (const char *[]){"g", "typed", "z"}, start);
}

static void put_initializers(hu_encoder *out)
{
    size_t start = out->size;
    hu_put_string(out, HU_TENSOR_NAME, "typed");
    hu_put_integer(out, HU_TENSOR_DATA_TYPE, hu_dtype_to_onnx(HU_INT16));
    hu_put_integer(out, HU_TENSOR_DIMS, 4);
    hu_put_integer(out, HU_TENSOR_INT32S, -1);
    hu_put_string(out, HU_TENSOR_INT32S, "\1\2\x83\1");
    hu_wrap(out, HU_GRAPH_INITIALIZER, start);

    start = out->size;
    const hu_tensor values = {
        .dtype = HU_FLOAT32, .shape = {1, {4}}, .strides = {1}, .data = reals};
    const hu_tensor indices = {
        .dtype = HU_INT64, .shape = {1, {4}}, .strides = {1}, .data = positions};
    hu_put_tensor(out, HU_SPARSE_VALUES, "sparse", &values);
    hu_put_tensor(out, HU_SPARSE_INDICES, NULL, &indices);
    hu_put_string(out, HU_SPARSE_DIMS, "\3\2");
    hu_wrap(out, HU_GRAPH_SPARSE_INITIALIZER, start);

    start = out->size;
    static const char *const entries[][2] = {{"location", "weights"}, {"offset", "0"}};
    for (size_t i = 0; i < HU_COUNT(entries); i++) {
        const size_t entry = out->size;
        hu_put_string(out, HU_ENTRY_KEY, entries[i][0]);
        hu_put_string(out, HU_ENTRY_VALUE, entries[i][1]);
        hu_wrap(out, HU_TENSOR_EXTERNAL, entry);
    }
    hu_put_string(out, HU_TENSOR_NAME, "external");
    hu_put_integer(out, HU_TENSOR_DATA_TYPE, hu_dtype_to_onnx(HU_FLOAT32));
    hu_put_string(out, HU_TENSOR_DIMS, "\2\2");
    hu_put_integer(out, HU_TENSOR_IS_EXTERNAL, 1);
    hu_wrap(out, HU_GRAPH_INITIALIZER, start);
}

static void finish(hu_encoder *out, file_bytes *bytes)
{
    assert_ok(out->ctx, out->status);
    bytes->size = out->size;
    memcpy(bytes->data, out->data, out->size);
    hu_free(out->ctx, out->data);
}

/* `depth` graphs lie within each other, in the attributes of a node that halfulp lacks. */
static void make_model(hu_context *ctx, int depth, file_bytes *bytes)
{
    hu_encoder out = {.ctx = ctx};
    for (int level = 0; level < depth; level++) {
        hu_wrap(&out, HU_ATTRIBUTE_GRAPH, 0);
        hu_wrap(&out, HU_NODE_ATTRIBUTE, 0);
        put_node(&out, "Loop", (const char *[]){"x", NULL, "loop"}, 0);
    }
    put_nodes(&out);
    put_initializers(&out);
    const hu_type open = {true, true, HU_FLOAT32, {4, {HU_UNKNOWN_LENGTH, 1, 2, 2}}, {"batch"}};
    hu_put_info(&out, HU_GRAPH_INPUT, "x", &open);
    hu_put_info(&out, HU_GRAPH_VALUE_INFO, "y", &open);
    hu_put_info(&out, HU_GRAPH_OUTPUT, "z", &(hu_type){0});
    hu_wrap(&out, HU_MODEL_GRAPH, 0);
    hu_put_integer(&out, HU_MODEL_IR_VERSION, 8);
    const size_t opset = out.size;
    hu_put_integer(&out, HU_OPSET_VERSION, 17);
    hu_wrap(&out, HU_MODEL_OPSET, opset);
    finish(&out, bytes);
    write_file("weights", reals, sizeof reals);
}

static void read_every_constant(const hu_graph *graph)
{
    for (int i = 0; i < graph->value_count; i++) {
        hu_tensor *copy = NULL;
        if (graph->values[i].constant)
            (void)hu_tensor_copy(graph->ctx, graph->values[i].constant, &copy);
        hu_tensor_free(copy);
    }
}

/* Through a pipe, so that the bytes are in memory that the sanitizer watches, not in a mapping. The
 * pipe is named by a link, which leaves the weights in the model's folder. */
static hu_status read_bytes(hu_context *ctx, const unsigned char *data, size_t size)
{
    int ends[2];
    char name[32];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], data, size), size);
    close(ends[1]);
    snprintf(name, sizeof name, "/dev/fd/%d", ends[0]);
    assert_int_equal(symlink(name, "piped"), 0);
    hu_graph graph = {.ctx = ctx};
    const hu_status status = hu_read_model("piped", &graph);
    if (status == HU_OK)
        read_every_constant(&graph);
    else if (strncmp(hu_context_error(ctx), "piped: ", 7) != 0)
        fail_now("'%s' does not start with the path", hu_context_error(ctx));
    hu_graph_free(&graph);
    unlink("piped");
    close(ends[0]);
    assert_int_equal(atomic_load(&ctx->memory_in_use), 0);
    return status;
}

static void every_truncation_is_an_error(void **state)
{
    hu_context *ctx = ((scratch *)*state)->ctx;
    file_bytes whole;
    make_model(ctx, 1, &whole);
    assert_ok(ctx, read_bytes(ctx, whole.data, whole.size));
    for (size_t size = 0; size < whole.size; size++)
        if (read_bytes(ctx, whole.data, size) != HU_INVALID)
            fail_now("cut to %zu bytes: %s", size, hu_context_error(ctx));
}

static void corrupt(file_bytes *bytes, uint64_t seed)
{
    hu_random random = {seed};
    for (uint64_t changes = 0; changes <= seed % 3; changes++) {
        unsigned char *byte = &bytes->data[hu_random_below(&random, bytes->size)];
        /* A near miss is more often still a message. */
        *byte = (unsigned char)(seed % 2 ? *byte ^ 1U << hu_random_below(&random, 8)
                                         : hu_random_next(&random));
    }
}

static void corruption_is_refused_or_harmless(void **state)
{
    hu_context *ctx = ((scratch *)*state)->ctx;
    ctx->max_memory = 1 << 22;
    file_bytes whole;
    make_model(ctx, 1, &whole);
    int accepted = 0;
    for (uint64_t seed = 0; seed < CORRUPTIONS; seed++) {
        file_bytes bytes = whole;
        corrupt(&bytes, seed);
        const hu_status status = read_bytes(ctx, bytes.data, bytes.size);
        accepted += status == HU_OK;
        if (status != HU_OK && status != HU_INVALID && status != HU_LIMIT && status != HU_IO)
            fail_now("seed %" PRIu64 ": %s", seed, hu_context_error(ctx));
    }
    assert_in_range(accepted, CORRUPTIONS / 20, CORRUPTIONS / 2);
}

/* From memory of just that size, so that a read of one byte too many is seen. */
static hu_status read_tensor(hu_context *ctx, const unsigned char *data, size_t size)
{
    hu_tensor *bytes;
    hu_tensor_list list = {0};
    assert_ok(ctx, hu_tensor_new(ctx, HU_UINT8, &(hu_shape){1, {(int64_t)size}}, &bytes));
    memcpy(bytes->data, data, size);
    assert_false(hu_is_model_proto(bytes) && hu_is_tensor_proto(bytes));
    const hu_status status = hu_read_tensor_proto(ctx, "tensor.pb", bytes, &list);
    hu_tensor_free(bytes);
    for (size_t i = 0; i < list.count; i++) {
        hu_tensor *copy;
        assert_ok(ctx, hu_tensor_copy(ctx, list.items[i].tensor, &copy));
        hu_tensor_free(copy);
    }
    hu_tensor_list_free(ctx, &list);
    return status;
}

static void a_damaged_tensor_is_refused_or_harmless(void **state)
{
    hu_context *ctx = ((scratch *)*state)->ctx;
    file_bytes whole;
    assert_ok(ctx, hu_save_tensor_proto(ctx, "tensor.pb", "name", &image));
    read_file("tensor.pb", &whole);
    assert_ok(ctx, read_tensor(ctx, whole.data, whole.size));
    for (size_t size = 0; size < whole.size; size++)
        assert_int_equal(read_tensor(ctx, whole.data, size), HU_INVALID);
    for (uint64_t seed = 0; seed < CORRUPTIONS; seed++) {
        file_bytes bytes = whole;
        corrupt(&bytes, seed);
        assert_int_not_equal(read_tensor(ctx, bytes.data, bytes.size), HU_NO_MEMORY);
    }
}

static void nesting_is_limited(void **state)
{
    hu_context *ctx = ((scratch *)*state)->ctx;
    file_bytes bytes;
    make_model(ctx, 30, &bytes);
    assert_ok(ctx, read_bytes(ctx, bytes.data, bytes.size));
    make_model(ctx, 1000, &bytes);
    assert_int_equal(read_bytes(ctx, bytes.data, bytes.size), HU_LIMIT);
    assert_error_has(ctx, "nested");
}

/* Reads the model, marks it, and extracts its Conv. */
static hu_status read_and_write(hu_context *ctx)
{
    hu_graph graph = {.ctx = ctx};
    hu_tensor *tensor = NULL;
    hu_status status = hu_read_model("model", &graph);
    int value = hu_graph_find(&graph, "y");
    if (status == HU_OK)
        status = hu_save_marked_model(&graph, &(hu_indices){&value, 1},
                                      &graph.values[value].declared, "marked");
    if (status == HU_OK)
        status = hu_tensor_copy(ctx, &image, &tensor);
    if (status == HU_OK) {
        hu_tensor *const tensors[] = {tensor, tensor};
        const hu_node_case use = {&graph, graph.values[value].producer, tensors, tensors, tensors};
        status = hu_save_node_case(&use, "case");
    }
    hu_tensor_free(tensor);
    hu_graph_free(&graph);
    return status;
}

static void every_allocation_may_fail(void **state)
{
    scratch *fixture = *state;
    hu_context *ctx = fixture->ctx;
    file_bytes bytes;
    make_model(ctx, 1, &bytes);
    write_file("model", bytes.data, bytes.size);
    for (fixture->fail_at = 1;; fixture->fail_at++) {
        fixture->allocations = 0;
        hu_changes changes;
        hu_begin_changes(ctx, &changes);
        const hu_status status = hu_end_changes(ctx, read_and_write(ctx));
        assert_int_equal(atomic_load(&ctx->memory_in_use), 0);
        if (fixture->allocations < fixture->fail_at) {
            assert_ok(ctx, status);
            break;
        }
        if (status != HU_NO_MEMORY)
            fail_now("allocation %ld: %s", fixture->fail_at, hu_context_error(ctx));
        assert_int_not_equal(access("case", F_OK), 0);
    }
    assert_int_equal(count_entries("case/test_data_set_0"), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(every_truncation_is_an_error),
        scratch_test(corruption_is_refused_or_harmless),
        scratch_test(a_damaged_tensor_is_refused_or_harmless),
        scratch_test(nesting_is_limited),
        scratch_test(every_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
