/* Memory, as Python is told of it. */
#ifndef HU_PYTHON_ARRAYS_H
#define HU_PYTHON_ARRAYS_H

#include "python/native/native.h"

/* (type, shape, strides in bytes or None, address), from strides in elements or NULL. */
PyObject *describe_memory(hu_dtype dtype, int rank, const int64_t *shape, const int64_t *strides,
                          const void *data);

/* A new tensor on the memory of an `__array_struct__`; NULL after an exception. */
hu_tensor *wrap_array(const handle *used, PyObject *interface, int dtype);

#endif
