/* Follows an order's steps (oracle/orders/program.h) for one output, on the device. */
#ifndef HU_CUDA_CHECK_KERNELS_REPLAY_CUH
#define HU_CUDA_CHECK_KERNELS_REPLAY_CUH

#include "cuda_check/kernels/terms.cuh"

/* `is_wide` says which member holds, and is a constant in each kernel. */
typedef union running_sum {
    float narrow;
    double wide;
} running_sum;

DEVICE running_sum product_of(bool is_wide, term t)
{
    running_sum product;
    if (is_wide)
        product.wide = __dmul_rn(t.a, t.b);
    else
        product.narrow = __fmul_rn(t.a, t.b);
    return product;
}

DEVICE running_sum sum_of(bool is_wide, running_sum x, running_sum y)
{
    if (is_wide)
        x.wide = __dadd_rn(x.wide, y.wide);
    else
        x.narrow = __fadd_rn(x.narrow, y.narrow);
    return x;
}

/* The bias and zero are terms with a factor of 1, which neither rounding nor fusing changes. */
DEVICE term leaf_of(const hu_sum_arguments *sum, const element *at, int32_t leaf)
{
    if (leaf >= 0 && (uint32_t)leaf < sum->terms) {
        cursor place = cursor_at(sum, at, (uint32_t)leaf);
        return take_term(sum, at, &place, 0);
    }
    const term other = {leaf < 0 ? 0.0F : at->bias, 1.0F};
    return other;
}

DEVICE int64_t tree_of(const hu_replay_arguments *order, int64_t output)
{
    int64_t index = 0;
    for (int i = 0; i < order->axis_count; i++) {
        const hu_kernel_rule_axis *axis = &order->axes[i];
        const int64_t place = output / axis->stride % axis->extent;
        index = index * axis->class_count + (axis->classes ? axis->classes[place] : place);
    }
    return order->table ? order->table[index] : index;
}

DEVICE float take_final_step(const hu_replay_arguments *order, bool is_wide, running_sum total,
                             int64_t whole_divisor)
{
    if (is_wide) {
        const double divisor = __ll2double_rn(whole_divisor);
        return __double2float_rn(order->multiplies ? __dmul_rn(total.wide, __ddiv_rn(1.0, divisor))
                                                   : __ddiv_rn(total.wide, divisor));
    }
    const float divisor = __ll2float_rn(whole_divisor);
    return order->multiplies ? __fmul_rn(total.narrow, __fdiv_rn(1.0F, divisor))
                             : __fdiv_rn(total.narrow, divisor);
}

/* A product of two floats is exact in float64, so there fusing changes nothing. */
DEVICE float replay_element(const hu_replay_arguments *order, bool is_wide, int64_t output)
{
    const element at = element_at(&order->sum, output);
    const int64_t tree = tree_of(order, output);
    running_sum waiting[HU_KERNEL_DEPTH];
    running_sum total = {0.0F};
    int depth = 0;
    for (int64_t i = order->starts[tree]; i < order->starts[tree + 1]; i++) {
        const hu_kernel_step step = order->steps[i];
        if (step.kind == HU_KERNEL_JOIN) {
            total = sum_of(is_wide, waiting[--depth], total);
            continue;
        }
        const term t = leaf_of(&order->sum, &at, step.leaf);
        if (step.kind == HU_KERNEL_START) {
            waiting[depth++] = total;
            total = product_of(is_wide, t);
        } else if (order->fused && !is_wide) {
            total.narrow = __fmaf_rn(t.a, t.b, total.narrow);
        } else {
            total = sum_of(is_wide, total, product_of(is_wide, t));
        }
    }
    return take_final_step(order, is_wide, total, at.divisor);
}

#endif
