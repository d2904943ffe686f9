/* Everything that one SOURCE holds: tensors by name, for one or more runners and samples. */
#ifndef HU_IO_DUMPS_DUMP_H
#define HU_IO_DUMPS_DUMP_H

#include "oracle/tensor.h"

/* The tensors of one runner on one sample. */
typedef struct hu_batch {
    char *runner; /* NULL where the source names none */
    int sample;   /* each runner's count from 0 */
    hu_tensor_list tensors;
} hu_batch;

/* Start with all zeros. Batches are in the source's order. */
typedef struct hu_dump {
    hu_batch *batches;
    size_t count;
    size_t capacity;
} hu_dump;

/* Adds a batch with no tensors, and copies the runner's name. The pointer holds until the next. */
hu_status hu_dump_add(hu_context *ctx, hu_dump *dump, const char *runner, int sample,
                      hu_batch **batch);

/* Moves the tensors of `later` to `dump`, as each runner's next samples. */
hu_status hu_dump_continue(hu_context *ctx, hu_dump *dump, hu_dump *later);
void hu_dump_free(hu_context *ctx, hu_dump *dump);

/* Like hu_tensor_list_add, but gives up the caller's reference, on failure too. */
hu_status hu_tensor_list_give(hu_context *ctx, hu_tensor_list *list, const char *name,
                              hu_tensor *tensor);

#endif
