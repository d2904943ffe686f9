/* Formulas in up to three operands, each rounded once as a whole: the definitions in MPFR, and the
 * fast way to the same bits. docs/elementwise.md has the special cases and the proofs. */
#ifndef HU_ORACLE_ELEMENTARY_FORMULA_H
#define HU_ORACLE_ELEMENTARY_FORMULA_H

#include "oracle/elementary/exp.h"
#include "oracle/elementary/rounding.h"
#include "oracle/exact.h"

/* Enough that no sum of doubles rounds. */
enum { HU_EXACT_BITS = 2176 };

/* The most precision that is spent on finding which side of a tie a value lies on. */
enum { HU_MOST_ENCLOSING_BITS = 2048 };

/* The operands are exact, and of at most HU_EXACT_BITS. Returns false, and no result, for a Sigmoid
 * or Gelu that HU_MOST_ENCLOSING_BITS do not tell from a tie. No such double is known. */
bool hu_define(hu_formula formula, const mpfr_srcptr operands[HU_MAX_OPERANDS],
               const hu_format *format, uint64_t *bits);

/* The same before it is rounded. The condition number is that of the first `variables` operands. */
void hu_define_exactly(hu_formula formula, const mpfr_srcptr operands[HU_MAX_OPERANDS],
                       int variables, hu_exact_value *value);

/* total = formula(total, next), for HU_ADD, HU_MIN and HU_MAX. It has HU_EXACT_BITS. */
void hu_fold_exactly(hu_formula formula, mpfr_ptr total, mpfr_srcptr next);

/* Whether the result is always a value that the operands' format has. */
static inline bool hu_formula_is_exact(hu_formula formula)
{
    return formula <= HU_FMOD;
}

/* How a formula is computed in doubles, for operands and a result of certain types. */
typedef struct hu_shortcut {
    hu_formula_kernel *kernel; /* NULL where only MPFR will do */
    double error;              /* relative; 0 where the kernel's value rounds as the exact one */
    bool to_odd;
    bool is_power;
} hu_shortcut;

/* `operands` is a format that holds every operand of a float type. */
hu_shortcut hu_find_shortcut(const hu_kernels *kernels, hu_formula formula,
                             const hu_format *operands, const hu_format *result);

/* The formula that HU_POW is for this exponent. */
hu_formula hu_power_formula(double exponent);

/* Stores the block's results in `output`, but for those it lists in `open`; returns how many. */
int64_t hu_take_shortcut(const hu_kernels *kernels, const hu_shortcut *shortcut,
                         hu_formula_block *block, hu_dtype dtype, void *output, int64_t *open);

#endif
