/* Sums and products of doubles without error, as pairs (Knuth's and Dekker's methods). They need
 * that nothing overflows, and a product that its last bit does not underflow. */
#ifndef HU_OPS_NORMALIZE_PAIRS_H
#define HU_OPS_NORMALIZE_PAIRS_H

/* Stands for high + low. */
typedef struct hu_pair {
    double high;
    double low;
} hu_pair;

static inline hu_pair hu_exact_sum(double a, double b)
{
    const double sum = a + b;
    const double from_b = sum - a;
    return (hu_pair){sum, (a - (sum - from_b)) + (b - from_b)};
}

/* Each has at most 26 bits. */
static inline hu_pair hu_halves(double x)
{
    const double levered = x * (0x1p27 + 1);
    const double high = levered - (levered - x);
    return (hu_pair){high, x - high};
}

static inline hu_pair hu_exact_product(double a, double b)
{
    const hu_pair x = hu_halves(a);
    const hu_pair y = hu_halves(b);
    const double product = a * b;
    return (hu_pair){product,
                     x.high * y.high - product + x.high * y.low + x.low * y.high + x.low * y.low};
}

#endif
