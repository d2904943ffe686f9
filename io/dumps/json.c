#include "io/dumps/json.h"

#include "io/dumps/json_extent.h"

hu_status hu_json_load(hu_context *ctx, const char *text, size_t length, json_t **root)
{
    *root = NULL;
    HU_TRY(hu_check_json_extent(ctx, text, length));
    json_error_t error;
    *root = json_loadb(text, length, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &error);
    if (*root)
        return HU_OK;
    if (json_error_code(&error) == json_error_out_of_memory)
        return hu_fail(ctx, HU_NO_MEMORY, "out of memory");
    if (json_error_code(&error) == json_error_premature_end_of_input)
        return hu_fail(ctx, HU_INVALID, "is truncated: the JSON stops short on line %d",
                       error.line);
    return hu_fail(ctx, HU_INVALID, "is not valid JSON: line %d: %s", error.line, error.text);
}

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
    json_t *string = json_string(name);
    if (!hu_json_dump(text, string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII) && text->status == HU_OK)
        text->status = hu_fail(text->ctx, HU_INVALID,
                               "the name '%s' is not UTF-8, as JSON needs: use .npz", name);
    json_decref(string);
}
