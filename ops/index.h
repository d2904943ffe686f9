/* NumPy's basic indexing: an expression such as "0:4:2,None,...,-1", and the view that it gives. */
#ifndef HU_OPS_INDEX_H
#define HU_OPS_INDEX_H

#include "ops/attribute.h"

typedef enum hu_entry_kind { HU_RANGE, HU_SINGLE, HU_NEW_AXIS, HU_ELLIPSIS } hu_entry_kind;

typedef struct hu_index_entry {
    hu_entry_kind kind;
    bool has_begin;
    bool has_end;
    bool clamps_like_onnx; /* a backward range that begins before the axis takes element 0 */
    int64_t begin;         /* also the index of a HU_SINGLE */
    int64_t end;
    int64_t step;
} hu_index_entry;

typedef struct hu_index {
    int count;
    hu_index_entry entries[HU_MAX_NUMBERS];
} hu_index;

hu_status hu_index_parse(hu_context *ctx, const char *text, hu_index *index);

struct hu_call;

/* What the flags of strided_slice say, in either of their two forms. */
hu_status hu_index_of_strided_slice(hu_context *ctx, const struct hu_call *call, hu_index *index);

/* What the lists of slice say. */
hu_status hu_index_of_slice(hu_context *ctx, const struct hu_call *call, hu_index *index);

/* Returns how many elements a range takes of an axis, and where it starts. Its step is not 0. */
int64_t hu_index_range(const hu_index_entry *range, int64_t length, int64_t *first);

/* The view owns nothing, and is not to be retained or freed. */
hu_status hu_index_apply(hu_context *ctx, const hu_index *index, const hu_tensor *tensor,
                         hu_tensor *view);

#endif
