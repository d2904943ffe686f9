/* A finished report, as text and as JSON, and the pieces that every kind of report is built from.
 */
#ifndef HU_AUDIT_REPORT_H
#define HU_AUDIT_REPORT_H

#include <jansson.h>

#include "audit/machine.h"
#include "audit/result.h"
#include "oracle/base/text.h"

struct hu_report {
    hu_verdict verdict;
    hu_text text;
    hu_text json;
    hu_text html; /* empty unless a page is added */
};

/* Takes over `text` and `fields`, even on failure. The JSON is `fields` after the schema version.
 * The constructors below and Jansson's give NULL when memory runs out, and json_pack passes a NULL
 * on, so it is enough to check here. */
hu_status hu_report_new(hu_context *ctx, hu_verdict verdict, hu_text *text, json_t *fields,
                        hu_report **report);

/* Returns `status`, and unless it is HU_OK frees the report and clears it. */
hu_status hu_report_unless_failed(hu_status status, hu_report **report);

void hu_render_machine(const hu_machine *machine, hu_text *text);
json_t *hu_json_machine(hu_context *ctx, const hu_machine *machine);

/* The first of the failing causes that explain most; without any, the order of a sum, or NULL. */
const hu_cause *hu_leading_cause(const hu_result *result);

/* Completes the sentence "<the result> ...", with the words of its leading cause. */
void hu_render_finding(const hu_result *result, hu_text *text);
void hu_render_summary(const hu_result *results, size_t count, hu_text *text);
void hu_render_result(const hu_result *result, bool names_tensor, bool was_summarised,
                      hu_text *text);
void hu_render_text(const hu_result *results, size_t count, hu_text *text);
json_t *hu_json_result(hu_context *ctx, const hu_result *result);
json_t *hu_render_json(hu_context *ctx, const hu_result *results, size_t count);

/* A user's string, made valid UTF-8. */
json_t *hu_json_string(hu_context *ctx, const char *string);

/* A measure, to six digits; Inf and NaN are strings. */
json_t *hu_json_measure(double value);
json_t *hu_json_integers(int count, const int64_t *values);
json_t *hu_json_shape(const hu_shape *shape);
json_t *hu_json_tensor(hu_context *ctx, const char *name, const hu_tensor *tensor);
json_t *hu_json_ulp(const hu_comparison *comparison);

/* Both take over their arguments, and return the first one extended, or NULL. */
json_t *hu_json_append(json_t *array, json_t *item);
json_t *hu_json_merge(json_t *object, json_t *more);

/* An element's value, with as few digits as tell it from its neighbours. */
hu_list_text hu_value_text(hu_dtype dtype, uint64_t bits);
json_t *hu_json_value(hu_dtype dtype, uint64_t bits);

/* To one decimal, and never 0.0 or 100.0 unless it is none or all. */
hu_list_text hu_percent_text(int64_t part, int64_t whole);

/* The coordinates of a row-major position. */
hu_list_text hu_index_text(const hu_shape *shape, int64_t index);
json_t *hu_json_index(const hu_shape *shape, int64_t index);

#endif
