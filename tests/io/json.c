/* Our JSON parser against Jansson's, which is right as long as memory lasts. */
#include <string.h>

#include "io/dumps/json.h"
#include "oracle/base/random.h"
#include "tests/support/testing.h"

static const char *const documents[] = {
    " {\"a\": [1, -0, 0.5, -1.25e-3, 1E+2, 1e-999], \"\": {}, \"b\": [[], [true, false, "
    "null]]}\r\n",
    "[9223372036854775807, -9223372036854775808, 1.7e308, 0.1000000000000000055]",
    "{\"\\u00e9\\u0041\": \"\\\"\\\\\\/\\b\\f\\n\\r\\t\\u0000\", \"\xc3\xa9\x42\": "
    "\"\\ud83d\\ude00\\u20AC\\udbff\\udfff\"}",
    "[\"\xf0\x9f\x98\x80 \xe2\x82\xac\x7f\", {\"x\": 1, \"y\": {\"x\": 2}, \"\\u0001\": 3}]",
};

/* Whether the text is valid. */
static bool compare(hu_context *ctx, const char *text, size_t length)
{
    /* Jansson skips a zero that follows a number or a word. */
    json_t *theirs = memchr(text, 0, length)
                         ? NULL
                         : json_loadb(text, length, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, NULL);
    json_t *ours;
    const hu_status status = hu_json_load(ctx, text, length, &ours);
    if (status != (theirs ? HU_OK : HU_INVALID) || (theirs && !json_equal(ours, theirs)))
        fail_msg("%.*s: %s", (int)length, text, status ? hu_context_error(ctx) : "read otherwise");
    json_decref(ours);
    json_decref(theirs);
    return status == HU_OK;
}

static void mutated_documents_are_read_or_refused_alike(void **state)
{
    (void)state;
    static const char alphabet[] = "\"\\[]{},:+-.eEu0189dDcxyt \n\x01\x80\xc3\xed\xff";
    hu_context *ctx = hu_context_new(NULL);
    int valid = 0;
    for (uint64_t seed = 0; seed < 40000; seed++) {
        hu_random random = {seed};
        char text[256];
        const char *document = documents[seed % HU_COUNT(documents)];
        size_t length = strlen(document);
        memcpy(text, document, length + 1);
        for (uint64_t edits = 1 + hu_random_next(&random) % 2; edits > 0; edits--) {
            const size_t at = hu_random_next(&random) % length;
            const uint64_t edit = hu_random_next(&random) % 3;
            if (edit == 0)
                memmove(text + at, text + at + 1, length-- - at);
            if (edit == 1)
                memmove(text + at + 1, text + at, length++ - at);
            if (edit != 0)
                text[at] = alphabet[hu_random_next(&random) % sizeof alphabet];
        }
        valid += compare(ctx, text, length);
    }
    assert_in_range(valid, 2000, 38000);
    hu_context_free(ctx);
}

static void whatever_is_cut_short_is_called_truncated(void **state)
{
    (void)state;
    hu_context *ctx = hu_context_new(NULL);
    for (size_t i = 0; i < HU_COUNT(documents); i++) {
        assert_true(compare(ctx, documents[i], strlen(documents[i])));
        for (size_t length = 0; length < strcspn(documents[i], "\r"); length++) {
            assert_false(compare(ctx, documents[i], length));
            assert_non_null(strstr(hu_context_error(ctx), "is truncated"));
        }
    }
    hu_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mutated_documents_are_read_or_refused_alike),
        cmocka_unit_test(whatever_is_cut_short_is_called_truncated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
