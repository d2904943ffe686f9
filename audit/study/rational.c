#include "audit/study/rational.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "audit/element_digits.h"
#include "io/numbers/spelling.h"
#include "oracle/base/memory.h"

void hu_rational_init(hu_rational *x)
{
    mpq_init(x->value);
    x->special = 0;
}

void hu_rational_clear(hu_rational *x)
{
    mpq_clear(x->value);
}

static void shift(mpq_ptr x, long exponent)
{
    (exponent >= 0 ? mpq_mul_2exp : mpq_div_2exp)(x, x, (mp_bitcnt_t)labs(exponent));
}

void hu_rational_set_total(hu_rational *x, const hu_accumulator *total)
{
    x->special = total->special;
    mpq_set_ui(x->value, 0, 1);
    mpz_ptr whole = mpq_numref(x->value);
    for (int i = total->highest; i >= total->lowest; i--) {
        mpz_mul_2exp(whole, whole, HU_LIMB_BITS);
        (total->limbs[i] < 0 ? mpz_sub_ui : mpz_add_ui)(whole, whole,
                                                        (unsigned long)labs(total->limbs[i]));
    }
    shift(x->value, (long)total->lowest * HU_LIMB_BITS + HU_LOWEST_LIMB_EXPONENT);
}

void hu_rational_set_product(hu_rational *x, double a, double b)
{
    hu_accumulator total;
    hu_accumulator_clear(&total);
    hu_accumulate(&total, a, b);
    hu_rational_set_total(x, &total);
}

void hu_rational_add(hu_rational *x, int sign, const hu_rational *other)
{
    (sign < 0 ? mpq_sub : mpq_add)(x->value, x->value, other->value);
    x->special += sign * other->special;
}

void hu_rational_add_product(hu_rational *x, double a, double b)
{
    hu_rational product;
    hu_rational_init(&product);
    hu_rational_set_product(&product, a, b);
    hu_rational_add(x, 1, &product);
    hu_rational_clear(&product);
}

void hu_rational_scale(hu_rational *x, double factor, int64_t divisor)
{
    if (divisor == 0) {
        x->special = NAN;
    } else if (x->special != 0 || !isfinite(factor)) {
        x->special = (x->special != 0 ? x->special : mpq_sgn(x->value)) * factor / (double)divisor;
    } else {
        mpq_t by;
        mpq_init(by);
        mpq_set_d(by, factor);
        mpz_mul_si(mpq_denref(by), mpq_denref(by), divisor);
        mpq_canonicalize(by);
        mpq_mul(x->value, x->value, by);
        mpq_clear(by);
    }
}

/* Numbers with the same base and exponent are added as integers. */
enum { FARTHEST_POWER = 10000 + 4 * HU_LONGEST_NUMBER, POWERS = 2 * FARTHEST_POWER + 1 };

/* Adds the spelling at `at`, which is finite, and returns its end. `sums` has POWERS integers for
 * the powers of ten, and then as many for those of two. */
static const char *add_digits(const char *at, mpz_t *sums, mpz_ptr scratch)
{
    const bool is_negative = *at == '-';
    at += is_negative;
    const bool is_hexadecimal = at[0] == '0' && at[1] == 'x';
    at += is_hexadecimal ? 2 : 0;
    char digits[HU_LONGEST_NUMBER + 1];
    int count = 0;
    long power = 0;
    for (bool in_fraction = false; *at != '\n' && *at != (is_hexadecimal ? 'p' : 'e'); at++) {
        if (*at != '.') {
            digits[count++] = *at;
            power -= in_fraction ? (is_hexadecimal ? 4 : 1) : 0;
        }
        in_fraction |= *at == '.';
    }
    digits[count] = '\0';
    power += *at == '\n' ? 0 : strtol(at + 1, NULL, 10);
    mpz_set_str(scratch, digits, is_hexadecimal ? 16 : 10);
    mpz_ptr sum = sums[(is_hexadecimal ? POWERS : 0) + FARTHEST_POWER + power];
    (is_negative ? mpz_sub : mpz_add)(sum, sum, scratch);
    return strchr(at, '\n');
}

hu_status hu_rational_add_spellings(hu_context *ctx, hu_rational *x, const char *spellings)
{
    mpz_t *sums;
    HU_TRY(hu_alloc(ctx, 2 * (size_t)POWERS, sizeof *sums, &sums));
    for (int i = 0; i < 2 * POWERS; i++)
        mpz_init(sums[i]);
    mpq_t part;
    mpq_init(part);
    for (const char *at = spellings; *at && !hu_cancel_requested(ctx); at++) {
        if (!strchr("in", at[*at == '-'])) {
            at = add_digits(at, sums, mpq_numref(part));
        } else {
            x->special += strtod(at, NULL);
            at = strchr(at, '\n');
        }
    }
    for (int i = 0; i < 2 * POWERS; i++) {
        const long power = i % POWERS - FARTHEST_POWER;
        if (mpz_sgn(sums[i]) != 0) {
            mpq_set_ui(part, 1, 1);
            mpz_ui_pow_ui(power < 0 ? mpq_denref(part) : mpq_numref(part), i < POWERS ? 10 : 2,
                          (unsigned long)labs(power));
            mpz_mul(mpq_numref(part), mpq_numref(part), sums[i]);
            mpq_canonicalize(part);
            mpq_add(x->value, x->value, part);
        }
        mpz_clear(sums[i]);
    }
    mpq_clear(part);
    hu_free(ctx, sums);
    return hu_check_cancelled(ctx);
}

double hu_rational_value(const hu_rational *x)
{
    MPFR_DECL_INIT(near, 53);
    mpfr_set_q(near, x->value, MPFR_RNDN);
    return x->special != 0 ? x->special : mpfr_get_d(near, MPFR_RNDN);
}

const char *hu_special_text(double value)
{
    return isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
}

hu_list_text hu_rational_text(const hu_rational *x, int digits)
{
    hu_list_text shown;
    if (x->special != 0) {
        snprintf(shown.text, sizeof shown.text, "%s", hu_special_text(x->special));
        return shown;
    }
    const hu_digits number = hu_cut_digits(hu_digits_between(x->value, x->value), digits);
    return hu_digits_text(&number, "...");
}

json_t *hu_json_rational(hu_context *ctx, const hu_rational *x)
{
    char *fraction;
    if (hu_alloc(ctx,
                 mpz_sizeinbase(mpq_numref(x->value), 10) +
                     mpz_sizeinbase(mpq_denref(x->value), 10) + 3,
                 1, &fraction) != HU_OK)
        return NULL;
    json_t *json =
        json_pack("{s:s, s:s?}", "decimal", hu_rational_text(x, HU_MOST_DIGITS).text, "fraction",
                  x->special != 0 ? NULL : mpq_get_str(fraction, 10, x->value));
    hu_free(ctx, fraction);
    return json;
}
