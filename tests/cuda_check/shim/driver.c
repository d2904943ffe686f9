/* A libcuda.so.1 for tests, which runs the kernels on the host. It is strict about its use, and
 * calls itself no GPU. Device addresses are host addresses. The environment can make it misbehave:
 *
 *   SHIM_FAIL_CALL=N   the Nth call fails         SHIM_NO_DEVICE=1   cuInit finds no device
 *   SHIM_MEMORY=BYTES  the device has this much   SHIM_CAPABILITY=N  it claims to be a card
 *   SHIM_DROP=KERNEL   it leaves the last output of that kernel unwritten
 *   SHIM_NUDGE=KERNEL  it changes the last bit of that kernel's first output (or of "all") */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "cuda_check/driver_api.h"
#include "cuda_check/kernels/arguments.h"
#include "tests/cuda_check/shim/grid.h"
#include "tests/cuda_check/shim/kernels.h"

#define DECLARE(symbol, result, parameters) result symbol parameters;
HU_DRIVER_FUNCTIONS(DECLARE)

enum {
    INVALID_VALUE = 1,
    INVALID_IMAGE = 200,
    INVALID_CONTEXT = 201,
    NOT_FOUND = 500,
    NOT_READY = 600,
    ILLEGAL_ADDRESS = 700,
    LAUNCH_FAILED = 719,
    UNKNOWN = 999,
    MOST_ALLOCATIONS = 64
};

struct CUevent_st {
    double time;
    bool is_pending;
};

static struct {
    char *start;
    size_t size;
} allocations[MOST_ALLOCATIONS];

static struct CUevent_st events[2];
static size_t memory_in_use;
static int objects; /* modules and events */
static int context_depth;
static long calls;
static bool has_failed;
static hu_cu_result launch_error; /* as on a GPU, a kernel's fault shows at the next wait */

static long setting(const char *name, long otherwise)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : otherwise;
}

static bool is_chosen(const char *name, const shim_kernel *kernel)
{
    const char *text = getenv(name);
    return text && (strcmp(text, kernel->name) == 0 || strcmp(text, "all") == 0);
}

static hu_cu_result begin_call(bool needs_context)
{
    if (++calls == setting("SHIM_FAIL_CALL", 0)) {
        has_failed = true;
        return UNKNOWN;
    }
    return needs_context && context_depth == 0 ? INVALID_CONTEXT : HU_CUDA_SUCCESS;
}

#define REQUIRE(condition, error) \
    do {                          \
        if (!(condition))         \
            return error;         \
    } while (0)

#define BEGIN(needs_context)                                  \
    do {                                                      \
        const hu_cu_result begun = begin_call(needs_context); \
        REQUIRE(begun == HU_CUDA_SUCCESS, begun);             \
    } while (0)

/* The host's view of some device memory, or NULL if it is not all inside one allocation. */
static char *mapped(hu_device_address address, size_t bytes)
{
    for (int i = 0; i < MOST_ALLOCATIONS; i++) {
        const hu_device_address offset = address - (uintptr_t)allocations[i].start;
        if (allocations[i].start && offset < allocations[i].size &&
            bytes <= allocations[i].size - offset)
            return allocations[i].start + offset;
    }
    return NULL;
}

hu_cu_result cuInit(unsigned flags)
{
    BEGIN(false);
    REQUIRE(flags == 0, INVALID_VALUE);
    return setting("SHIM_NO_DEVICE", 0) ? HU_CUDA_ERROR_NO_DEVICE : HU_CUDA_SUCCESS;
}

hu_cu_result cuGetErrorName(hu_cu_result error, const char **name)
{
    *name = error == HU_CUDA_ERROR_NO_DEVICE ? "CUDA_ERROR_NO_DEVICE" : "SHIM_ERROR";
    return HU_CUDA_SUCCESS;
}

hu_cu_result cuGetErrorString(hu_cu_result error, const char **text)
{
    *text = error == UNKNOWN ? "failed on purpose" : "misused";
    return HU_CUDA_SUCCESS;
}

hu_cu_result cuDriverGetVersion(int *version)
{
    BEGIN(false);
    *version = 0;
    return HU_CUDA_SUCCESS;
}

hu_cu_result cuDeviceGet(int *device, int ordinal)
{
    BEGIN(false);
    *device = ordinal;
    return HU_CUDA_SUCCESS;
}

hu_cu_result cuDeviceGetName(char *name, int length, int device)
{
    BEGIN(false);
    REQUIRE(device == 0, INVALID_VALUE);
    snprintf(name, (size_t)length, "host shim");
    return HU_CUDA_SUCCESS;
}

hu_cu_result cuDeviceGetAttribute(int *value, unsigned attribute, int device)
{
    BEGIN(false);
    REQUIRE(device == 0, INVALID_VALUE);
    const bool major = attribute == HU_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
    *value = major ? (int)setting("SHIM_CAPABILITY", 0) : 0;
    return HU_CUDA_SUCCESS;
}

hu_cu_result cuDevicePrimaryCtxRetain(hu_cu_context *context, int device)
{
    BEGIN(false);
    REQUIRE(device == 0, INVALID_VALUE);
    *context = (hu_cu_context)&context_depth;
    return HU_CUDA_SUCCESS;
}

hu_cu_result cuDevicePrimaryCtxRelease_v2(int device)
{
    BEGIN(false);
    REQUIRE(device == 0, INVALID_VALUE);
    if (memory_in_use > 0 || ((objects > 0 || context_depth > 0) && !has_failed)) {
        fputs("shim: something on the device was never released\n", stderr);
        abort();
    }
    return HU_CUDA_SUCCESS;
}

hu_cu_result cuCtxPushCurrent_v2(hu_cu_context context)
{
    BEGIN(false);
    REQUIRE(context == (hu_cu_context)&context_depth, INVALID_CONTEXT);
    context_depth++;
    return HU_CUDA_SUCCESS;
}

hu_cu_result cuCtxPopCurrent_v2(hu_cu_context *context)
{
    BEGIN(true);
    *context = (hu_cu_context)&context_depth;
    context_depth--;
    return HU_CUDA_SUCCESS;
}

hu_cu_result cuCtxSynchronize(void)
{
    BEGIN(true);
    events[0].is_pending = events[1].is_pending = false;
    return launch_error;
}

/* A build without nvcc has no image. Where there is one, it must be a fat binary. */
hu_cu_result cuModuleLoadData(hu_cu_module *module, const void *image)
{
    BEGIN(true);
    REQUIRE(!image || *(const uint32_t *)image == 0xba55ed50, INVALID_IMAGE);
    REQUIRE(!setting("SHIM_CAPABILITY", 0), INVALID_IMAGE); /* never run while posing as a card */
    *module = (hu_cu_module)&objects;
    objects++;
    return HU_CUDA_SUCCESS;
}

hu_cu_result cuModuleUnload(hu_cu_module module)
{
    BEGIN(true);
    REQUIRE(module == (hu_cu_module)&objects, INVALID_VALUE);
    objects--;
    return HU_CUDA_SUCCESS;
}

hu_cu_result cuModuleGetFunction(hu_cu_function *function, hu_cu_module module, const char *name)
{
    BEGIN(true);
    REQUIRE(module == (hu_cu_module)&objects, INVALID_VALUE);
    *function = (hu_cu_function)shim_kernel_named(name);
    return *function ? HU_CUDA_SUCCESS : NOT_FOUND;
}

static size_t memory_size(void)
{
    return (size_t)setting("SHIM_MEMORY", 1L << 32);
}

hu_cu_result cuMemGetInfo_v2(size_t *free_bytes, size_t *total_bytes)
{
    BEGIN(true);
    *total_bytes = memory_size();
    *free_bytes = memory_size() - memory_in_use;
    return HU_CUDA_SUCCESS;
}

hu_cu_result cuMemAlloc_v2(hu_device_address *address, size_t bytes)
{
    BEGIN(true);
    REQUIRE(bytes > 0, INVALID_VALUE);
    int slot = 0;
    while (slot < MOST_ALLOCATIONS && allocations[slot].start)
        slot++;
    void *memory;
    REQUIRE(slot < MOST_ALLOCATIONS && bytes <= memory_size() - memory_in_use &&
                posix_memalign(&memory, 256, bytes) == 0,
            HU_CUDA_ERROR_OUT_OF_MEMORY);
    allocations[slot].start = memset(memory, 0xcd, bytes);
    allocations[slot].size = bytes;
    memory_in_use += bytes;
    *address = (uintptr_t)memory;
    return HU_CUDA_SUCCESS;
}

/* Frees even when it reports a failure, so that any leak that is left is the caller's. */
hu_cu_result cuMemFree_v2(hu_device_address address)
{
    for (int i = 0; i < MOST_ALLOCATIONS; i++) {
        if (allocations[i].start && (uintptr_t)allocations[i].start == address) {
            free(allocations[i].start);
            allocations[i].start = NULL;
            memory_in_use -= allocations[i].size;
            return begin_call(true);
        }
    }
    return INVALID_VALUE;
}

hu_cu_result cuMemcpyHtoD_v2(hu_device_address to, const void *from, size_t bytes)
{
    BEGIN(true);
    char *memory = mapped(to, bytes);
    REQUIRE(memory, INVALID_VALUE);
    memcpy(memory, from, bytes);
    return HU_CUDA_SUCCESS;
}

hu_cu_result cuMemcpyDtoH_v2(void *to, hu_device_address from, size_t bytes)
{
    BEGIN(true);
    const char *memory = mapped(from, bytes);
    REQUIRE(memory, INVALID_VALUE);
    memcpy(to, memory, bytes);
    return HU_CUDA_SUCCESS;
}

hu_cu_result cuMemsetD8_v2(hu_device_address to, unsigned char value, size_t bytes)
{
    BEGIN(true);
    char *memory = mapped(to, bytes);
    REQUIRE(memory, INVALID_VALUE);
    memset(memory, value, bytes);
    return HU_CUDA_SUCCESS;
}

static bool is_on_device(const void *pointer)
{
    return !pointer || mapped((uintptr_t)pointer, 1);
}

static hu_cu_result run_kernel(const shim_kernel *kernel, unsigned blocks, unsigned threads,
                               const void *argument)
{
    hu_replay_arguments order = {0};
    hu_sum_arguments *sum = &order.sum;
    hu_gather_arguments view = {0};
    if (kernel->replays)
        order = *(const hu_replay_arguments *)argument;
    else if (kernel->is_sum)
        *sum = *(const hu_sum_arguments *)argument;
    else
        view = *(const hu_gather_arguments *)argument;
    const void *pointers[] = {sum->a,      sum->b,           sum->bias,  sum->lines,
                              sum->output, sum->accumulated, view.input, view.output,
                              order.steps, order.starts,     order.table};
    for (size_t i = 0; i < sizeof pointers / sizeof *pointers; i++)
        REQUIRE(is_on_device(pointers[i]), ILLEGAL_ADDRESS);
    for (int i = 0; i < order.axis_count; i++)
        REQUIRE(is_on_device(order.axes[i].classes), ILLEGAL_ADDRESS);

    *(kernel->is_sum ? &sum->outputs : &view.outputs) -= is_chosen("SHIM_DROP", kernel);
    const void *copy = kernel->is_sum ? (const void *)&order : &view;
    REQUIRE(shim_run_grid(blocks, threads, kernel->may_wait, kernel->run, copy), LAUNCH_FAILED);
    if (is_chosen("SHIM_NUDGE", kernel) && sum->outputs + view.outputs > 0)
        *(char *)(kernel->is_sum ? (void *)sum->output : view.output) ^= 1;
    return HU_CUDA_SUCCESS;
}

hu_cu_result cuLaunchKernel(hu_cu_function function, unsigned grid_x, unsigned grid_y,
                            unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
                            unsigned shared_bytes, hu_cu_stream stream, void **parameters,
                            void **extra)
{
    BEGIN(true);
    REQUIRE(grid_x >= 1 && grid_x <= INT32_MAX && block_x >= 1 && block_x <= 1024, INVALID_VALUE);
    REQUIRE(grid_y == 1 && grid_z == 1 && block_y == 1 && block_z == 1, INVALID_VALUE);
    REQUIRE(shared_bytes == 0 && !stream && parameters && !extra, INVALID_VALUE);
    if (launch_error == HU_CUDA_SUCCESS)
        launch_error = run_kernel((const shim_kernel *)function, grid_x, block_x, parameters[0]);
    return HU_CUDA_SUCCESS;
}

hu_cu_result cuEventCreate(hu_cu_event *event, unsigned flags)
{
    static unsigned made;
    BEGIN(true);
    REQUIRE(flags == 0, INVALID_VALUE);
    *event = &events[made++ % 2];
    objects++;
    return HU_CUDA_SUCCESS;
}

hu_cu_result cuEventDestroy_v2(hu_cu_event event)
{
    BEGIN(true);
    REQUIRE(event, INVALID_VALUE);
    objects--;
    return HU_CUDA_SUCCESS;
}

hu_cu_result cuEventRecord(hu_cu_event event, hu_cu_stream stream)
{
    BEGIN(true);
    REQUIRE(!stream, INVALID_VALUE);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    *event = (struct CUevent_st){(double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6, true};
    return HU_CUDA_SUCCESS;
}

hu_cu_result cuEventElapsedTime(float *milliseconds, hu_cu_event start, hu_cu_event end)
{
    BEGIN(true);
    REQUIRE(!start->is_pending && !end->is_pending, NOT_READY);
    *milliseconds = (float)(end->time - start->time);
    return HU_CUDA_SUCCESS;
}
