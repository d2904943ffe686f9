#include "golden/entry.h"

#include <ctype.h>

#include "audit/report.h"
#include "golden/open_points.h"
#include "oracle/base/memory.h"

static json_t *tensors_as_json(hu_context *ctx, const hu_tensor_list *list)
{
    json_t *all = json_object();
    for (size_t i = 0; i < list->count; i++) {
        const hu_named_tensor *item = &list->items[i];
        json_t *name = hu_json_string(ctx, item->name);
        all = hu_json_merge(all, json_pack("{s:[s,o]}", json_string_value(name),
                                           hu_dtype_name(item->tensor->dtype),
                                           hu_json_shape(&item->tensor->shape)));
        json_decref(name);
    }
    return all;
}

hu_status hu_start_entry(hu_golden_case *golden, const char *operator_name, json_t *flags,
                         hu_dtype dtype)
{
    hu_context *ctx = golden->graph.ctx;
    golden->entry = json_pack("{s:s, s:s, s:i, s:o, s:s, s:s, s:o}", "name", "", "operator",
                              operator_name, "opset", golden->graph.opset, "flags", flags, "dtype",
                              hu_dtype_name(dtype), "data", hu_data_kind_name(golden->data).text,
                              "inputs", tensors_as_json(ctx, &golden->inputs));
    return hu_json_check(ctx, golden->entry != NULL);
}

hu_status hu_name_case(hu_golden_case *golden, const char *words)
{
    hu_text name = {.ctx = golden->graph.ctx};
    hu_text_printf(&name, "test_%s", words);
    golden->name = name.data;
    HU_TRY(name.status);
    for (unsigned char *letter = (unsigned char *)name.data; *letter; letter++)
        *letter = *letter < 128 && isalnum(*letter) ? (unsigned char)tolower(*letter) : '_';
    return hu_json_set(name.ctx, golden->entry, "name", json_string(golden->name));
}

hu_status hu_finish_case(hu_golden_case *golden)
{
    hu_context *ctx = golden->graph.ctx;
    bool is_open[HU_CAUSES] = {0};
    HU_TRY(hu_golden_case_visit(golden, hu_note_open_points, is_open, &golden->outputs));
    HU_TRY(hu_json_set(ctx, golden->entry, "outputs", tensors_as_json(ctx, &golden->outputs)));
    json_t *points = json_array();
    for (hu_cause_id cause = 0; cause < HU_CAUSES; cause++)
        if (is_open[cause])
            points = hu_json_append(points, json_string(hu_cause_name(cause)));
    if (!points || json_array_size(points) > 0)
        return hu_json_set(ctx, golden->entry, "open", points);
    json_decref(points);
    return HU_OK;
}
