/* Orders of summation as JSON. docs/orders.md gives the format. */
#ifndef HU_IO_ORDER_FILE_H
#define HU_IO_ORDER_FILE_H

#include "oracle/base/text.h"
#include "oracle/orders/stored.h"

enum { HU_ORDER_VERSION = 1 };

/* Appends the whole file. `notes` is NULL, or the text of one more member, "revealed": {...},
 * which a reader passes over. */
hu_status hu_write_order(const hu_stored_order *stored, const char *notes, hu_text *json);

/* Both leave *stored NULL on failure. An error does not name the file. */
hu_status hu_parse_order_text(hu_context *ctx, const char *text, size_t length,
                              hu_stored_order **stored);
hu_status hu_read_order(hu_context *ctx, const char *path, hu_stored_order **stored);

#endif
