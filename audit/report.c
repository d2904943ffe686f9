#include "audit/report.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "io/dumps/json.h"
#include "oracle/base/memory.h"

enum { SCHEMA = 1 };

hu_status hu_report_new(hu_context *ctx, hu_verdict verdict, hu_text *text, json_t *fields,
                        hu_report **report)
{
    hu_report made = {verdict, *text, {.ctx = ctx}, {.ctx = ctx}};
    json_t *object = hu_json_merge(json_pack("{s:i}", "schema", SCHEMA), fields);
    /* Fifteen digits print a shorter decimal back as it was written. */
    const size_t flags = JSON_INDENT(2) | JSON_REAL_PRECISION(15);
    const bool dumped = hu_json_dump(&made.json, object, flags);
    json_decref(object);
    hu_text_printf(&made.json, "\n");

    hu_status status = made.text.status != HU_OK ? made.text.status : made.json.status;
    if (status == HU_OK && !dumped)
        status = hu_out_of_memory(ctx);
    if (status == HU_OK)
        status = hu_alloc(ctx, 1, sizeof **report, report);
    if (status == HU_OK) {
        **report = made;
    } else {
        hu_text_free(&made.text);
        hu_text_free(&made.json);
    }
    return status;
}

hu_verdict hu_report_verdict(const hu_report *report)
{
    return report->verdict;
}

const char *hu_report_text(const hu_report *report, hu_report_format format)
{
    return hu_text_string(format == HU_JSON   ? &report->json
                          : format == HU_HTML ? &report->html
                                              : &report->text);
}

void hu_report_free(hu_report *report)
{
    if (!report)
        return;
    hu_context *ctx = report->text.ctx;
    hu_text_free(&report->text);
    hu_text_free(&report->json);
    hu_text_free(&report->html);
    hu_free(ctx, report);
}

hu_status hu_report_unless_failed(hu_status status, hu_report **report)
{
    if (status != HU_OK) {
        hu_report_free(*report);
        *report = NULL;
    }
    return status;
}

json_t *hu_json_string(hu_context *ctx, const char *string)
{
    hu_text clean = {.ctx = ctx};
    hu_text_append_clean(&clean, string);
    json_t *json = clean.status == HU_OK ? json_string(hu_text_string(&clean)) : NULL;
    hu_text_free(&clean);
    if (!json)
        (void)hu_note_shortage(ctx, HU_NO_MEMORY);
    return json;
}

static const char *special_name(double value)
{
    return isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
}

json_t *hu_json_measure(double value)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%.6g", value);
    value = strtod(digits, NULL);
    return isfinite(value) ? json_real(value) : json_string(special_name(value));
}

json_t *hu_json_append(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

json_t *hu_json_merge(json_t *object, json_t *more)
{
    const bool merged = json_object_update(object, more) == 0;
    json_decref(more);
    if (merged)
        return object;
    json_decref(object);
    return NULL;
}

json_t *hu_json_integers(int count, const int64_t *values)
{
    json_t *array = json_array();
    for (int i = 0; i < count; i++)
        array = hu_json_append(array, json_integer(values[i]));
    return array;
}

json_t *hu_json_shape(const hu_shape *shape)
{
    return hu_json_integers(shape->rank, shape->dims);
}

json_t *hu_json_tensor(hu_context *ctx, const char *name, const hu_tensor *tensor)
{
    return json_pack("{s:o, s:s, s:o}", "name", hu_json_string(ctx, name), "dtype",
                     hu_dtype_name(tensor->dtype), "shape", hu_json_shape(&tensor->shape));
}

json_t *hu_json_ulp(const hu_comparison *comparison)
{
    return json_pack("{s:I, s:I, s:I}", "max", (json_int_t)comparison->max, "p50",
                     (json_int_t)comparison->p50, "p99", (json_int_t)comparison->p99);
}

static void print_real(const hu_format *format, uint64_t bits, char *text, size_t size)
{
    const double value = hu_decode(format, bits);
    if (isnan(value) && bits != hu_canonical_nan(format)) {
        snprintf(text, size, "NaN(0x%" PRIx64 ")", bits);
        return;
    }
    snprintf(text, size, "%s", special_name(value));
    /* Whole numbers read better in full than as 1e+02. */
    int digits = fabs(value) >= 1 && fabs(value) < 1e6 ? (int)log10(fabs(value)) + 1 : 1;
    for (; isfinite(value) && digits <= 17; digits++) {
        snprintf(text, size, "%.*g", digits, value);
        if (hu_encode(format, strtod(text, NULL)) == bits)
            return;
    }
}

hu_list_text hu_value_text(hu_dtype dtype, uint64_t bits)
{
    hu_list_text value;
    if (hu_dtype_format(dtype))
        print_real(hu_dtype_format(dtype), bits, value.text, sizeof value.text);
    else if (hu_dtype_is_signed_integer(dtype))
        snprintf(value.text, sizeof value.text, "%" PRId64, hu_signed_value(dtype, bits));
    else if (dtype == HU_BOOL && bits <= 1)
        snprintf(value.text, sizeof value.text, "%s", bits ? "true" : "false");
    else
        snprintf(value.text, sizeof value.text, "%" PRIu64, bits);
    return value;
}

json_t *hu_json_value(hu_dtype dtype, uint64_t bits)
{
    return json_string(hu_value_text(dtype, bits).text);
}

hu_list_text hu_percent_text(int64_t part, int64_t whole)
{
    const double percent = part == whole ? 100 : 100.0 * (double)part / (double)whole;
    hu_list_text share;
    snprintf(share.text, sizeof share.text, "%.1f",
             part == 0 || part == whole ? percent : fmin(fmax(percent, 0.1), 99.9));
    return share;
}

hu_list_text hu_index_text(const hu_shape *shape, int64_t index)
{
    int64_t coordinates[HU_MAX_RANK];
    hu_unravel(shape, index, coordinates);
    return hu_integers_text(shape->rank, coordinates);
}

json_t *hu_json_index(const hu_shape *shape, int64_t index)
{
    int64_t coordinates[HU_MAX_RANK];
    hu_unravel(shape, index, coordinates);
    return hu_json_integers(shape->rank, coordinates);
}
