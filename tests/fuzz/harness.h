/* What the fuzz targets share. A target runs in an empty working folder, with a context of its own,
 * and aborts where a property fails. */
#ifndef HU_TESTS_FUZZ_HARNESS_H
#define HU_TESTS_FUZZ_HARNESS_H

#include "oracle/base/context.h"
#include "tests/fuzz/bundle.h"

typedef struct fuzz_target {
    const char *name;
    const char *file; /* the name under which the input's first part is written */
    void (*run)(hu_context *ctx, const bundle *input);
} fuzz_target;

extern const fuzz_target fuzz_npy, fuzz_npz, fuzz_model, fuzz_tensor_proto, fuzz_safetensors,
    fuzz_polygraphy, fuzz_suite, fuzz_manifest, fuzz_order, fuzz_slice, fuzz_numbers;

enum { FUZZ_TARGETS = 11 };

extern const fuzz_target *const fuzz_targets[FUZZ_TARGETS];

/* Makes the folder that the targets work in, which is removed at exit, and returns its path. */
const char *make_scratch(void);

/* Also requires that no memory and no file descriptor is left behind. */
void run_target(const fuzz_target *target, const uint8_t *data, size_t size);

/* Cancels the work of the target that is running, and all that it starts later. For a signal. */
void cut_target_short(void);

_Noreturn void report_finding(const char *format, ...) HU_PRINTF(1, 2);

#define require(condition, ...) ((condition) ? (void)0 : report_finding(__VA_ARGS__))

/* Whether a call succeeded, and there is time to go on. A failure must have a message. */
bool accepted(hu_context *ctx, hu_status status);

/* The same for a call that may run out of time or memory, but must not refuse its input. */
bool completed(hu_context *ctx, hu_status status, const char *what);

/* Requires UTF-8 and valid JSON of a report, frees it, and returns its verdict. Takes NULL. */
hu_verdict close_report(hu_report *report);

#endif
