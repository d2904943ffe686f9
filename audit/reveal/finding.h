/* What a black box turned out to be. */
#ifndef HU_AUDIT_REVEAL_FINDING_H
#define HU_AUDIT_REVEAL_FINDING_H

#include "oracle/base/text.h"
#include "oracle/orders/named.h"
#include "oracle/orders/stored.h"

enum { HU_MOST_REVEALED_TREES = 64, HU_MOST_OTHER_ROWS = 8 };

/* docs/reveal.md says what each means. */
typedef enum hu_kernel_kind {
    HU_KERNEL_TREE,
    HU_KERNEL_WIDER,
    HU_KERNEL_MIXED,
    HU_KERNEL_NARROWER,
    HU_KERNEL_COMPENSATED,
    HU_KERNEL_EXACT,
    HU_KERNEL_MULTI_TERM,
    HU_KERNEL_OTHER_ARITHMETIC,
    HU_KERNEL_VARYING,
    HU_KERNEL_DATA_DEPENDENT,
    HU_KERNEL_MANY_TREES,
    HU_KERNEL_NOT_A_SUM,
    HU_KERNEL_UNEXPLAINED,
    HU_KERNEL_KINDS
} hu_kernel_kind;

typedef struct hu_tree_use {
    int64_t first; /* output */
    int64_t outputs;
    bool has_name;
    hu_named_order name;
} hu_tree_use;

/* How the order fares when the first input has another number of rows. */
typedef struct hu_other_rows {
    int64_t rows;
    int64_t checked; /* 0 if the order cannot be applied there */
    int64_t matched;
} hu_other_rows;

/* Start with {.why = {ctx}}, and the `rows` of any `others`. */
typedef struct hu_finding {
    hu_kernel_kind kind;
    hu_text why;            /* where there is no order: sentences that say what was seen */
    hu_stored_order *order; /* or NULL; everything below is about it */
    hu_tree_use uses[HU_MOST_REVEALED_TREES];
    bool has_name;
    hu_named_order name;
    bool is_final_step_open; /* the other gave the same bits too */
    int64_t checked;         /* outputs on fresh data */
    hu_other_rows others[HU_MOST_OTHER_ROWS];
    int other_count;
} hu_finding;

#endif
