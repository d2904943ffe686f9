/* Checks each of our kernels bit for bit: against the replay of its order, or against the oracle.
 */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "audit/report.h"
#include "cuda_check/check.h"
#include "cuda_check/own.h"
#include "cuda_check/trial.h"
#include "oracle/base/memory.h"

enum {
    TRIALS = 50 * HU_TRIAL_ROUND,
    /* The rest are for the exact kernel, whose long accumulator few elements reach. */
    TRIALS_OF_EVERY_KERNEL = 4 * HU_TRIAL_ROUND,
    KERNELS = HU_KERNEL_GATHER + 1,
    DETAIL_SIZE = 512
};

typedef struct score {
    int64_t launches;
    int64_t elements;
    int64_t mismatches;
    char first_mismatch[DETAIL_SIZE];
} score;

typedef struct self_test {
    hu_context *ctx;
    hu_device device;
    score scores[KERNELS];
    int64_t accumulated;
    hu_stored_order *order; /* of the current trial */
} self_test;

/* What a kernel may give: one tensor, or for the atomic kernel one for each order of arrival. */
typedef struct answers {
    int count;
    hu_tensor *tensors[HU_ARRIVAL_ORDERS];
    bool any_nan_will_do;
} answers;

static const char *standard_of(hu_own_kernel kernel)
{
    return kernel >= HU_KERNEL_EXACT    ? "the oracle"
           : kernel == HU_KERNEL_REPLAY ? "the replay of random order files"
           : kernel == HU_KERNEL_ATOMIC ? "the replay of some order of arrival"
                                        : "the replay of its order";
}

static hu_status find_answers(const self_test *test, const hu_own_launch *launch, answers *allowed)
{
    hu_context *ctx = test->ctx;
    const hu_gpu_problem *problem = launch->problem;
    if (launch->kernel >= HU_KERNEL_EXACT) {
        allowed->tensors[allowed->count++] = hu_tensor_retain(problem->reference);
        return HU_OK;
    }
    allowed->any_nan_will_do = true;
    for (int i = 0; i < (launch->kernel == HU_KERNEL_ATOMIC ? HU_ARRIVAL_ORDERS : 1); i++) {
        HU_TRY(hu_tensor_new(ctx, HU_FLOAT32, &problem->meaning.shape, &allowed->tensors[i]));
        allowed->count++;
        const hu_sum *sum = &problem->meaning.sum;
        HU_TRY(launch->kernel == HU_KERNEL_REPLAY
                   ? hu_replay_by_definition(ctx, sum, &test->order->order, allowed->tensors[i])
                   : hu_own_replay(ctx, sum, launch->kernel, i, allowed->tensors[i]));
    }
    return HU_OK;
}

static bool is_allowed(const answers *allowed, const hu_tensor *got, int64_t index)
{
    const size_t size = hu_dtype_size(got->dtype);
    for (int i = 0; i < allowed->count; i++) {
        const void *wanted = allowed->tensors[i]->data;
        if (hu_load_bits(got->data, size, index) == hu_load_bits(wanted, size, index) ||
            (allowed->any_nan_will_do && isnan(hu_load_real(got->data, got->dtype, index)) &&
             isnan(hu_load_real(wanted, got->dtype, index))))
            return true;
    }
    return false;
}

static void mark(score *kept, const hu_trial *trial, const answers *allowed, const hu_tensor *got)
{
    const size_t size = hu_dtype_size(got->dtype);
    kept->launches++;
    kept->elements += hu_shape_elements(&got->shape);
    for (int64_t i = 0; i < hu_shape_elements(&got->shape); i++) {
        if (is_allowed(allowed, got, i) || kept->mismatches++ > 0)
            continue;
        snprintf(kept->first_mismatch, sizeof kept->first_mismatch,
                 "%.300s: %.60s is 0x%" PRIx64 ", not 0x%" PRIx64,
                 hu_text_string(&trial->description), hu_index_text(&got->shape, i).text,
                 hu_load_bits(got->data, size, i),
                 hu_load_bits(allowed->tensors[0]->data, size, i));
    }
}

/* The first is the shape that the tables use. The others leave work to the kernels' loops. */
static hu_status try_launch_shapes(self_test *test, const hu_trial *trial, hu_own_launch launch,
                                   const answers *allowed)
{
    const unsigned shapes[][2] = {{launch.threads, launch.most_blocks}, {32, 1}, {96, 3}};
    const hu_launcher launcher = hu_own_launcher(&launch);
    for (int run = 0; run < (int)HU_COUNT(shapes); run++) {
        launch.threads = shapes[run][0];
        launch.most_blocks = shapes[run][1];
        hu_tensor *got;
        double milliseconds;
        bool refused;
        HU_TRY(hu_problem_run(launch.problem, &launcher, run, &got, &milliseconds, &refused));
        mark(&test->scores[launch.kernel], trial, allowed, got);
        hu_tensor_free(got);
    }
    return HU_OK;
}

static hu_status try_kernel(self_test *test, const hu_trial *trial, const hu_own_launch *launch)
{
    answers allowed = {0};
    hu_status status = find_answers(test, launch, &allowed);
    if (status == HU_OK)
        status = try_launch_shapes(test, trial, *launch, &allowed);
    for (int i = 0; i < allowed.count; i++)
        hu_tensor_free(allowed.tensors[i]);
    return status;
}

static hu_status try_kernels(self_test *test, const hu_trial *trial, hu_own_launch *launch,
                             hu_own_kernel first)
{
    if (launch->kernel == HU_KERNEL_GATHER)
        return try_kernel(test, trial, launch);
    for (launch->kernel = first; launch->kernel < HU_SUM_KERNELS; launch->kernel++)
        HU_TRY(try_kernel(test, trial, launch));
    unsigned long long accumulated;
    HU_TRY(
        hu_device_download(&test->device, launch->accumulated, sizeof accumulated, &accumulated));
    test->accumulated += (int64_t)accumulated;
    return HU_OK;
}

/* The kernel gets the order by way of a file, and is compared with the order as it was drawn. */
static hu_status draw_order(self_test *test, int number, hu_own_launch *launch)
{
    HU_TRY(hu_trial_order(test->ctx, number, &launch->problem->meaning.sum, &test->order));
    hu_stored_order *read;
    HU_TRY(hu_through_a_file(test->order, &read));
    const hu_status status = hu_own_take_order(launch, &read->order);
    hu_stored_order_free(read);
    return status;
}

static hu_status run_trial(self_test *test, int number)
{
    hu_trial trial;
    hu_gpu_problem problem = {0};
    hu_own_launch launch = {&problem};
    hu_status status = hu_trial_new(test->ctx, number, &trial);
    if (status == HU_OK)
        status = hu_problem_new(test->ctx, &trial.node, trial.inputs, 0, &problem);
    if (status == HU_OK)
        status = hu_problem_upload(&problem, &test->device);
    if (status == HU_OK)
        status = hu_own_prepare(&problem, &launch);
    if (status == HU_OK && launch.kernel != HU_KERNEL_GATHER && number < TRIALS_OF_EVERY_KERNEL)
        status = draw_order(test, number, &launch);
    if (status == HU_OK)
        status =
            try_kernels(test, &trial, &launch,
                        number < TRIALS_OF_EVERY_KERNEL ? HU_KERNEL_SEQUENTIAL : HU_KERNEL_EXACT);
    hu_stored_order_free(test->order);
    test->order = NULL;
    hu_own_release(&launch);
    hu_problem_free(&problem);
    hu_trial_free(test->ctx, &trial);
    return status;
}

static json_t *describe_score(hu_own_kernel kernel, const score *kept, hu_text *text)
{
    hu_text_printf(text, "%-12s%9" PRId64 "%10" PRId64 "%12" PRId64 "  %s\n",
                   hu_own_kernel_name(kernel), kept->launches, kept->elements, kept->mismatches,
                   standard_of(kernel));
    if (kept->mismatches > 0)
        hu_text_printf(text, "  first: %s\n", kept->first_mismatch);
    return json_pack("{s:s, s:s, s:I, s:I, s:I, s:s?}", "kernel", hu_own_kernel_name(kernel),
                     "against", standard_of(kernel), "launches", (json_int_t)kept->launches,
                     "elements", (json_int_t)kept->elements, "mismatches",
                     (json_int_t)kept->mismatches, "first_mismatch",
                     kept->mismatches > 0 ? kept->first_mismatch : NULL);
}

static hu_status report_scores(const self_test *test, hu_report **report)
{
    const hu_machine *machine = &test->device.machine;
    int64_t mismatches = 0;
    for (hu_own_kernel kernel = 0; kernel <= HU_KERNEL_GATHER; kernel++)
        mismatches += test->scores[kernel].mismatches;
    const hu_verdict verdict = mismatches == 0 ? HU_EXACT : HU_WRONG;
    hu_text text = {.ctx = test->ctx};
    hu_text_printf(
        &text,
        "%s%s: %" PRId64 " elements had other bits than they should, in %d random cases.\n\n",
        mismatches == 0 ? "passed" : "failed", hu_machine_caveat(machine), mismatches, TRIALS);
    hu_render_machine(machine, &text);
    hu_text_printf(&text, "\n%-12s%9s%10s%12s  %s\n", "kernel", "launches", "elements",
                   "mismatches", "compared with");
    json_t *kernels = json_array();
    for (hu_own_kernel kernel = 0; kernel <= HU_KERNEL_GATHER; kernel++)
        kernels = hu_json_append(kernels, describe_score(kernel, &test->scores[kernel], &text));
    hu_text_printf(&text,
                   "\nThe exact kernel needed its long accumulator for %" PRId64 " elements.\n",
                   test->accumulated);
    return hu_report_new(test->ctx, verdict, &text,
                         json_pack("{s:s, s:o, s:i, s:o, s:I}", "verdict", hu_verdict_name(verdict),
                                   "device", hu_json_machine(test->ctx, machine), "cases", TRIALS,
                                   "kernels", kernels, "accumulated",
                                   (json_int_t)test->accumulated),
                         report);
}

hu_status hu_gpu_run_self_test(hu_context *ctx, hu_report **report)
{
    self_test test = {ctx};
    hu_status status = hu_device_open(ctx, &test.device);
    for (int number = 0; number < TRIALS && status == HU_OK; number++)
        status = run_trial(&test, number);
    HU_TRY(hu_device_close(&test.device, status));
    return report_scores(&test, report);
}
