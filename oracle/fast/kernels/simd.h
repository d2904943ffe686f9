/* Vectors of HU_LANES doubles, for the level HU_LEVEL; the build defines both. The kernels use the
 * compiler's generic vectors, and intrinsics only here. */
#ifndef HU_ORACLE_FAST_KERNELS_SIMD_H
#define HU_ORACLE_FAST_KERNELS_SIMD_H

#include <math.h>

#include "oracle/fast/kernels.h"

#if HU_LANES == 8 && defined(__AVX512F__)
#define HU_INTRINSIC(name) _mm512_##name
#elif HU_LANES == 4 && defined(__AVX2__)
#define HU_INTRINSIC(name) _mm256_##name
#endif
#ifdef HU_INTRINSIC
#include <immintrin.h>
#elif HU_LANES == 2 && defined(__aarch64__)
#define HU_NEON
#include <arm_neon.h>
#endif

#define HU_PASTE_(name, level) name##_##level
#define HU_PASTE(name, level) HU_PASTE_(name, level)
#define AT_LEVEL(name) HU_PASTE(name, HU_LEVEL)

/* For loops that are written once and specialised by a constant argument. */
#define SPECIALISED static inline __attribute__((always_inline))

hu_load_kernel AT_LEVEL(hu_load);
hu_multiply_kernel AT_LEVEL(hu_multiply);
hu_scale_kernel AT_LEVEL(hu_scale);
hu_map_kernel AT_LEVEL(hu_map);
hu_roots_kernel AT_LEVEL(hu_take_roots);
hu_fold_kernel AT_LEVEL(hu_fold_rows), AT_LEVEL(hu_fold_columns);
hu_across_kernel AT_LEVEL(hu_tally_across);
hu_along_kernel AT_LEVEL(hu_tally_along);
hu_slide_kernel AT_LEVEL(hu_slide);
hu_settle_kernel AT_LEVEL(hu_settle);
hu_settle_exact_kernel AT_LEVEL(hu_settle_exact);
hu_compensate_kernel AT_LEVEL(hu_compensate);
hu_pack_kernel AT_LEVEL(hu_pack);
hu_chain_kernel AT_LEVEL(hu_chain_product), AT_LEVEL(hu_chain_columns);
hu_round_kernel AT_LEVEL(hu_round_row);
hu_products_kernel AT_LEVEL(hu_round_products);
hu_shifts_kernel AT_LEVEL(hu_add_shifts);
hu_drift_kernel AT_LEVEL(hu_add_drift);
hu_sort_kernel AT_LEVEL(hu_sort_row);
hu_tree_kernel AT_LEVEL(hu_follow_tree);
hu_lanes_kernel AT_LEVEL(hu_add_lanes);

typedef double doubles __attribute__((vector_size(8 * HU_LANES)));
typedef int64_t masks __attribute__((vector_size(8 * HU_LANES)));
typedef float floats __attribute__((vector_size(4 * HU_LANES)));
typedef int32_t words __attribute__((vector_size(4 * HU_LANES)));

/* Twice as many floats fill a vector. */
typedef float singles __attribute__((vector_size(8 * HU_LANES)));
typedef int32_t single_masks __attribute__((vector_size(8 * HU_LANES)));

SPECIALISED doubles load(const double *from)
{
    doubles value;
    memcpy(&value, from, sizeof value);
    return value;
}

SPECIALISED void store(double *to, doubles value)
{
    memcpy(to, &value, sizeof value);
}

/* The first `count` lanes, and then zeros. */
SPECIALISED doubles first_lanes(doubles value, int64_t count)
{
    static const double lane_numbers[HU_MAX_LANES] = {0, 1, 2, 3, 4, 5, 6, 7};
    return (doubles)((masks)value & (masks)(load(lane_numbers) < (double)count));
}

SPECIALISED doubles load_first(const double *from, int64_t count)
{
    return first_lanes(load(from), count);
}

SPECIALISED double add_lanes(doubles values)
{
    double total = values[0];
    for (int lane = 1; lane < HU_LANES; lane++)
        total += values[lane];
    return total;
}

/* Subtracting +0 changes no value, not even -0. */
SPECIALISED doubles splat(double value)
{
    return value - (doubles){0};
}

SPECIALISED doubles magnitude(doubles value)
{
    return (doubles)((masks)value & INT64_MAX);
}

SPECIALISED doubles ones_where(masks condition)
{
    return (doubles)(condition & (masks)splat(1.0));
}

SPECIALISED doubles choose(masks condition, doubles yes, doubles no)
{
    return (doubles)((condition & (masks)yes) | (~condition & (masks)no));
}

/* The exact error of x + y, by Knuth's two-sum; NaN if anything overflows. */
SPECIALISED doubles lost_in_sum(doubles x, doubles y)
{
    const doubles sum = x + y;
    const doubles y_part = sum - x;
    return (x - (sum - y_part)) + (y - y_part);
}

/* The exact error of x * y, if that is at least 2^-960 in size; not finite if anything overflows.
 * Without a fused multiply-add it is Dekker's product, of halves that have 26 bits each. */
SPECIALISED doubles lost_in_product(doubles x, doubles y)
{
#ifdef HU_INTRINSIC
    return HU_INTRINSIC(fmsub_pd)(x, y, x * y);
#elif defined(__FP_FAST_FMA)
    doubles lost = x * y;
    for (int lane = 0; lane < HU_LANES; lane++)
        lost[lane] = fma(x[lane], y[lane], -lost[lane]);
    return lost;
#else
    const doubles x_lever = x * (0x1p27 + 1);
    const doubles y_lever = y * (0x1p27 + 1);
    const doubles x_high = x_lever - (x_lever - x);
    const doubles y_high = y_lever - (y_lever - y);
    const doubles x_low = x - x_high;
    const doubles y_low = y - y_high;
    return (((x_high * y_high - x * y) + x_high * y_low) + x_low * y_high) + x_low * y_low;
#endif
}

/* Both give b if either is NaN. */
SPECIALISED doubles least(doubles a, doubles b)
{
#ifdef HU_INTRINSIC
    return HU_INTRINSIC(min_pd)(a, b);
#else
    return choose((masks)(a < b), a, b);
#endif
}

SPECIALISED doubles greatest(doubles a, doubles b)
{
#ifdef HU_INTRINSIC
    return HU_INTRINSIC(max_pd)(a, b);
#else
    return choose((masks)(a > b), a, b);
#endif
}

/* One step below a size is NaN for zero, which `least` passes over. */
SPECIALISED doubles lesser_nonzero(doubles so_far, doubles size)
{
    return least((doubles)((masks)size - 1), so_far);
}

SPECIALISED singles least_singles(singles a, singles b)
{
#ifdef HU_INTRINSIC
    return HU_INTRINSIC(min_ps)(a, b);
#else
    const single_masks is_less = a < b;
    return (singles)((is_less & (single_masks)a) | (~is_less & (single_masks)b));
#endif
}

/* Swaps the lanes in which *high is the smaller. Needs no NaN, and not both zeros. */
SPECIALISED void order_singles(singles *low, singles *high)
{
    const singles first = *low;
#ifdef HU_INTRINSIC
    *low = HU_INTRINSIC(min_ps)(first, *high);
    *high = HU_INTRINSIC(max_ps)(first, *high);
#else
    const single_masks change = ((single_masks)first ^ (single_masks)*high) & (*high < first);
    *low = (singles)((single_masks)first ^ change);
    *high = (singles)((single_masks)*high ^ change);
#endif
}

/* Only for products that are exact, where fusing the addition changes nothing. */
SPECIALISED doubles add_product(doubles sum, doubles a, doubles b)
{
#ifdef HU_INTRINSIC
    return HU_INTRINSIC(fmadd_pd)(a, b, sum);
#elif defined(HU_NEON)
    return vfmaq_f64(sum, a, b);
#else
    return sum + a * b;
#endif
}

SPECIALISED doubles widen(floats value)
{
#ifdef HU_INTRINSIC
    return HU_INTRINSIC(cvtps_pd)(value);
#elif defined(HU_NEON)
    return vcvt_f64_f32(value);
#else
    return __builtin_convertvector(value, doubles);
#endif
}

SPECIALISED doubles load_floats(const hu_loose_float *from)
{
    floats values;
    memcpy(&values, from, sizeof values);
    return widen(values);
}

SPECIALISED floats narrow(doubles value)
{
#ifdef HU_NEON
    return vcvt_f32_f64(value);
#else
    return __builtin_convertvector(value, floats);
#endif
}

/* The value of the lowest set bit, or infinity for zero. Needs zero or a normal double. */
SPECIALISED doubles grain_of(doubles value)
{
    const doubles size = magnitude(value);
    const masks bits = (masks)size;
    const doubles leading_bit = (doubles)(bits & (masks)splat(INFINITY));
    const doubles without_lowest_bit = (doubles)(bits & (bits - 1));
    const doubles grain = choose((masks)(size == leading_bit), size, size - without_lowest_bit);
    return choose((masks)(size == 0), splat(INFINITY), grain);
}

#endif
