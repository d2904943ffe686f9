/* The context that every call carries: errors, memory, limits, threads, progress, cancellation. */
#ifndef HU_ORACLE_BASE_CONTEXT_H
#define HU_ORACLE_BASE_CONTEXT_H

#include <stdatomic.h>
#include <stdbool.h>

#include "halfulp.h"

#define HU_PRINTF(string, first) __attribute__((format(printf, string, first)))
#define HU_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Returns from the calling function unless `call` gives HU_OK. */
#define HU_TRY(call)                     \
    do {                                 \
        const hu_status tried_ = (call); \
        if (tried_ != HU_OK)             \
            return tried_;               \
    } while (0)

enum { HU_ERROR_SIZE = 4096, HU_MAX_THREADS = 1024 };

typedef enum hu_engine { HU_ENGINE_FAST, HU_ENGINE_MPFR } hu_engine;

struct hu_context {
    hu_allocator allocator;
    size_t max_memory;
    atomic_size_t memory_in_use;
    int threads;
    hu_engine engine;
    const struct hu_kernels *kernels; /* NULL until the fast engine first needs them */
    hu_progress_fn progress;
    void *progress_user;
    const char *outer_stage; /* if set, it and `outer_done` are reported for any stage within */
    double outer_done;
    atomic_bool cancelled;
    hu_status shortage; /* HU_NO_MEMORY or HU_LIMIT, once the running call was refused memory */
    struct hu_changes *changes; /* what the running call has done to files */
    char error[HU_ERROR_SIZE];
};

/* Records the message as one line. Not for worker threads. */
void hu_set_error(hu_context *ctx, const char *format, ...) HU_PRINTF(2, 3);

/* Puts "<prefix>: " before the recorded message, to say which file or flag it is about. */
void hu_prefix_error(hu_context *ctx, const char *format, ...) HU_PRINTF(2, 3);

/* Both evaluate to `status`. They are macros so that static analysis can see that. */
#define hu_fail(ctx, status, ...) (hu_set_error(ctx, __VA_ARGS__), (hu_status)(status))
#define hu_fail_within(ctx, status, ...) (hu_prefix_error(ctx, __VA_ARGS__), (hu_status)(status))

/* Notes a refusal of memory, unless there was one before, and gives `status`. */
static inline hu_status hu_note_shortage(hu_context *ctx, hu_status status)
{
    if (ctx->shortage == HU_OK)
        ctx->shortage = status;
    return status;
}

/* For an allocation that failed in another library, such as Jansson. */
#define hu_out_of_memory(ctx) hu_fail(ctx, hu_note_shortage(ctx, HU_NO_MEMORY), "out of memory")

/* For workers, which only look. */
static inline bool hu_cancel_requested(const hu_context *ctx)
{
    return atomic_load_explicit(&ctx->cancelled, memory_order_relaxed);
}

/* For the calling thread: turns a pending request into HU_CANCELLED, and clears it. */
hu_status hu_check_cancelled(hu_context *ctx);

/* What a call that came to `status` must return. Work that was cut short, by a request to cancel or
 * by a lack of memory, may have concluded anything, so that is the answer whatever it made of it.
 */
hu_status hu_final_status(hu_context *ctx, hu_status status);

/* Tells the progress callback, whose answer may request cancellation. Calling thread only. */
void hu_report_progress(hu_context *ctx, const char *stage, double done);

#endif
