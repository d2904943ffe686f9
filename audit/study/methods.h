/* The rows of a study's table: orders of the catalogue, order files, and a few of the study's own.
 */
#ifndef HU_AUDIT_STUDY_METHODS_H
#define HU_AUDIT_STUDY_METHODS_H

#include "audit/study/arithmetic.h"
#include "oracle/orders/chosen.h"

enum { HU_MOST_ASKED_METHODS = 16, HU_MOST_METHODS = 24 + HU_MOST_ASKED_METHODS };

typedef enum hu_method_kind {
    HU_METHOD_NAMED,
    HU_METHOD_STORED,
    HU_METHOD_SMALLEST_FIRST,
    HU_METHOD_LARGEST_FIRST,
    HU_METHOD_SHUFFLED,
    HU_METHOD_BRACKETED
} hu_method_kind;

/* It owns nothing. */
typedef struct hu_method {
    hu_method_kind kind;
    char name[160];
    char description[80];
    bool is_fused;
    bool can_fuse;   /* it is not, and "+fma" may follow its name */
    bool any_length; /* it is the same method for a part of the terms */
    hu_named_order named;
    const hu_order *stored;
    uint64_t seed;
    int64_t shuffle;
    const char *bracketing;
} hu_method;

/* Start with all zeros. */
typedef struct hu_methods {
    hu_method items[HU_MOST_METHODS];
    size_t count;
} hu_methods;

/* Whether the text, which must outlive the method, names one of the study's own. */
bool hu_find_own_method(const char *text, uint64_t seed, hu_method *method);

/* Needs an order that is not `is_exact`. */
hu_method hu_method_of(const hu_chosen_order *chosen);

/* The usual rows for such a sum, in these formats. */
hu_status hu_list_methods(hu_context *ctx, const hu_sum *layout, const hu_study_format *formats,
                          int format_count, hu_methods *methods);

/* Unless the table has its name already. */
void hu_add_method(const hu_method *method, bool has_fused_column, hu_methods *methods);

#endif
