/* Jansson, with halfulp's errors. */
#ifndef HU_IO_DUMPS_JSON_H
#define HU_IO_DUMPS_JSON_H

#include <jansson.h>

#include "oracle/base/text.h"

/* Skips a byte order mark, and refuses a key that is repeated. The caller gives up the result with
 * json_decref. */
hu_status hu_json_load(hu_context *ctx, const char *text, size_t length, json_t **root);

/* Appends a value, with Jansson's flags. False if Jansson fails, or the value is NULL. */
bool hu_json_dump(hu_text *text, const json_t *value, size_t flags);

/* Appends a tensor's name as a JSON string. Fails the text if the name is not UTF-8. */
void hu_json_quote(hu_text *text, const char *name);

#endif
