#include "oracle/base/context.h"

#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "oracle/base/ambient.h"
#include "oracle/base/memory.h"
#include "oracle/base/room.h"

static int available_cores(void)
{
    cpu_set_t allowed;
    const long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                           ? CPU_COUNT(&allowed)
                           : sysconf(_SC_NPROCESSORS_ONLN);
    return cores < 1 ? 1 : cores > HU_MAX_THREADS ? HU_MAX_THREADS : (int)cores;
}

hu_context *hu_context_new(const hu_allocator *allocator)
{
    if (!allocator)
        allocator = &hu_system_allocator;
    hu_context *ctx = allocator->allocate(allocator->user, sizeof *ctx);
    if (ctx)
        *ctx = (hu_context){.allocator = *allocator,
                            .max_memory = HU_MACHINES_MEMORY,
                            .threads = available_cores(),
                            .engine = HU_ENGINE_FAST};
    return ctx;
}

void hu_context_free(hu_context *context)
{
    if (context)
        context->allocator.release(context->allocator.user, context);
}

void hu_context_set_progress(hu_context *context, hu_progress_fn progress, void *user)
{
    context->progress = progress;
    context->progress_user = user;
}

void hu_context_cancel(hu_context *context)
{
    atomic_store(&context->cancelled, true);
}

const char *hu_context_error(const hu_context *context)
{
    return context->error;
}

/* Names from users may hold line breaks or terminal escapes, and may be of any length. The cause
 * comes last in a message, so one that is too long loses its middle. */
static void store_error(hu_context *ctx, const char *message)
{
    enum { HALF = HU_ERROR_SIZE / 2 - 4 };
    const size_t length = strlen(message);
    if (length < sizeof ctx->error)
        memcpy(ctx->error, message, length + 1);
    else
        snprintf(ctx->error, sizeof ctx->error, "%.*s...%.*s", HALF, message, HALF,
                 message + length - HALF);
    for (char *c = ctx->error; *c; c++)
        if ((unsigned char)*c < ' ' || *c == '\x7f')
            *c = '?';
}

enum { LONGEST_MESSAGE = 8 * HU_ERROR_SIZE };

void hu_set_error(hu_context *ctx, const char *format, ...)
{
    char message[LONGEST_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    store_error(ctx, message);
}

void hu_prefix_error(hu_context *ctx, const char *format, ...)
{
    char prefix[LONGEST_MESSAGE - HU_ERROR_SIZE - 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(prefix, sizeof prefix, format, arguments);
    va_end(arguments);
    hu_set_error(ctx, "%s: %s", prefix, ctx->error);
}

hu_status hu_check_cancelled(hu_context *ctx)
{
    if (atomic_exchange(&ctx->cancelled, false))
        return hu_fail(ctx, HU_CANCELLED, "cancelled");
    return HU_OK;
}

hu_status hu_final_status(hu_context *ctx, hu_status status)
{
    HU_TRY(hu_check_cancelled(ctx));
    /* Other errors may have been tried and dropped since. */
    if (ctx->shortage == HU_OK || (ctx->shortage == status && strstr(ctx->error, "memory")))
        return status;
    return ctx->shortage == HU_LIMIT
               ? hu_fail(ctx, HU_LIMIT, "this needs more memory than the limit (--max-memory)")
               : hu_out_of_memory(ctx);
}

void hu_report_progress(hu_context *ctx, const char *stage, double done)
{
    int stop = 0;
    if (ctx->outer_stage) {
        stage = ctx->outer_stage;
        done = ctx->outer_done;
    }
    if (ctx->progress)
        HU_CALL_BACK(stop = ctx->progress(ctx->progress_user, stage, done));
    if (stop)
        hu_context_cancel(ctx);
}
