#include "oracle/fast/kernels/simd.h"

#define QUOTE_(word) #word
#define QUOTE(word) QUOTE_(word)

extern const struct hu_elementary_kernels AT_LEVEL(hu_elementary);
extern const struct hu_row_kernels AT_LEVEL(hu_row_kernels);
extern const struct hu_compare_kernels AT_LEVEL(hu_compare_kernels);
extern const struct hu_word_kernels AT_LEVEL(hu_word_kernels);

const hu_kernels AT_LEVEL(hu_kernels) = {
    .name = QUOTE(HU_LEVEL),
    .load = AT_LEVEL(hu_load),
    .multiply = AT_LEVEL(hu_multiply),
    .scale = AT_LEVEL(hu_scale),
    .map = AT_LEVEL(hu_map),
    .take_roots = AT_LEVEL(hu_take_roots),
    .fold_rows = AT_LEVEL(hu_fold_rows),
    .fold_columns = AT_LEVEL(hu_fold_columns),
    .tally_across = AT_LEVEL(hu_tally_across),
    .tally_along = AT_LEVEL(hu_tally_along),
    .slide = AT_LEVEL(hu_slide),
    .settle = AT_LEVEL(hu_settle),
    .settle_exact = AT_LEVEL(hu_settle_exact),
    .compensate = AT_LEVEL(hu_compensate),
    .pack = AT_LEVEL(hu_pack),
    .chain_product = AT_LEVEL(hu_chain_product),
    .chain_columns = AT_LEVEL(hu_chain_columns),
    .round_row = AT_LEVEL(hu_round_row),
    .round_products = AT_LEVEL(hu_round_products),
    .add_shifts = AT_LEVEL(hu_add_shifts),
    .add_drift = AT_LEVEL(hu_add_drift),
    .sort_row = AT_LEVEL(hu_sort_row),
    .follow_tree = AT_LEVEL(hu_follow_tree),
    .add_lanes = AT_LEVEL(hu_add_lanes),
    .elementary = &AT_LEVEL(hu_elementary),
    .rows = &AT_LEVEL(hu_row_kernels),
    .compare = &AT_LEVEL(hu_compare_kernels),
    .words = &AT_LEVEL(hu_word_kernels),
};
