/* The float64 matrix product, in register tiles of HU_TILE_ROWS rows by two vectors. */
#include "oracle/fast/kernels/simd.h"

enum { TILE_COLUMNS = 2 * HU_LANES };

SPECIALISED void multiply_tile(const hu_matrix *left, const hu_matrix *right,
                               const hu_matrix *total, int64_t row, int64_t column, int rows)
{
    const int64_t left_pitch = left->pitch;
    const int64_t right_pitch = right->pitch;
    const double *a = left->values + row * left_pitch;
    const double *b = right->values + column;
    const double *const end = a + left->columns;
    doubles sums[HU_TILE_ROWS][2] = {{{0}}};
    /* The totals do not fit in the cache beside the factors. */
#pragma GCC unroll 6
    for (int i = 0; i < rows; i++)
        __builtin_prefetch(total->values + (row + i) * total->pitch + column, 1);
#pragma GCC unroll 4
    for (; a < end; a++, b += right_pitch) {
        const doubles first = load(b);
        const doubles second = load(b + HU_LANES);
#pragma GCC unroll 6
        for (int i = 0; i < rows; i++) {
            const doubles factor = splat(a[i * left_pitch]);
            sums[i][0] = add_product(sums[i][0], factor, first);
            sums[i][1] = add_product(sums[i][1], factor, second);
        }
    }
    const int64_t pitch = total->pitch;
    double *c = total->values + row * pitch + column;
#pragma GCC unroll 6
    for (int i = 0; i < rows; i++, c += pitch) {
        store(c, load(c) + sums[i][0]);
        store(c + HU_LANES, load(c + HU_LANES) + sums[i][1]);
    }
}

SPECIALISED void add_squares(hu_matrix right, int64_t column, double *squares)
{
    enum { CHAINS = 4 }; /* independent, to hide the latency of a multiply-add */
    doubles sums[CHAINS][2] = {{{0}}};
    for (int64_t k = 0; k < right.rows; k += CHAINS)
#pragma GCC unroll 8
        for (int i = 0; i < 2 * CHAINS; i++)
            if (k + i / 2 < right.rows) {
                const doubles value =
                    load(right.values + (k + i / 2) * right.pitch + column + i % 2 * HU_LANES);
                sums[i / 2][i % 2] = add_product(sums[i / 2][i % 2], value, value);
            }
    for (int v = 0; v < 2; v++) {
        double *total = squares + column + v * HU_LANES;
        store(total, load(total) + ((sums[0][v] + sums[1][v]) + (sums[2][v] + sums[3][v])));
    }
}

/* A strip of `right`, one tile wide, stays in the first-level cache while `left` streams by. */
void AT_LEVEL(hu_multiply)(const hu_matrix *left, const hu_matrix *right, const hu_matrix *total,
                           double *squares)
{
    for (int64_t column = 0; column < right->columns; column += TILE_COLUMNS) {
        int64_t row = 0;
        for (; row + HU_TILE_ROWS <= left->rows; row += HU_TILE_ROWS)
            multiply_tile(left, right, total, row, column, HU_TILE_ROWS);
        if (row + 4 <= left->rows) {
            multiply_tile(left, right, total, row, column, 4);
            row += 4;
        }
        if (row + 2 <= left->rows) {
            multiply_tile(left, right, total, row, column, 2);
            row += 2;
        }
        if (row < left->rows)
            multiply_tile(left, right, total, row, column, 1);
        if (squares)
            add_squares(*right, column, squares);
    }
}
