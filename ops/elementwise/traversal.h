/* Takes the output of an elementwise operator a block at a time, on several threads. */
#ifndef HU_OPS_ELEMENTWISE_TRAVERSAL_H
#define HU_OPS_ELEMENTWISE_TRAVERSAL_H

#include "ops/elementwise/elementwise.h"

/* An operand in the order of the output's elements, with as few axes as that allows. */
typedef struct hu_feed {
    hu_dtype dtype;
    hu_shape shape; /* of rank 0 for a constant */
    int64_t strides[HU_MAX_RANK];
    const void *data;
    uint64_t constant; /* its bits */
} hu_feed;

/* Needs an output with at least one element. */
void hu_feed_of(const hu_meaning *meaning, int operand, hu_feed *feed);

/* One element. A word is an integer as in oracle/elementary/discrete.h. */
double hu_feed_real(const hu_feed *feed, int64_t index);
uint64_t hu_feed_word(const hu_feed *feed, int64_t index);

typedef struct hu_traversal hu_traversal;

/* Does the `block->count` elements from `first` on. The block is the thread's own. */
typedef void hu_visit_fn(const hu_traversal *walk, int64_t first, hu_formula_block *block);

struct hu_traversal {
    hu_context *ctx;
    const hu_meaning *meaning;
    hu_formula formula;
    int feed_count;
    hu_feed *feeds;
    hu_visit_fn *visit;
    void *job;     /* the visitor's */
    int64_t first; /* the elements to visit: all, unless these are changed */
    int64_t end;
    int64_t task_length;
};

/* Also chooses the context's kernels. A walk that has started is ended by hu_traversal_run. */
hu_status hu_traversal_start(hu_context *ctx, const hu_meaning *meaning, hu_traversal *walk);

/* `cost` is about the nanoseconds that an element takes. */
hu_status hu_traversal_run(hu_traversal *walk, hu_visit_fn *visit, void *job, int cost);

/* An operand's elements from `first` on, as doubles. An integer that no double holds is rounded to
 * odd, unless the output is float64. */
void hu_traversal_reals(const hu_traversal *walk, int operand, int64_t first, int64_t count,
                        double *values);
void hu_traversal_words(const hu_traversal *walk, int operand, int64_t first, int64_t count,
                        uint64_t *words);

/* Fills the block's operands, as far as there is room. */
void hu_traversal_load(const hu_traversal *walk, int64_t first, hu_formula_block *block);

#endif
