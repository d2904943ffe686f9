#include "ops/moves/extremes.h"

#include "ops/moves/inputs.h"
#include "ops/moves/rows.h"

enum { CANCEL_PERIOD = 1 << 20 };

/* A float's negative half is put in order by inverting its magnitude, which is its own inverse.
 * Written with masks, so that loops over it vectorise. */
#define DEFINE_KEY(name, type, unsigned_type)                                                \
    HU_SPECIALISED type name(size_t size, const hu_ranking *ranking, uint64_t bits)          \
    {                                                                                        \
        const size_t spare = 8 * (sizeof(type) - size);                                      \
        const unsigned_type word = (unsigned_type)bits ^ (unsigned_type)ranking->flipped;    \
        const type value = (type)(word << spare) >> spare;                                   \
        const type magnitude = (type)ranking->magnitude;                                     \
        const type is_nan = -(type)((value & magnitude) > (type)ranking->infinity);          \
        const type key = value ^ (-(type)(value < 0) & magnitude) ^ (type)ranking->reversal; \
        return (key & ~is_nan) | (magnitude & is_nan);                                       \
    }

DEFINE_KEY(wide_key, int64_t, uint64_t)
DEFINE_KEY(narrow_key, int32_t, uint32_t)

static uint64_t bits_of(const hu_ranking *ranking, int64_t key)
{
    const int64_t value = key ^ ranking->reversal;
    return (uint64_t)(value ^ (value < 0 ? ranking->magnitude : 0)) ^ ranking->flipped;
}

static bool is_nan(const hu_ranking *ranking, int64_t key)
{
    return ranking->magnitude != 0 && key == ranking->magnitude;
}

hu_ranking hu_ranking_of(hu_dtype dtype, bool wants_least)
{
    const hu_format *format = hu_dtype_format(dtype);
    hu_ranking ranking = {dtype, hu_dtype_size(dtype), .reversal = -(int64_t)wants_least};
    const uint64_t sign = UINT64_C(1) << (8 * ranking.size - 1);
    ranking.of_none = ~(int64_t)(sign - 1);
    if (format) {
        ranking.magnitude = (int64_t)(sign - 1);
        ranking.infinity = (int64_t)hu_infinity(format, false);
        ranking.of_none = ~ranking.infinity;
    } else if (!hu_dtype_is_signed_integer(dtype)) {
        ranking.flipped = sign;
    }
    return ranking;
}

static int64_t key_at(const hu_ranking *ranking, const hu_tensor *view, int64_t offset)
{
    return wide_key(ranking->size, ranking, hu_load_bits(view->data, ranking->size, offset));
}

/* The zeros of a float type have the keys -1 and 0. */
static int64_t joining_zeros(const hu_ranking *ranking, int64_t key)
{
    return ranking->magnitude != 0 && key == -1 ? 0 : key;
}

hu_extreme hu_find_extreme(const hu_context *ctx, const hu_ranking *ranking,
                           const hu_tensor *candidates, hu_ties ties)
{
    hu_extreme best = {ranking->of_none, -1};
    const hu_shape *shape = &candidates->shape;
    const int last = shape->rank - 1;
    const int64_t count = hu_shape_elements(shape);
    int64_t at[HU_MAX_RANK] = {0};
    for (int64_t position = 0; position < count; hu_step_coordinates(last, shape->dims, at)) {
        const int64_t row = hu_offset_at(candidates, at);
        for (int64_t i = 0; i < shape->dims[last]; i++, position++) {
            int64_t key = key_at(ranking, candidates, row + i * candidates->strides[last]);
            if (ties.joins_zeros)
                key = joining_zeros(ranking, key);
            if (position == 0 || key > best.key || (ties.takes_last && key == best.key))
                best = (hu_extreme){key, position};
            if (position % CANCEL_PERIOD == CANCEL_PERIOD - 1 && ctx && hu_cancel_requested(ctx))
                return best;
        }
    }
    return best;
}

HU_SPECIALISED void raise_keys(size_t size, hu_ranking ranking, const void *data, int64_t stride,
                               int64_t count, int32_t *restrict keys)
{
    for (int64_t i = 0; i < count; i++) {
        const int32_t key = narrow_key(size, &ranking, hu_load_bits(data, size, i * stride));
        keys[i] = key > keys[i] ? key : keys[i];
    }
}

HU_SPECIALISED int32_t highest_key(size_t size, hu_ranking ranking, const void *data,
                                   int64_t stride, int64_t count, int32_t best)
{
    for (int64_t i = 0; i < count; i++) {
        const int32_t key = narrow_key(size, &ranking, hu_load_bits(data, size, i * stride));
        best = key > best ? key : best;
    }
    return best;
}

#define WITH_NARROW_SIZE(size, function, ...) \
    ((size) == 1   ? function(1, __VA_ARGS__) \
     : (size) == 2 ? function(2, __VA_ARGS__) \
                   : function(4, __VA_ARGS__))

void hu_raise_keys(const hu_ranking *ranking, const void *data, int64_t stride, int64_t count,
                   int32_t *keys)
{
    if (stride == 1)
        WITH_NARROW_SIZE(ranking->size, raise_keys, *ranking, data, 1, count, keys);
    else
        WITH_NARROW_SIZE(ranking->size, raise_keys, *ranking, data, stride, count, keys);
}

int32_t hu_highest_key(const hu_ranking *ranking, const void *data, int64_t stride, int64_t count,
                       int32_t key)
{
    return stride == 1
               ? WITH_NARROW_SIZE(ranking->size, highest_key, *ranking, data, 1, count, key)
               : WITH_NARROW_SIZE(ranking->size, highest_key, *ranking, data, stride, count, key);
}

void hu_store_key(const hu_ranking *ranking, int64_t key, hu_tensor *output, int64_t position)
{
    const hu_format *format = hu_dtype_format(ranking->dtype);
    uint64_t bits = bits_of(ranking, key) & (UINT64_MAX >> (64 - 8 * ranking->size));
    if (is_nan(ranking, key))
        bits = hu_canonical_nan(format);
    if (ranking->dtype == HU_BOOL)
        bits = bits != 0;
    if (output->dtype == ranking->dtype)
        hu_store_bits(output->data, ranking->size, position, bits);
    else
        hu_store_real(output->data, output->dtype, position, hu_decode(format, bits));
}

HU_SPECIALISED void store_floats(size_t size, hu_ranking ranking, const int32_t *keys,
                                 int64_t count, void *restrict to)
{
    const int32_t nan = (int32_t)hu_canonical_nan(hu_dtype_format(ranking.dtype));
    const int32_t magnitude = (int32_t)ranking.magnitude;
    for (int64_t i = 0; i < count; i++) {
        const int32_t value = keys[i] ^ (int32_t)ranking.reversal;
        const int32_t bits = value ^ (-(int32_t)(value < 0) & magnitude);
        hu_store_bits(to, size, i, (uint32_t)(keys[i] == magnitude ? nan : bits));
    }
}

void hu_store_keys(const hu_ranking *ranking, const int32_t *keys, int64_t count, hu_tensor *output,
                   int64_t position)
{
    if (ranking->magnitude != 0 && output->dtype == ranking->dtype)
        WITH_NARROW_SIZE(ranking->size, store_floats, *ranking, keys, count,
                         hu_element_at(output, position));
    else
        for (int64_t i = 0; i < count; i++)
            hu_store_key(ranking, keys[i], output, position + i);
}

hu_status hu_infer_extreme_type(hu_context *ctx, hu_meaning *meaning)
{
    const hu_format *from = hu_dtype_format(meaning->dtype);
    HU_TRY(hu_call_common_type(ctx, &meaning->call, 1, &meaning->dtype));
    const hu_format *to = hu_dtype_format(meaning->dtype);
    meaning->never_rounds = !from || !to || hu_format_holds(to, from);
    return HU_OK;
}

/* A loop of comparisons loses its running maximum at a NaN, or skips the NaN, as its operands
 * happen to be ordered. So it may end on any candidate, or on the value that it started from. */
hu_liberty hu_admits_extreme(const hu_meaning *meaning, const hu_ranking *ranking,
                             const hu_tensor *candidates, uint64_t got)
{
    if (!is_nan(ranking, hu_find_extreme(NULL, ranking, candidates, (hu_ties){0}).key))
        return HU_NO_LIBERTY;
    const hu_format *format = hu_dtype_format(meaning->dtype);
    const double value = hu_decode(format, got);
    if ((ranking->reversal ? value : -value) >= hu_largest_value(format))
        return HU_LIBERTY_NAN_IGNORED;
    int64_t at[HU_MAX_RANK] = {0};
    do {
        const double candidate =
            hu_load_real(candidates->data, candidates->dtype, hu_offset_at(candidates, at));
        if (hu_round_to(format, HU_NEAREST_EVEN, candidate) == value)
            return HU_LIBERTY_NAN_IGNORED;
    } while (hu_step_coordinates(candidates->shape.rank, candidates->shape.dims, at));
    return HU_NO_LIBERTY;
}

hu_liberty hu_admits_position(const hu_ranking *ranking, const hu_tensor *candidates, int64_t got)
{
    if (got < 0 || got >= hu_shape_elements(&candidates->shape))
        return HU_NO_LIBERTY;
    const hu_extreme best =
        hu_find_extreme(NULL, ranking, candidates, (hu_ties){.joins_zeros = true});
    const int64_t key = key_at(ranking, candidates, hu_offset_of(candidates, got));
    if (joining_zeros(ranking, key) == best.key)
        return HU_LIBERTY_UNSPECIFIED;
    return is_nan(ranking, best.key) ? HU_LIBERTY_NAN_IGNORED : HU_NO_LIBERTY;
}
