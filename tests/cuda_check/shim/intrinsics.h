/* CUDA's keywords and intrinsics, as far as the kernels use them, for the host's C compiler. */
#ifndef HU_TESTS_CUDA_CHECK_SHIM_INTRINSICS_H
#define HU_TESTS_CUDA_CHECK_SHIM_INTRINSICS_H

#include <fenv.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "tests/cuda_check/shim/grid.h"

#define __device__
#define __forceinline__ inline
#define __shared__ static /* one block runs at a time */

#define __fadd_rn(a, b) ((float)(a) + (float)(b))
#define __fmul_rn(a, b) ((float)(a) * (float)(b))
#define __fdiv_rn(a, b) ((float)(a) / (float)(b))
#define __fmaf_rn(a, b, c) fmaf(a, b, c)
#define __dmul_rn(a, b) ((double)(a) * (double)(b))
#define __dadd_rn(a, b) ((double)(a) + (double)(b))
#define __ddiv_rn(a, b) ((double)(a) / (double)(b))
#define __ll2double_rn(x) ((double)(x))
#define __ll2float_rn(x) ((float)(x))
#define __double2float_rn(x) ((float)(x))

/* Volatile keeps the operation between the two changes of mode. */
static inline double shim_directed(int mode, double a, double b, const double *addend)
{
    const volatile double left = a;
    fesetround(mode);
    const volatile double result = addend ? fma(left, b, *addend) : left / b;
    fesetround(FE_TONEAREST);
    return result;
}

#define __fma_rd(a, b, c) shim_directed(FE_DOWNWARD, a, b, &(double){c})
#define __fma_ru(a, b, c) shim_directed(FE_UPWARD, a, b, &(double){c})
#define __ddiv_rd(a, b) shim_directed(FE_DOWNWARD, a, b, NULL)
#define __ddiv_ru(a, b) shim_directed(FE_UPWARD, a, b, NULL)

#define SHIM_REINTERPRET(name, from, to)        \
    static inline to name(from value)           \
    {                                           \
        to result;                              \
        memcpy(&result, &value, sizeof result); \
        return result;                          \
    }

SHIM_REINTERPRET(__float_as_uint, float, unsigned)
SHIM_REINTERPRET(__uint_as_float, unsigned, float)
SHIM_REINTERPRET(__longlong_as_double, int64_t, double)

static inline float shim_flush(float value)
{
    return fpclassify(value) == FP_SUBNORMAL ? copysignf(0, value) : value;
}

/* On global memory, atom.add.f32 flushes subnormal inputs and results, whatever nvcc's flags. */
static inline void shim_add_float(float *address, float value)
{
    *address = shim_flush(shim_flush(*address) + shim_flush(value));
}

static inline void shim_add_count(unsigned long long *address, unsigned long long value)
{
    *address += value;
}

#define atomicAdd(address, value) \
    _Generic((value), float : shim_add_float, unsigned long long : shim_add_count)(address, value)

#endif
