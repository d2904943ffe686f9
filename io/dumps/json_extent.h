/* Bounds what JSON will take in memory, before it is parsed. Jansson's allocator is the whole
 * process's, so it cannot be the context's. */
#ifndef HU_IO_DUMPS_JSON_EXTENT_H
#define HU_IO_DUMPS_JSON_EXTENT_H

#include "oracle/base/context.h"

/* Refuses text that is too deep, or has too many values. Its syntax is for the parser to judge. */
hu_status hu_check_json_extent(hu_context *ctx, const char *text, size_t length);

#endif
