/* The entries of a folder that may hold tensors. */
#ifndef HU_IO_DUMPS_LISTING_H
#define HU_IO_DUMPS_LISTING_H

#include "oracle/base/context.h"

/* Start with all zeros. */
typedef struct hu_listing {
    char **names;
    size_t count;
    size_t capacity;
} hu_listing;

/* In the order of the names, with numbers by value. Hidden files, notes, scripts and models are
 * left out. Free the listing even on failure. Errors start with the path. */
hu_status hu_list_folder(hu_context *ctx, const char *path, hu_listing *listing);
void hu_listing_free(hu_context *ctx, hu_listing *listing);

#endif
