/* Batcher's bitonic network, with every comparison ascending. Infinities past the end would then
 * never move, so comparisons with them are left out. */
#include "oracle/fast/kernels/simd.h"

enum { LANES = 2 * HU_LANES };

SPECIALISED singles load_singles(const float *from)
{
    singles value;
    memcpy(&value, from, sizeof value);
    return value;
}

SPECIALISED void store_singles(float *to, singles value)
{
    memcpy(to, &value, sizeof value);
}

SPECIALISED single_masks lane_numbers(void)
{
    static const int32_t numbers[2 * HU_MAX_LANES] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                      8, 9, 10, 11, 12, 13, 14, 15};
    single_masks lanes;
    memcpy(&lanes, numbers, sizeof lanes);
    return lanes;
}

/* Lane l takes the value of lane l ^ flip. */
SPECIALISED singles exchange(singles value, int flip)
{
#ifdef __clang__
    singles result;
    for (int lane = 0; lane < LANES; lane++)
        result[lane] = value[lane ^ flip];
    return result;
#else
    return __builtin_shuffle(value, lane_numbers() ^ flip);
#endif
}

/* Puts each pair of lanes l and l ^ flip in order. */
SPECIALISED singles order_lanes(singles value, int flip)
{
    singles low = value;
    singles high = exchange(value, flip);
    order_singles(&low, &high);
    const single_masks is_lower = lane_numbers() < (lane_numbers() ^ flip);
    return (singles)((is_lower & (single_masks)low) | (~is_lower & (single_masks)high));
}

/* Orders the pairs at `distance`, at half of that, and so on. */
SPECIALISED singles merge_lanes(singles value, int distance)
{
    value = distance >= 8 ? order_lanes(value, 8 % LANES) : value;
    value = distance >= 4 ? order_lanes(value, 4 % LANES) : value;
    value = distance >= 2 ? order_lanes(value, 2) : value;
    value = distance >= 1 ? order_lanes(value, 1) : value;
    return value;
}

/* Joins sorted runs of width / 2 values in pairs. */
SPECIALISED void merge_runs(float *values, int64_t count, int64_t width)
{
    for (int64_t j = width / 2; j < count; j = (j + LANES) | width / 2) {
        float *mirror = values + (j ^ (width - LANES));
        singles low = exchange(load_singles(mirror), LANES - 1);
        singles high = load_singles(values + j);
        order_singles(&low, &high);
        store_singles(mirror, exchange(low, LANES - 1));
        store_singles(values + j, high);
    }
    for (int64_t distance = width / 4; distance >= LANES; distance /= 2)
        for (int64_t j = distance; j < count; j = (j + LANES) | distance) {
            singles low = load_singles(values + j - distance);
            singles high = load_singles(values + j);
            order_singles(&low, &high);
            store_singles(values + j - distance, low);
            store_singles(values + j, high);
        }
    for (int64_t j = 0; j < count; j += LANES)
        store_singles(values + j, merge_lanes(load_singles(values + j), LANES / 2));
}

static void sort_floats(float *values, int64_t count)
{
    while (count % LANES != 0)
        values[count++] = INFINITY;
    for (int64_t j = 0; j < count; j += LANES) {
        singles value = load_singles(values + j);
#pragma GCC unroll 4
        for (int level = 1; level <= 4; level++)
            if (1 << level <= LANES)
                value = merge_lanes(order_lanes(value, (1 << level) - 1), (1 << level) / 4);
        store_singles(values + j, value);
    }
    for (int64_t width = 2 * LANES; width / 2 < count; width *= 2)
        merge_runs(values, count, width);
}

void AT_LEVEL(hu_sort_row)(double *values, int64_t count)
{
    AT_LEVEL(hu_pack)(&hu_float32, &(hu_matrix){values, 1, count});
    sort_floats((float *)values, count);
    for (int64_t j = (count + HU_LANES - 1) / HU_LANES * HU_LANES - HU_LANES; j >= 0;
         j -= HU_LANES) {
        floats packed;
        memcpy(&packed, (const float *)values + j, sizeof packed);
        store(values + j, widen(packed));
    }
}
