/* The values of a descriptor's `rivals`. docs/causes.md lists what each offers. */
#ifndef HU_OPS_RIVALS_RIVALS_H
#define HU_OPS_RIVALS_RIVALS_H

#include "ops/op.h"

void hu_conv_rivals(hu_offers *offers);
void hu_avg_pool_rivals(hu_offers *offers);
void hu_max_pool_rivals(hu_offers *offers);
void hu_matmul_rivals(hu_offers *offers);
void hu_gemm_rivals(hu_offers *offers);
void hu_slice_rivals(hu_offers *offers);
void hu_reduction_rivals(hu_offers *offers);
void hu_search_rivals(hu_offers *offers);
void hu_softmax_rivals(hu_offers *offers);
void hu_norm_rivals(hu_offers *offers);
void hu_gelu_rivals(hu_offers *offers);

/* Every other value of each switch and word, one at a time. */
void hu_mode_rivals(hu_offers *offers);

#endif
