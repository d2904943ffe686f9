#include "tests/faults/modes.h"

#include <fenv.h>
#include <mpfr.h>
#include <stdlib.h>

#include "oracle/base/context.h"
#include "tests/faults/faults.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
enum { FLUSH_RESULTS = 0x8000, FLUSH_INPUTS = 0x40 };
#define get_control _mm_getcsr
#define set_control _mm_setcsr
#elif defined(__aarch64__) && !defined(__clang__)
enum { FLUSH_RESULTS = 1 << 24, FLUSH_INPUTS = 1 << 19 }; /* both ways; the second is for float16 */
#define get_control __builtin_aarch64_get_fpcr
#define set_control __builtin_aarch64_set_fpcr
#else
enum { FLUSH_RESULTS = 0, FLUSH_INPUTS = 0 };
#define get_control() 0U
#define set_control(bits) (void)(bits)
#endif

static const struct {
    int rounding;
    unsigned flushing;
    int traps;
    mpfr_exp_t largest_exponent;
} modes[] = {
    {FE_TONEAREST, 0, 0, MPFR_EMAX_DEFAULT},
    {FE_UPWARD, 0, 0, MPFR_EMAX_DEFAULT},
    {FE_DOWNWARD, 0, 0, MPFR_EMAX_DEFAULT},
    {FE_TOWARDZERO, 0, 0, MPFR_EMAX_DEFAULT},
    {FE_TONEAREST, FLUSH_RESULTS, 0, MPFR_EMAX_DEFAULT},
    {FE_TONEAREST, FLUSH_INPUTS, 0, MPFR_EMAX_DEFAULT},
    {FE_TONEAREST, 0, FE_ALL_EXCEPT, MPFR_EMAX_DEFAULT},
    {FE_TONEAREST, 0, 0, 3},
    {FE_DOWNWARD, FLUSH_RESULTS | FLUSH_INPUTS, FE_ALL_EXCEPT, 3},
};

bool set_mode(long number)
{
    if ((size_t)number >= HU_COUNT(modes))
        return false;
    fesetenv(FE_DFL_ENV);
    fesetround(modes[number].rounding);
    set_control((get_control() & ~(unsigned)(FLUSH_RESULTS | FLUSH_INPUTS)) |
                modes[number].flushing);
    feenableexcept(modes[number].traps);
    mpfr_set_emax(modes[number].largest_exponent);
    mpfr_set_emin(-modes[number].largest_exponent);
    mpfr_clear_flags();
    return true;
}

uint64_t current_mode(void)
{
    const uint64_t parts[] = {(uint64_t)fegetround(),
                              (uint64_t)fegetexcept(),
                              (uint64_t)fetestexcept(FE_ALL_EXCEPT),
                              (uint64_t)mpfr_get_emin(),
                              (uint64_t)mpfr_get_emax(),
                              mpfr_flags_save(),
                              get_control()};
    uint64_t all = 0;
    for (size_t i = 0; i < HU_COUNT(parts); i++)
        all = all * 1000003 + parts[i];
    return all;
}

static void *allocate(void *user, size_t size)
{
    (void)user;
    set_mode(planned.number);
    return malloc(size);
}

static void release(void *user, void *memory)
{
    (void)user;
    set_mode(planned.number);
    free(memory);
}

const hu_allocator meddling_allocator = {allocate, release};

int meddling_progress(void *user, const char *stage, double done)
{
    (void)user, (void)stage, (void)done;
    return !set_mode(planned.number);
}
