/* Sums in working precision: each output adds its terms one at a time, and every product and sum is
 * rounded. Vectors run across the outputs, so the bits do not depend on their width. */
#include "oracle/base/integers.h"
#include "oracle/fast/kernels/simd.h"

typedef uint32_t single_bits __attribute__((vector_size(8 * HU_LANES)));

typedef enum width { DOUBLE, SINGLE, SHORT } width;

/* Only the member for the width is used. Casting one vector type to the other instead makes GCC
 * keep the sums in memory. */
typedef struct lanes {
    doubles wide;
    singles narrow;
} lanes;

/* What rounding a float to a format of fewer bits takes. */
typedef struct shortening {
    int dropped;
    float smallest_normal;
    float lever; /* its last bit is the format's smallest value */
    float largest;
} shortening;

static shortening describe(const hu_format *format)
{
    if (hu_format_holds(format, &hu_float32))
        return (shortening){0};
    return (shortening){24 - format->precision, (float)hu_smallest_normal(format),
                        (float)(hu_smallest_value(format) * 0x1p23),
                        (float)hu_largest_value(format)};
}

SPECIALISED single_bits pick(single_masks condition, single_bits yes, single_bits no)
{
    return ((single_bits)condition & yes) | (~(single_bits)condition & no);
}

SPECIALISED singles shorten(shortening to, singles value)
{
    const single_bits bits = (single_bits)value & INT32_MAX;
    const singles size = (singles)bits;
    const uint32_t last = UINT32_C(1) << to.dropped;
    const single_bits normal = (bits + (last / 2 - 1) + (bits >> to.dropped & 1)) & -last;
    const single_bits subnormal = (single_bits)((size + to.lever) - to.lever);
    single_bits rounded = pick(size < to.smallest_normal, subnormal, normal);
    rounded = pick((singles)rounded > to.largest, (single_bits){0} + 0x7f800000, rounded);
    rounded = pick((single_masks)bits > 0x7f800000, bits, rounded);
    return (singles)(rounded | ((single_bits)value ^ bits));
}

SPECIALISED lanes load_lanes(width kind, const double *from)
{
    singles narrow_values;
    memcpy(&narrow_values, from, sizeof narrow_values);
    return kind == DOUBLE ? (lanes){.wide = load(from)} : (lanes){.narrow = narrow_values};
}

SPECIALISED void store_lanes(width kind, double *to, lanes value)
{
    store(to, kind == DOUBLE ? value.wide : (doubles)value.narrow);
}

SPECIALISED lanes add_term(width kind, shortening to, lanes sum, lanes a, lanes b)
{
    if (kind == DOUBLE)
        return (lanes){.wide = sum.wide + a.wide * b.wide};
    const singles product = a.narrow * b.narrow;
    return (lanes){.narrow = kind == SINGLE ? sum.narrow + product
                                            : shorten(to, sum.narrow + shorten(to, product))};
}

SPECIALISED lanes spread(width kind, const double *row, int64_t column)
{
    return kind == DOUBLE ? (lanes){.wide = splat(row[column])}
                          : (lanes){.narrow = ((const float *)row)[column] - (singles){0}};
}

/* The doubles' worth of memory that a row's values take. */
SPECIALISED int64_t row_room(width kind, const hu_matrix *matrix)
{
    return kind == DOUBLE ? matrix->columns : (matrix->columns + 1) / 2;
}

SPECIALISED void chain_tile(width kind, shortening to, const hu_chain *chain, int64_t row,
                            int64_t column, int rows)
{
    const int64_t left_pitch = chain->left->pitch;
    const int64_t right_pitch = chain->right->pitch;
    const int64_t pitch = chain->total->pitch;
    const double *a = chain->left->values + row * left_pitch;
    const double *b = chain->right->values + column;
    double *c = chain->total->values + row * pitch + column;
    lanes sums[HU_TILE_ROWS][2];
#pragma GCC unroll 6
    for (int i = 0; i < rows; i++) {
        sums[i][0] = load_lanes(kind, c + i * pitch);
        sums[i][1] = load_lanes(kind, c + i * pitch + HU_LANES);
    }
    for (const uint8_t *term = chain->order, *end = term + chain->right->rows; term < end; term++) {
        const lanes first = load_lanes(kind, b + *term * right_pitch);
        const lanes second = load_lanes(kind, b + *term * right_pitch + HU_LANES);
#pragma GCC unroll 6
        for (int i = 0; i < rows; i++) {
            const lanes factor = spread(kind, a + i * left_pitch, *term);
            sums[i][0] = add_term(kind, to, sums[i][0], factor, first);
            sums[i][1] = add_term(kind, to, sums[i][1], factor, second);
        }
    }
#pragma GCC unroll 6
    for (int i = 0; i < rows; i++) {
        store_lanes(kind, c + i * pitch, sums[i][0]);
        store_lanes(kind, c + i * pitch + HU_LANES, sums[i][1]);
    }
}

SPECIALISED void chain_product(width kind, const hu_chain *chain)
{
    const shortening to = describe(chain->format);
    const int64_t rows = chain->total->rows;
    for (int64_t column = 0; column < row_room(kind, chain->total); column += 2 * HU_LANES) {
        int64_t row = 0;
        for (; kind != SHORT && row + HU_TILE_ROWS <= rows; row += HU_TILE_ROWS)
            chain_tile(kind, to, chain, row, column, HU_TILE_ROWS);
        for (; row + 2 <= rows; row += 2)
            chain_tile(kind, to, chain, row, column, 2);
        if (row < rows)
            chain_tile(kind, to, chain, row, column, 1);
    }
}

SPECIALISED void chain_columns(width kind, const hu_chain *chain)
{
    enum { VECTORS = HU_ROW_MULTIPLE / HU_LANES };
    const shortening to = describe(chain->format);
    const lanes one = {splat(1.0), 1.0F - (singles){0}};
    const hu_matrix *left = chain->left;
    const hu_matrix *right = chain->right;
    for (int64_t j = 0; j < row_room(kind, chain->total); j += HU_ROW_MULTIPLE) {
        double *total = chain->total->values + j;
        lanes sums[VECTORS];
        for (int v = 0; v < VECTORS; v++)
            sums[v] = load_lanes(kind, total + v * HU_LANES);
        for (const uint8_t *term = chain->order; term < chain->order + left->rows; term++)
            for (int v = 0; v < VECTORS; v++) {
                const int64_t at = j + v * HU_LANES;
                sums[v] = add_term(
                    kind, to, sums[v], load_lanes(kind, left->values + *term * left->pitch + at),
                    right ? load_lanes(kind, right->values + *term * right->pitch + at) : one);
            }
        for (int v = 0; v < VECTORS; v++)
            store_lanes(kind, total + v * HU_LANES, sums[v]);
    }
}

void AT_LEVEL(hu_chain_product)(const hu_chain *chain)
{
    if (chain->format == &hu_float64)
        chain_product(DOUBLE, chain);
    else if (chain->format == &hu_float32)
        chain_product(SINGLE, chain);
    else
        chain_product(SHORT, chain);
}

void AT_LEVEL(hu_chain_columns)(const hu_chain *chain)
{
    if (chain->format == &hu_float64)
        chain_columns(DOUBLE, chain);
    else if (chain->format == &hu_float32)
        chain_columns(SINGLE, chain);
    else
        chain_columns(SHORT, chain);
}

void AT_LEVEL(hu_pack)(const hu_format *format, const hu_matrix *values)
{
    if (format == &hu_float64)
        return;
    const shortening to = describe(format);
    const int64_t columns = values->columns;
    const int64_t room = hu_round_up(columns, 2 * HU_ROW_MULTIPLE);
    for (int64_t i = 0; i < values->rows; i++) {
        double *row = values->values + i * values->pitch;
        int64_t j = 0;
        for (; j < columns; j += HU_LANES) {
            const floats narrowed = narrow(load(row + j));
            memcpy((float *)row + j, &narrowed, sizeof narrowed);
        }
        /* Halves of doubles would often be subnormal floats, which are slow. */
        for (; j < room; j += HU_LANES)
            memset((float *)row + j, 0, sizeof(floats));
        for (j = 0; to.dropped > 0 && 2 * j < columns; j += HU_LANES)
            store(row + j, (doubles)shorten(to, (singles)load(row + j)));
    }
}
