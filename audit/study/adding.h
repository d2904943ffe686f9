/* Carries out one order on one sum, as hu_replay does, but in any format, and keeps each step. */
#ifndef HU_AUDIT_STUDY_ADDING_H
#define HU_AUDIT_STUDY_ADDING_H

#include "audit/study/addends.h"
#include "audit/study/methods.h"
#include "oracle/orders/build.h"

/* Start with {ctx, addends}, and do not move it. The addends' numbers may change between runs, but
 * not their layout. */
typedef struct hu_adding {
    hu_context *ctx;
    const hu_addends *addends;

    /* Of the last run: */
    hu_order order;
    const hu_tree *tree;
    hu_study_format accumulator;
    double *values;      /* for each node, from HU_ZERO on; a term's is its rounded product */
    double *corrections; /* likewise, or NULL if the order does not compensate */
    double result;

    hu_order_builder builder;
    hu_tree own_tree;
    double *room;
    size_t room_capacity;
} hu_adding;

/* With `fused`, as if the method's name ended in +fma. */
hu_status hu_add_up(hu_adding *adding, const hu_method *method, bool fused);
void hu_adding_free(hu_adding *adding);

/* The term whose product an addition of the last run took unrounded, or HU_ZERO. */
int64_t hu_fused_term(const hu_adding *adding, const hu_addition *addition);

/* From a total to the result, with no wider accumulator and by a division. */
double hu_finish(const hu_addends *addends, double total);

#endif
