#include "oracle/elementary/kernels/series.h"

SPECIALISED void map_array(doubles (*function)(doubles), const double *x, int64_t count, double *y)
{
    int64_t i = 0;
    for (; i + HU_LANES <= count; i += HU_LANES)
        store(y + i, function(load(x + i)));
    if (i < count) {
        const doubles last = function(load_some(x + i, count - i));
        memcpy(y + i, &last, (size_t)(count - i) * sizeof *y);
    }
}

SPECIALISED doubles log1p_of(doubles x)
{
    return choose((masks)(x < 0.41), log_of_ratio(x / (2.0 + x)), log_of(1.0 + x));
}

static void exp_array(const double *x, int64_t count, double *y)
{
    map_array(exp_of, x, count, y);
}

static void log_array(const double *x, int64_t count, double *y)
{
    map_array(log_of, x, count, y);
}

static void log1p_array(const double *x, int64_t count, double *y)
{
    map_array(log1p_of, x, count, y);
}

const hu_elementary_kernels AT_LEVEL(hu_elementary) = {
    .exp = exp_array,
    .log = log_array,
    .log1p = log1p_array,
    .load = AT_LEVEL(hu_widen_array),
    .store = AT_LEVEL(hu_narrow_array),
    .settle = AT_LEVEL(hu_settle_array),
};
