/* Brings a tensor from a file to the type that a model has for it, where no value changes. */
#ifndef HU_IO_DUMPS_CONFORM_H
#define HU_IO_DUMPS_CONFORM_H

#include "ops/graph.h"

/* Raw bytes take the type and the shape, of which one length may be unknown. Whole numbers take an
 * integer type that holds them, since TensorRT has int32 for int64. Any other tensor stays as it
 * is. An error does not name the tensor. */
hu_status hu_conform(hu_context *ctx, const hu_named_tensor *found, const hu_type *type,
                     hu_tensor **tensor);

/* Whether a shape is one that the type allows. */
bool hu_type_allows(const hu_type *type, const hu_shape *shape);

/* As in "float32 [batch,3,224,224]". */
void hu_render_type(const hu_type *type, hu_text *text);

#endif
