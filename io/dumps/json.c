#include "io/dumps/json.h"

#include <errno.h>

static int append(const char *piece, size_t size, void *text)
{
    hu_text_printf(text, "%.*s", (int)size, piece);
    return 0;
}

bool hu_json_dump(hu_text *text, const json_t *value, size_t flags)
{
    return value && json_dump_callback(value, append, text, flags) == 0;
}

void hu_json_quote(hu_text *text, const char *name)
{
    errno = 0;
    json_t *string = json_string(name);
    const bool is_text = string || errno == ENOMEM;
    if (!hu_json_dump(text, string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII) && text->status == HU_OK)
        text->status = is_text
                           ? hu_out_of_memory(text->ctx)
                           : hu_fail(text->ctx, HU_INVALID,
                                     "the name '%s' is not UTF-8, as JSON needs: use .npz", name);
    json_decref(string);
}
