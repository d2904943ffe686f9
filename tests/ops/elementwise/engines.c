/* The elementwise operators give MPFR's bits at each CPU level, and imitations come close to them.
 */
#include <stdio.h>

#include "ops/node.h"
#include "tests/ops/elementwise/samples.h"
#include "tests/support/levels.h"
#include "tests/support/testing.h"

enum { LENGTH = 700 };

typedef struct use {
    const char *name;
    int inputs;
    const char *first_attribute;
    double exponent; /* if not 0, the second input is this scalar */
} use;

static const use uses[] = {
    {"add", 2},
    {"sub", 2},
    {"mul", 2},
    {"div", 2},
    {"mod", 2, "true"},
    {"pow", 2},
    {"pow", 2, NULL, 2},
    {"pow", 2, NULL, 3},
    {"pow", 2, NULL, 4},
    {"pow", 2, NULL, -1},
    {"pow", 2, NULL, 0.5},
    {"sum", 1},
    {"sum", 3},
    {"sum", 5},
    {"min", 2},
    {"max", 4},
    {"clip", 3},
    {"clip", 1},
    {"neg", 1},
    {"abs", 1},
    {"sign", 1},
    {"floor", 1},
    {"ceil", 1},
    {"round", 1},
    {"reciprocal", 1},
    {"sqrt", 1},
    {"exp", 1},
    {"log", 1},
    {"sin", 1},
    {"cos", 1},
    {"erf", 1},
    {"tanh", 1},
    {"sigmoid", 1},
    {"gelu", 1},
    {"gelu", 1, "tanh"},
    {"relu", 1},
    {"leaky_relu", 1},
    {"prelu", 2},
    {"hard_sigmoid", 1},
    {"hard_sigmoid", 1, "0.25"},
    {"hard_swish", 1},
    {"cast", 1, "float16"},
};

typedef struct trial {
    hu_context *ctx; /* of MPFR */
    hu_node node;
    hu_tensor *inputs[HU_MAX_INPUTS];
    hu_meaning meaning;
} trial;

/* The inputs are left for the caller to fill. */
static void start(trial *t, const use *used, hu_dtype first, hu_dtype others, hu_dtype output,
                  int64_t length)
{
    *t = (trial){context_for(NULL, 1),
                 {.op = hu_op_named(used->name),
                  .input_count = used->inputs,
                  .has_out_dtype = true,
                  .out_dtype = output}};
    if (used->first_attribute)
        assert_ok(t->ctx, hu_value_parse(t->ctx, t->node.op->attributes, used->first_attribute,
                                         t->node.attributes));
    for (int i = 0; i < used->inputs; i++) {
        const hu_shape shape = {i == 0 || used->exponent == 0, {length}};
        assert_ok(t->ctx, hu_tensor_new(t->ctx, i ? others : first, &shape, &t->inputs[i]));
        if (shape.rank == 0)
            hu_store_real(t->inputs[i]->data, others, 0, used->exponent);
    }
    assert_ok(t->ctx, hu_node_infer(t->ctx, &t->node, t->inputs, 0, &t->meaning));
}

static void finish(trial *t)
{
    for (int i = 0; i < HU_MAX_INPUTS; i++)
        hu_tensor_free(t->inputs[i]);
    hu_node_free(t->ctx, &t->node);
    hu_context_free(t->ctx);
}

/* Returns the most elements that a level left to MPFR. */
static int64_t compare_engines(const trial *t)
{
    hu_tensor *wanted;
    hu_tier_counts counts = {{0}};
    assert_ok(t->ctx, hu_evaluate(t->ctx, &t->meaning, &wanted, &counts));
    assert_int_equal(counts.elements[HU_TIER_MPFR], hu_shape_elements(&wanted->shape));
    int64_t most = 0;
    for (int level = 0; level_at(level); level++) {
        hu_context *ctx = context_for(level_at(level), 1);
        hu_tensor *got;
        counts = (hu_tier_counts){{0}};
        assert_ok(ctx, hu_evaluate(ctx, &t->meaning, &got, &counts));
        char what[100];
        snprintf(what, sizeof what, "%s of %s to %s at %s", t->node.op->name,
                 hu_dtype_name(t->inputs[0]->dtype), hu_dtype_name(got->dtype),
                 level_at(level)->name);
        assert_same_bits(got, wanted, what);
        most = hu_max(most, counts.elements[HU_TIER_MPFR]);
        hu_tensor_free(got);
        hu_context_free(ctx);
    }
    hu_tensor_free(wanted);
    return most;
}

/* Later operands often cancel the first, or are about half a step of the output at its size. */
static void fill_awkwardly(const trial *t, hu_random *random)
{
    const hu_format *output = hu_dtype_format(t->meaning.dtype);
    for (int k = 0; k < t->node.input_count && t->inputs[k]->shape.rank > 0; k++) {
        const hu_tensor *input = t->inputs[k];
        for (int64_t i = 0; i < input->shape.dims[0]; i++) {
            double value = awkward_value(random, hu_dtype_format(input->dtype));
            const double first =
                k > 0 ? hu_load_real(t->inputs[0]->data, t->inputs[0]->dtype, i) : NAN;
            const int kind = isfinite(first) ? between(random, 0, 7) : 7;
            if (kind == 0)
                value = -first;
            else if (kind < 3)
                value = hu_spacing_at(output, first) / 2 *
                        (1 + number_of(random, 1, between(random, -60, -5)));
            else if (kind == 3)
                value = first * number_of(random, 2, between(random, -120, -50));
            else if (k == 0 && isfinite(value) && between(random, 0, 3) == 0)
                value =
                    hu_round_to(output, HU_TOWARD_ZERO, value) + hu_spacing_at(output, value) / 2;
            hu_store_real(input->data, input->dtype, i, value);
        }
    }
}

static void fast_equals_mpfr_on_hard_cases(void **state)
{
    (void)state;
    for (size_t i = 0; i < HU_COUNT(uses); i++) {
        /* Every pair of float types, then mixed inputs, then more of float32. */
        for (unsigned round = 0; round < 28; round++) {
            hu_random random = hu_random_stream(i, round);
            const hu_dtype first = round < 20 ? round % 4 : HU_FLOAT32;
            const hu_dtype others = round / 4 == 4 ? (round + 1 + i % 3) % 4 : first;
            const hu_dtype output = round < 16 ? round / 4 : first;
            /* These have no fast way. */
            const bool is_wide = first == HU_FLOAT64 || output == HU_FLOAT64;
            trial t;
            start(&t, &uses[i], first, others, output,
                  is_wide && uses[i].inputs == 1 ? LENGTH / 4 : LENGTH);
            fill_awkwardly(&t, &random);
            compare_engines(&t);
            finish(&t);
        }
    }
}

/* From a scan of the float32 values: each result is within 2^-25 of a step from a tie. For many,
 * rounding the kernel's double would give the wrong neighbour. */
static void the_nearest_ties_are_left_to_mpfr(void **state)
{
    (void)state;
    static const struct {
        use used;
        float x[3];
    } cases[] = {
        {{"exp", 1}, {-0x1p-25F, -0x1.e1dbe2p-8F, -0x1.d2259ap+3F}},
        {{"log", 1}, {0x1.827a74p-7F, 0x1.2f1fd6p+3F, 0x1.bacb4ap+25F}},
        {{"erf", 1}, {0x1.1d3a5ap-20F, 0x1.5d48ccp-18F, 0x1.81d5acp-13F}},
        {{"tanh", 1}, {0x1.86fbc4p-10F, 0x1.a83722p-6F, 0x1.dc0accp-2F}},
        {{"sigmoid", 1}, {0x1.8p-22F, 0x1.cp-21F, 0x1.6p-20F}},
        {{"sin", 1}, {0x1.9eab2ep-4F, 0x1.e7061ep-2F, 0x1.33333p+13F}},
        {{"cos", 1}, {0x1p-12F, 0x1.a8872ap-11F, 0x1.bf4e1cp-3F}},
        {{"gelu", 1}, {0x1.954ecap-25F, 0x1.6148dep-16F, -0x1.6148dep-16F}},
        {{"gelu", 1, "tanh"}, {0x1.d88eb2p-19F, 0x1.6148dep-16F, -0x1.6148dep-16F}},
    };
    for (size_t i = 0; i < HU_COUNT(cases); i++) {
        trial t;
        start(&t, &cases[i].used, HU_FLOAT32, HU_FLOAT32, HU_FLOAT32, HU_COUNT(cases[i].x));
        memcpy(t.inputs[0]->data, cases[i].x, sizeof cases[i].x);
        assert_int_equal(compare_engines(&t), HU_COUNT(cases[i].x));
        finish(&t);
    }
}

static void fill_plainly(const trial *t, int fewest_bits, int most_bits)
{
    hu_random random = {1};
    for (int k = 0; k < t->node.input_count && t->inputs[k]->shape.rank > 0; k++)
        for (int64_t i = 0; i < t->inputs[k]->shape.dims[0]; i++)
            hu_store_real(t->inputs[k]->data, t->inputs[k]->dtype, i,
                          fabs(number_of(&random, between(&random, fewest_bits, most_bits),
                                         between(&random, -2, 2))));
}

static void short_numbers_and_their_ties_stay_off_mpfr(void **state)
{
    (void)state;
    for (size_t i = 0; i < HU_COUNT(uses); i++) {
        trial t;
        start(&t, &uses[i], HU_FLOAT32, HU_FLOAT32, HU_FLOAT32, LENGTH);
        fill_plainly(&t, 1, 14);
        assert_in_range(compare_engines(&t), 0, 1);
        finish(&t);
    }
}

static void check_imitation(const trial *t, const hu_tensor *wanted, hu_working working)
{
    hu_tensor *got;
    assert_ok(t->ctx, hu_imitate(t->ctx, &t->meaning, &working, &got));
    for (int64_t i = 0; i < LENGTH; i++) {
        const double value = ((const double *)got->data)[i];
        const double exact = ((const double *)wanted->data)[i];
        if (!(fabs(value - exact) <= 8 * hu_unit_roundoff(working.accumulator) * fabs(exact)))
            fail_now("%s in %s: %a, not %a", t->node.op->name, working.accumulator->name, value,
                     exact);
        assert_true(hu_round_to(working.accumulator, HU_NEAREST_EVEN, value) == value);
    }
    hu_tensor_free(got);
}

static void imitations_are_within_a_few_roundings(void **state)
{
    (void)state;
    static const hu_format *const formats[] = {&hu_float64, &hu_float32, &hu_bfloat16};
    for (size_t i = 0; i < HU_COUNT(uses); i++) {
        trial t;
        start(&t, &uses[i], HU_FLOAT64, HU_FLOAT64, HU_FLOAT64, LENGTH);
        fill_plainly(&t, 8, 8);
        hu_tensor *wanted;
        assert_ok(t.ctx, hu_evaluate(t.ctx, &t.meaning, &wanted, &(hu_tier_counts){{0}}));
        for (size_t k = 0; k < 2 * HU_COUNT(formats); k++)
            check_imitation(&t, wanted, (hu_working){formats[k / 2], k, k % 2});
        hu_tensor_free(wanted);
        finish(&t);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fast_equals_mpfr_on_hard_cases),
        cmocka_unit_test(the_nearest_ties_are_left_to_mpfr),
        cmocka_unit_test(short_numbers_and_their_ties_stay_off_mpfr),
        cmocka_unit_test(imitations_are_within_a_few_roundings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
