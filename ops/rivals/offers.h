/* Rival readings of an operator. One is the node with other attributes, on other views of its
 * inputs, with its output in another order; so whatever can evaluate and judge a node can try it.
 *
 *     if (hu_draft(offers, HU_CAUSE_DILATION_IGNORED, HU_ALONE)) {
 *         hu_draft_number(offers, "dilations", 1);
 *         hu_offer(offers, NULL, "the dilation was ignored");
 *     }
 */
#ifndef HU_OPS_RIVALS_OFFERS_H
#define HU_OPS_RIVALS_OFFERS_H

#include "ops/causes.h"
#include "ops/node.h"

/* What a slip concerns. Two that differ in this may come together, in this order. */
typedef enum hu_topic {
    HU_ON_INPUT,
    HU_ON_WEIGHTS,
    HU_ON_PADDING,
    HU_ON_CEILING,
    HU_ON_LAST_WINDOW,
    HU_ON_ARITHMETIC,
    HU_ON_BIAS,
    HU_ON_OUTPUT,
    HU_ALONE,      /* too rare to look for beside another */
    HU_LAST_RESORT /* takes a copy of an input, or says less than any other that fits */
} hu_topic;

/* How the output's elements are stored. */
typedef enum hu_arrangement {
    HU_AS_COMPUTED,
    HU_PERMUTED,   /* axis i is the output's axis order[i] */
    HU_RELABELLED, /* the same elements, under the shape that they had before */
    HU_RESHAPED    /* in any shape of as many elements */
} hu_arrangement;

/* It owns nothing. */
typedef struct hu_variant {
    hu_node node;
    hu_tensor *inputs[HU_MAX_INPUTS];
    bool is_recomputed; /* false if only the arrangement differs from the audited node's */
    hu_arrangement arrangement;
    int order[HU_MAX_RANK];
    /* 1 << axis, where each index of a function's output needs only that index of the first input
     */
    unsigned independent;
} hu_variant;

enum { HU_CLAUSE_SIZE = 200 };

/* One step away from a reading. */
typedef struct hu_slip {
    hu_cause_id cause;
    hu_topic topic;
    bool is_liberty;             /* it is allowed by itself, and offered only to go with another */
    unsigned changed;            /* 1 << attribute */
    bool is_beyond_attributes;   /* no values of them mean it */
    char did[HU_CLAUSE_SIZE];    /* what the other side did */
    const char *who;             /* a sentence on those known to do so, without its stop; or NULL */
    char remedy[HU_CLAUSE_SIZE]; /* likewise, or empty: what to do where no attribute helps */
} hu_slip;

/* Tensors that drafts refer to. Start with all zeros. */
typedef struct hu_kept_tensors {
    hu_tensor **items;
    size_t count;
    size_t capacity;
} hu_kept_tensors;

void hu_kept_tensors_free(hu_context *ctx, hu_kept_tensors *kept);

/* A failure sticks, so that operators offer freely and `status` is checked once. */
struct hu_offers {
    hu_context *ctx;
    const hu_variant *base; /* the reading to depart from */
    const hu_meaning *meaning;
    unsigned topics; /* 1 << topic, for those that are wanted */
    hu_status (*take)(const hu_offers *offers);
    void *taker;
    hu_kept_tensors *kept;

    unsigned independent; /* the operator may set it, for the drafts that follow */
    hu_variant draft;
    hu_slip slip;
    bool is_void; /* the draft has a value that its attribute cannot hold */
    hu_status status;
};

/* Gives `take` the operator's rivals, and those that any operator has. */
hu_status hu_offer_rivals(hu_offers *offers);

/* Starts a draft as a copy of the base, and says whether it is wanted. */
bool hu_draft(hu_offers *offers, hu_cause_id cause, hu_topic topic);

/* The base's value of an attribute that the operator has. */
const hu_value *hu_offered_value(const hu_offers *offers, const char *attribute);

void hu_draft_numbers(hu_offers *offers, const char *attribute, int count, const int64_t *numbers);
void hu_draft_number(hu_offers *offers, const char *attribute, int64_t number);
void hu_draft_word(hu_offers *offers, const char *attribute, int word);
void hu_draft_real(hu_offers *offers, const char *attribute, float real);

/* Replaces an input by a view of the memory that the draft has there, or by nothing for NULL. */
void hu_draft_view(hu_offers *offers, int input, const hu_tensor *view);

/* Replaces it by a tensor that was just made with the status `made`, and takes that over. */
void hu_draft_tensor(hu_offers *offers, int input, hu_status made, hu_tensor *const *tensor);

void hu_draft_remedy(hu_offers *offers, const char *format, ...) HU_PRINTF(2, 3);

/* Hands the draft over. */
void hu_offer(hu_offers *offers, const char *who, const char *did, ...) HU_PRINTF(3, 4);

/* One of an attribute's words, for use inside a printf call. */
hu_list_text hu_word_text(const hu_attribute *attribute, int word);

/* What several operators offer. */

/* `tensor` with the axes order[0], order[1], ..., as a view that owns nothing. */
hu_tensor hu_permuted_view(const hu_tensor *tensor, const int *order);

/* Whether the order of the elements changes with that of the axes. */
bool hu_order_moves_elements(const hu_shape *shape, const int *order);

/* Those of a window's input, of a convolution's weights, and of any output. */
void hu_offer_input_layouts(hu_offers *offers);
void hu_offer_weight_layouts(hu_offers *offers);
void hu_offer_output_layouts(hu_offers *offers);

/* The output with its axes in `order`, which is `what` they then are, as in "channels last". */
void hu_offer_output_order(hu_offers *offers, const int *order, const char *what);

/* Gives a window the pads before each axis, then those after each. */
void hu_draft_pads(hu_offers *offers, const int64_t *pads);

void hu_offer_other_divisors(hu_offers *offers);
void hu_offer_missing_bias(hu_offers *offers, int input);

#endif
