/* A model of one node with its tensors, on its way to a case folder. */
#ifndef HU_IO_ONNX_CASE_H
#define HU_IO_ONNX_CASE_H

#include "io/onnx/encoder.h"
#include "io/onnx/onnx.h"

typedef struct hu_case_value {
    char *name;        /* NULL where it is left out */
    hu_tensor *tensor; /* an input, or what is expected of an output; or NULL */
    hu_tensor *got;
    bool is_initializer;
} hu_case_value;

typedef struct hu_case_values {
    hu_case_value *items;
    int count;
} hu_case_values;

/* It owns its names and holds a reference to each tensor. */
typedef struct hu_case_model {
    hu_context *ctx;
    const char *name; /* of the node */
    const char *type;
    int opset;
    hu_case_values inputs; /* at least HU_MAX_INPUTS */
    hu_case_values outputs;
    hu_encoder attributes; /* as fields of the NodeProto */
    bool hides_lengths;    /* of the outputs, which are then declared with their ranks only */
} hu_case_model;

void hu_case_model_free(hu_case_model *model);

/* A whole ModelProto. */
void hu_put_case_model(hu_encoder *out, const hu_case_model *model);

/* An attribute's name, and one of its words, as ONNX writes them. */
hu_list_text hu_onnx_name(const hu_attribute *attribute);
hu_list_text hu_onnx_word(const hu_attribute *attribute, int word);
void hu_put_attribute(hu_encoder *out, const hu_attribute *described, const hu_value *value);

/* Makes an input of a copy of `tensor`, which need own nothing. */
hu_status hu_case_set_input(hu_case_model *model, int input, const char *name,
                            const hu_tensor *tensor, bool is_initializer);
hu_status hu_case_set_numbers(hu_case_model *model, int input, const char *name, int count,
                              const int64_t *numbers);

/* Each completes a model that has the tensors of an operator from the command line: one that is an
 * ONNX operator, and one that is not. */
hu_status hu_case_from_descriptor(hu_case_model *model, const hu_meaning *meaning);
hu_status hu_case_by_translation(hu_case_model *model, const hu_meaning *meaning);

/* Errors start with a path. */
hu_status hu_write_case_folder(const hu_case_model *model, const char *folder);

/* The attributes that ONNX's convolutions and pools share. */
void hu_put_window(hu_encoder *out, const hu_meaning *meaning);

#endif
