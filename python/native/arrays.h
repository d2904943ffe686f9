/* Memory, as Python is told of it. */
#ifndef HU_PYTHON_ARRAYS_H
#define HU_PYTHON_ARRAYS_H

#include "python/native/native.h"

/* (type, shape, strides in bytes or None, address), from strides in elements or NULL. */
PyObject *describe_memory(hu_dtype dtype, int rank, const int64_t *shape, const int64_t *strides,
                          const void *data);

#endif
