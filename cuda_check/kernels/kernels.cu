/* Our own kernels. docs/gpu.md gives each one's order, and cuda_check/own_orders.c has the same as
 * data. No result depends on the number of blocks or threads, beyond what a kernel's comment says.
 *
 * Every float operation is an intrinsic with a stated rounding, which no compiler may fuse. The
 * source keeps to what C and C++ share, so that the tests can compile it for the host too. */
#include "cuda_check/kernels/exact.cuh"
#include "cuda_check/kernels/replay.cuh"

#ifdef __cplusplus
#define KERNEL extern "C" __global__
#else
#define KERNEL static
#endif

DEVICE int64_t thread_number(void)
{
    return (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
}

DEVICE int64_t thread_count(void)
{
    return (int64_t)gridDim.x * blockDim.x;
}

/* From zero, the terms first, first + step, ... below `end`. */
DEVICE float fused_chain(const hu_sum_arguments *sum, const element *at, uint32_t first,
                         uint32_t step, uint32_t end)
{
    float total = 0.0F;
    for (cursor next = cursor_at(sum, at, first); next.number < end;) {
        const term t = take_term(sum, at, &next, step);
        total = __fmaf_rn(t.a, t.b, total);
    }
    return total;
}

DEVICE float add_bias_and_divide(const hu_sum_arguments *sum, const element *at, float total)
{
    if (sum->bias)
        total = __fadd_rn(total, at->bias);
    return at->divisor == 1 ? total : __fdiv_rn(total, __ll2float_rn(at->divisor));
}

KERNEL void hu_sequential(const hu_sum_arguments sum)
{
    for (int64_t output = thread_number(); output < sum.outputs; output += thread_count()) {
        const element at = element_at(&sum, output);
        float total = 0.0F;
        for (cursor next = cursor_at(&sum, &at, 0); next.number < sum.terms;) {
            const term t = take_term(&sum, &at, &next, 1);
            total = __fadd_rn(total, __fmul_rn(t.a, t.b));
        }
        sum.output[output] = add_bias_and_divide(&sum, &at, total);
    }
}

KERNEL void hu_fma(const hu_sum_arguments sum)
{
    for (int64_t output = thread_number(); output < sum.outputs; output += thread_count()) {
        const element at = element_at(&sum, output);
        sum.output[output] =
            add_bias_and_divide(&sum, &at, fused_chain(&sum, &at, 0, 1, sum.terms));
    }
}

/* Needs blocks of whole warps. A warp's lanes share an output, so they leave the loop together. */
KERNEL void hu_warp_tree(const hu_sum_arguments sum)
{
    const uint32_t lane = threadIdx.x % HU_WARP_THREADS;
    for (int64_t output = thread_number() / HU_WARP_THREADS; output < sum.outputs;
         output += thread_count() / HU_WARP_THREADS) {
        const element at = element_at(&sum, output);
        float total = fused_chain(&sum, &at, lane, HU_WARP_THREADS, sum.terms);
        for (unsigned half = HU_WARP_THREADS / 2; half > 0; half /= 2)
            total = __fadd_rn(total, __shfl_down_sync(0xffffffffU, total, half));
        if (lane == 0)
            sum.output[output] = add_bias_and_divide(&sum, &at, total);
    }
}

/* Needs blocks of HU_TREE_THREADS. */
KERNEL void hu_block_tree(const hu_sum_arguments sum)
{
    __shared__ float partial[HU_TREE_THREADS];
    const uint32_t thread = threadIdx.x;
    for (int64_t output = blockIdx.x; output < sum.outputs; output += gridDim.x) {
        const element at = element_at(&sum, output);
        partial[thread] = fused_chain(&sum, &at, thread, HU_TREE_THREADS, sum.terms);
        __syncthreads();
        for (uint32_t half = HU_TREE_THREADS / 2; half > 0; half /= 2) {
            if (thread < half)
                partial[thread] = __fadd_rn(partial[thread], partial[thread + half]);
            __syncthreads();
        }
        /* Only this thread touches partial[0] before the next output's first barrier. */
        if (thread == 0)
            sum.output[output] = add_bias_and_divide(&sum, &at, partial[0]);
    }
}

/* Needs a multiple of HU_ATOMIC_PARTS blocks, and an output of zeros. Neighbouring blocks take the
 * parts of the same outputs, so that they race. hu_atomic_finish follows it. */
KERNEL void hu_atomic(const hu_sum_arguments sum)
{
    const uint64_t part = blockIdx.x % HU_ATOMIC_PARTS;
    const uint32_t first = (uint32_t)(part * sum.terms / HU_ATOMIC_PARTS);
    const uint32_t end = (uint32_t)((part + 1) * sum.terms / HU_ATOMIC_PARTS);
    for (int64_t output = (int64_t)(blockIdx.x / HU_ATOMIC_PARTS) * blockDim.x + threadIdx.x;
         output < sum.outputs; output += thread_count() / HU_ATOMIC_PARTS) {
        const element at = element_at(&sum, output);
        atomicAdd(&sum.output[output], fused_chain(&sum, &at, first, 1, end));
    }
}

KERNEL void hu_atomic_finish(const hu_sum_arguments sum)
{
    for (int64_t output = thread_number(); output < sum.outputs; output += thread_count()) {
        const element at = element_at(&sum, output);
        sum.output[output] = add_bias_and_divide(&sum, &at, sum.output[output]);
    }
}

KERNEL void hu_replay_float32(const hu_replay_arguments order)
{
    for (int64_t output = thread_number(); output < order.sum.outputs; output += thread_count())
        order.sum.output[output] = replay_element(&order, false, output);
}

KERNEL void hu_replay_float64(const hu_replay_arguments order)
{
    for (int64_t output = thread_number(); output < order.sum.outputs; output += thread_count())
        order.sum.output[output] = replay_element(&order, true, output);
}

KERNEL void hu_exact(const hu_sum_arguments sum)
{
    for (int64_t output = thread_number(); output < sum.outputs; output += thread_count()) {
        const element at = element_at(&sum, output);
        float result;
        if (!round_enclosure(&sum, &at, &result)) {
            result = round_accumulated(&sum, &at);
            atomicAdd(sum.accumulated, 1ULL);
        }
        sum.output[output] = result;
    }
}

/* Moves integers, so that no NaN or subnormal is touched. */
KERNEL void hu_gather(const hu_gather_arguments view)
{
    for (int64_t output = thread_number(); output < view.outputs; output += thread_count()) {
        int64_t rest = output;
        int64_t offset = 0;
        for (int axis = view.rank - 1; axis >= 0; axis--)
            offset += take_coordinate(&rest, view.extents[axis]) * view.strides[axis];
        if (view.element_size == 1)
            ((uint8_t *)view.output)[output] = ((const uint8_t *)view.input)[offset];
        else if (view.element_size == 2)
            ((uint16_t *)view.output)[output] = ((const uint16_t *)view.input)[offset];
        else if (view.element_size == 4)
            ((uint32_t *)view.output)[output] = ((const uint32_t *)view.input)[offset];
        else
            ((uint64_t *)view.output)[output] = ((const uint64_t *)view.input)[offset];
    }
}
