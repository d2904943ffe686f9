/* The one polynomial that is not a truncated series. */
#ifndef HU_ORACLE_ELEMENTARY_ERFC_POLYNOMIAL_H
#define HU_ORACLE_ELEMENTARY_ERFC_POLYNOMIAL_H

/* Claim: for 0 <= t <= 12 and w = 1.5 - 7.5 / (t + 3), this polynomial in w, constant term first,
 * is within 2^-48 of (t + 3) exp(t^2) erfc(t), which it interpolates at 19 Chebyshev points. Proof:
 * docs/elementwise.md, "erfc", with the test the_erfc_polynomial_is_within_its_bound. */
static const double hu_erfc_polynomial[] = {
    0x1.46e80e2277953p+0,  -0x1.db745b705a226p-1,  0x1.08887f0da99ebp-1,   -0x1.b4ad7c2084cddp-3,
    0x1.e5a14fb151068p-5,  -0x1.e638ee4a4a66cp-8,  -0x1.9285ddc6bdb35p-10, 0x1.7910c908ad2dcp-11,
    0x1.02c4d2b942927p-16, -0x1.c39d8453df4aap-15, 0x1.f898070e3ba8ap-21,  0x1.2bcd4b438d883p-18,
    0x1.5e0e5d30eaa62p-25, -0x1.b3cd417910040p-22, -0x1.3e713d200580fp-25, 0x1.2efaef1f826a1p-25,
    0x1.04543ce6aae9cp-27, -0x1.2438746c2cdf5p-29, -0x1.a3a793ab651aep-31};

#endif
