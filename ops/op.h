/* What an operator is: a descriptor, whose `infer` turns inputs and attributes into a meaning. */
#ifndef HU_OPS_OP_H
#define HU_OPS_OP_H

#include "ops/liberty.h"
#include "ops/window.h"
#include "oracle/working.h"

/* Of those that a descriptor names; a variadic operator repeats its last. */
enum { HU_MAX_INPUTS = 5, HU_MAX_OUTPUTS = 3 };
enum { HU_OLDEST_OPSET = 6, HU_NEWEST_OPSET = 26 };

typedef enum hu_op_kind {
    HU_KIND_SUM,     /* each output is a rounded sum of products */
    HU_KIND_MOVE,    /* each output is a copy of an element, which keeps every bit */
    HU_KIND_FUNCTION /* any other */
} hu_op_kind;

/* One output of one use of an operator. */
typedef struct hu_call {
    const struct hu_op *op;
    hu_value attributes[HU_MAX_ATTRIBUTES]; /* in the descriptor's order, defaults filled in */
    /* At least HU_MAX_INPUTS entries, NULL for an input that is left out. Each may be strided. */
    hu_tensor *const *inputs;
    int input_count;
    int output; /* the one that is asked about */
    int output_count;
    int opset; /* HU_NEWEST_OPSET outside a model */
    /* Float inputs may then be of mixed types, and a float result is rounded to this one. */
    bool has_out_dtype;
    hu_dtype out_dtype;
    hu_liberty reading; /* halfulp's own, unless the audit is trying one of `other_readings` */
} hu_call;

typedef struct hu_meaning hu_meaning;
struct hu_exact_value;
typedef struct hu_offers hu_offers;

/* A variance taken as E[x^2] - mean^2 multiplies a part of an element by a positive factor. */
typedef struct hu_one_pass {
    double part;  /* what is proportional to 1 / deviation, with its sign */
    double error; /* of the factor, to first order; from 1 on, the variance can cancel to nothing */
} hu_one_pass;

/* How far an honest result may be from the exact value, for each element. */
typedef struct hu_limits {
    const hu_format *arithmetic; /* whose unit roundoff and spacing the limits are in */
    const hu_format *sums;       /* the same for a sum's roundings, which may be in a wider one */
    const hu_tensor *reference;  /* row-major; float32, or float64 for float64 arithmetic */
    double *allowed;             /* to fill; the audit adds the smallest normal number */
    hu_one_pass
        *one_pass; /* to fill if `has_variance`, unless `count` is given; all zero at first */
    /* If given, `allowed` is for that many elements from `first` on, which is 0 or where the last
     * part ended. The routine may lower the count, and makes it 0 if it can do no such part. */
    int64_t *count;
    int64_t first;
} hu_limits;

/* How to compute an output that is neither a sum nor a view. Each `output` is row-major and has the
 * meaning's shape and type, and at least one element. The audit may change a function's float type
 * to a wider one, so go by the tensor's. */
typedef struct hu_routine {
    /* The correctly rounded result, by the context's engine. */
    hu_status (*evaluate)(hu_context *ctx, const hu_meaning *meaning, hu_tensor *output,
                          hu_tier_counts *counts);
    /* The result in working precision; NULL where that is the correctly rounded one. */
    hu_status (*imitate)(hu_context *ctx, const hu_meaning *meaning, const hu_working *working,
                         hu_tensor *output);
    /* NULL where a result must equal the reference. */
    hu_status (*limit)(hu_context *ctx, const hu_meaning *meaning, const hu_limits *limits);
    bool has_variance;
    /* The liberty that makes `got`, the bits of an element that would otherwise fail, right. May be
     * NULL, and is called from worker threads. A function's need not be asked about a float that is
     * further than the meaning's `leeway` from a finite reference, unless it is Inf or NaN and the
     * reference is 65504 or more in size. */
    hu_liberty (*admits)(const hu_meaning *meaning, int64_t index, uint64_t got);
    /* One float element before it is rounded; NULL where the operator only moves or selects. */
    hu_status (*define)(hu_context *ctx, const hu_meaning *meaning, int64_t index,
                        struct hu_exact_value *value);
    /* What an infinite variance leaves of each row whose squares overflow in working precision, and
     * NaN in the other rows. NULL where the operator has no such rows. */
    hu_status (*saturate)(hu_context *ctx, const hu_meaning *meaning, const hu_working *working,
                          hu_tensor *output);
} hu_routine;

/* It points into the inputs and the node. */
struct hu_meaning {
    hu_call call;
    hu_op_kind kind;
    hu_shape shape;
    hu_dtype dtype;
    hu_sum sum;                /* of a sum */
    const hu_routine *routine; /* of a function, or of a move that is no view */
    hu_tensor view;            /* of any other move: the output, as a view of other memory */
    hu_tensor *holder;         /* of that memory, if it is not the first input */
    bool never_rounds;         /* a function with float results that are exact, such as a maximum */
    int leeway;                /* of a function, in ULP: see `admits` */
    hu_window window;          /* of rank 0 where there is none */
    bool reduced[HU_MAX_RANK]; /* the axes of the first input that a selection searches */
    unsigned other_readings;   /* 1 << liberty, for each reading that would differ in this call */
};

typedef struct hu_op {
    const char *name;
    const char *onnx; /* the ONNX operator that it is, attribute for attribute; or NULL */
    int first_opset;  /* that has it; 0 for all */
    const char *summary;
    hu_op_kind kind; /* for float inputs */
    /* Each is "name|other name|..."; those from `required_inputs` on may be left out. */
    const char *inputs[HU_MAX_INPUTS];
    int required_inputs;
    bool repeats_input; /* the last one, any number of times */
    /* 1 << input, for each whose elements `infer` reads. It may read no others: `shape` has none.
     */
    unsigned decisive_inputs;
    bool reads_only_shapes; /* not even its routine reads an input's elements */
    /* The names of the outputs after the first, which is y. */
    const char *more_outputs[HU_MAX_OUTPUTS - 1];
    bool repeats_output;
    const hu_attribute *attributes;
    int attribute_count;
    /* Fails with HU_UNSUPPORTED for a valid use that halfulp lacks, saying which ("mode linear"),
     * before there are inputs: the call has none, only their count. May be NULL. */
    hu_status (*check)(hu_context *ctx, const hu_call *call);
    /* Validates, and fills in a meaning that has the call, the descriptor's kind and the first
     * input's type, and is otherwise zero. An error need not name the operator. */
    hu_status (*infer)(hu_context *ctx, const hu_call *call, hu_meaning *meaning);
    /* Offers the ways in which others read the operator, for an audit to try. May be NULL. */
    void (*rivals)(hu_offers *offers);
    const void *detail; /* for operators that share an `infer` */
} hu_op;

/* NULL past the last. */
const hu_op *hu_op_at(size_t index);

/* By its own name or ONNX's, in any case. */
const hu_op *hu_op_named(const char *name);

/* By ONNX's name, exactly. */
const hu_op *hu_op_for_onnx(const char *type);

/* Like hu_op_named, with an error that suggests a name. */
hu_status hu_find_op(hu_context *ctx, const char *name, const hu_op **op);

/* How many the descriptor names. */
int hu_op_input_count(const hu_op *op);
int hu_op_output_count(const hu_op *op);

/* An input's first name, or an output's, for use inside a printf call. Repeats are numbered. */
hu_list_text hu_op_input_name(const hu_op *op, int input);
hu_list_text hu_op_output_name(const hu_op *op, int output);

/* Positions by name, or -1. */
int hu_op_input_named(const hu_op *op, const char *name);
int hu_op_attribute_named(const hu_op *op, const char *name);

#endif
