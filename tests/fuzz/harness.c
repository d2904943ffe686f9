#include "tests/fuzz/harness.h"

#include <fcntl.h>
#include <ftw.h>
#include <jansson.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/path.h"

enum { MOST_MEMORY = 6 << 20 };

const fuzz_target *const fuzz_targets[FUZZ_TARGETS] = {
    &fuzz_npy,         &fuzz_npz,        &fuzz_model,  &fuzz_tensor_proto,
    &fuzz_safetensors, &fuzz_polygraphy, &fuzz_suite,  &fuzz_manifest,
    &fuzz_order,       &fuzz_slice,      &fuzz_numbers};

static hu_path scratch;
static hu_path working; /* one level down, so that ".." is still the harness's own */
static hu_context *volatile running;
static volatile sig_atomic_t is_cut_short;

void report_finding(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "FINDING: ");
    vfprintf(stderr, format, arguments);
    fprintf(stderr, "\n");
    va_end(arguments);
    abort();
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk)
{
    (void)about;
    (void)kind;
    return walk->level == 0 ? 0 : remove(path);
}

static void empty_scratch(void)
{
    require(nftw(scratch.text, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0, "cannot empty %s",
            scratch.text);
}

static void remove_scratch(void)
{
    empty_scratch();
    (void)rmdir(scratch.text);
}

const char *make_scratch(void)
{
    const char *parent = getenv("TMPDIR");
    snprintf(scratch.text, sizeof scratch.text, "%s/halfulp-XXXXXX", parent ? parent : "/tmp");
    require(mkdtemp(scratch.text) && atexit(remove_scratch) == 0, "cannot make %s", scratch.text);
    snprintf(working.text, sizeof working.text, "%.4000s/work", scratch.text);
    return scratch.text;
}

void cut_target_short(void)
{
    is_cut_short = true;
    if (running)
        hu_context_cancel(running);
}

static int count_descriptors(int first)
{
    int count = 0;
    for (int descriptor = first; descriptor < first + 4; descriptor++)
        count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
}

void run_target(const fuzz_target *target, const uint8_t *data, size_t size)
{
    const int home = open(".", O_PATH | O_CLOEXEC);
    require(home >= 0 && mkdir(working.text, 0700) == 0 && chdir(working.text) == 0,
            "cannot enter %s", working.text);
    const int descriptors = count_descriptors(home);
    hu_context *ctx = hu_context_new(NULL);
    require(ctx, "out of memory");
    ctx->threads = 1;
    ctx->max_memory = MOST_MEMORY;
    bundle input;
    split_bundle(data, size, target->file, &input);

    is_cut_short = false;
    running = ctx;
    target->run(ctx, &input);
    running = NULL;

    const size_t leaked = atomic_load(&ctx->memory_in_use);
    require(leaked == 0, "%zu bytes were not freed", leaked);
    require(count_descriptors(home) == descriptors, "a file was not closed");
    hu_context_free(ctx);
    require(fchdir(home) == 0, "cannot leave %s", working.text);
    close(home);
    empty_scratch();
}

bool accepted(hu_context *ctx, hu_status status)
{
    const size_t length = strlen(ctx->error);
    require(status == HU_OK || length > 0, "status %d has no message", status);
    require(status != HU_CANCELLED || is_cut_short, "cancelled unasked: %s", ctx->error);
    ctx->error[0] = '\0';
    if (is_cut_short)
        hu_context_cancel(ctx);
    return status == HU_OK && !is_cut_short;
}

bool completed(hu_context *ctx, hu_status status, const char *what)
{
    require(status == HU_OK || status == HU_LIMIT || is_cut_short, "%s: %s", what, ctx->error);
    return accepted(ctx, status);
}

hu_verdict close_report(hu_report *report)
{
    if (!report)
        return HU_UNCHECKED;
    for (hu_report_format format = HU_TEXT; format <= HU_HTML; format++) {
        const char *text = hu_report_text(report, format);
        json_error_t error = {0};
        json_t *value = format == HU_JSON ? json_loads(text, 0, &error) : json_string(text);
        require(value, "a report is not UTF-8 or not JSON (%s):\n%s", error.text, text);
        require(*text ? text[strlen(text) - 1] == '\n' : format == HU_HTML,
                "a report does not end in a newline:\n%s", text);
        json_decref(value);
    }
    const hu_verdict verdict = hu_report_verdict(report);
    hu_report_free(report);
    return verdict;
}
