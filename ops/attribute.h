/* An operator's attributes: one table drives parsing, defaults, flags and help. */
#ifndef HU_OPS_ATTRIBUTE_H
#define HU_OPS_ATTRIBUTE_H

#include "oracle/tensor.h"

/* Whose defaults apply. */
#define HU_DIALECT_NAMES "torch|onnx|tf"
typedef enum hu_dialect { HU_LIKE_TORCH, HU_LIKE_ONNX, HU_LIKE_TF, HU_DIALECTS } hu_dialect;

enum {
    HU_MAX_ATTRIBUTES = 11,
    /* A slice may drop every axis, add as many again, and have an ellipsis. */
    HU_MAX_NUMBERS = 2 * HU_MAX_RANK + 1,
    HU_NO_WORD = -1
};

typedef enum hu_attribute_kind {
    HU_SWITCH,
    HU_NUMBER,
    HU_NUMBERS, /* or one of `words`, if it has any */
    HU_WORD,    /* one of `words` */
    HU_STRING,  /* the operator parses it */
    HU_REAL,    /* a float32, as ONNX's are */
    HU_TYPE,    /* an element type: a hu_dtype in numbers[0] */
    HU_TENSOR,  /* a tensor, or numbers of any count as int64 or float32; it has no default */
    HU_IGNORED  /* ONNX has it, but it changes nothing; it is no flag */
} hu_attribute_kind;

/* An attribute of an ONNX node is the one of the same name, but for case and '_' against '-'. Those
 * of the kind HU_IGNORED come last. */
typedef struct hu_attribute {
    hu_option option;
    hu_attribute_kind kind;
    int64_t low; /* of each number */
    int64_t high;
    const char *words; /* "a|b|c" */
    /* As a user would type them. NULL for another dialect means PyTorch's. */
    const char *defaults[HU_DIALECTS];
} hu_attribute;

typedef struct hu_value {
    bool is_set; /* given, or filled in from a default */
    int word;    /* the position in `words`, or HU_NO_WORD */
    int count;
    int64_t numbers[HU_MAX_NUMBERS]; /* a switch is 0 or 1 */
    double real;
    char *string;
    hu_tensor *tensor; /* row-major; aligned, except that a `value` may lie in a mapped file */
} hu_value;

/* Replaces *value, which is left as it was on failure. An error names the flag. */
hu_status hu_value_parse(hu_context *ctx, const hu_attribute *attribute, const char *text,
                         hu_value *value);
void hu_value_free(hu_context *ctx, hu_value *value);

/* NULL if it has none. */
const char *hu_attribute_default(const hu_attribute *attribute, hu_dialect dialect);

#endif
