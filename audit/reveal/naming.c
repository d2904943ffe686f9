#include "audit/reveal/naming.h"

#include "oracle/base/memory.h"
#include "oracle/orders/build.h"
#include "oracle/orders/catalogue.h"

typedef struct namer {
    const hu_box *box;
    hu_finding *finding;
    uint64_t hashes[HU_MOST_REVEALED_TREES];
    hu_catalogue catalogue;
    hu_order_builder builder;
} namer;

static hu_status try_name(namer *state, const hu_named_order *name)
{
    hu_finding *finding = state->finding;
    const hu_order *found = &finding->order->order;
    const hu_order *named = &state->builder.order;
    HU_TRY(hu_build_order(&state->builder, name));
    if (named->final_step != found->final_step)
        return HU_OK;
    uint64_t hashes[HU_MOST_NAMED_TREES];
    int64_t shared = 0;
    for (int64_t i = 0; i < named->tree_count; i++)
        HU_TRY(hu_tree_fingerprint(&named->trees[i], named->fused, &hashes[i]));
    for (int64_t t = 0; t < found->tree_count; t++) {
        bool has_it = false;
        for (int64_t i = 0; i < named->tree_count; i++)
            has_it |= hashes[i] == state->hashes[t];
        shared += has_it;
        if (has_it && !finding->uses[t].has_name) {
            finding->uses[t].has_name = true;
            finding->uses[t].name = *name;
        }
    }
    finding->name = *name;
    finding->has_name = shared == found->tree_count;
    const int64_t outputs = named->tree_count + found->tree_count > 2 ? state->box->outputs : 0;
    for (int64_t i = 0; i < outputs && finding->has_name; i++)
        finding->has_name = hashes[hu_tree_of(named, i)] == state->hashes[hu_tree_of(found, i)];
    return hu_check_cancelled(state->box->ctx);
}

static hu_status try_names(namer *state)
{
    const hu_box *box = state->box;
    const hu_order *found = &state->finding->order->order;
    for (int64_t t = 0; t < found->tree_count; t++)
        HU_TRY(hu_tree_fingerprint(&found->trees[t], found->fused, &state->hashes[t]));
    /* A name alone means float32 for 16-bit inputs, and otherwise their own format. */
    const hu_format *usual = box->dtype == HU_FLOAT64 ? &hu_float64 : &hu_float32;
    hu_named_order base = {0};
    if (found->accumulator != usual)
        base = hu_order_with(base,
                             found->accumulator == &hu_float64   ? HU_ORDER_FLOAT64
                             : found->accumulator == &hu_float16 ? HU_ORDER_FLOAT16
                                                                 : HU_ORDER_BFLOAT16,
                             0);
    state->builder = (hu_order_builder){box->ctx, &box->sum, found->accumulator};
    HU_TRY(hu_list_orders(box->ctx, &box->sum, base, found->accumulator, &state->catalogue));
    for (size_t i = 0; i < state->catalogue.count && !state->finding->has_name; i++)
        if (found->fused || !state->catalogue.items[i].words[HU_PART_PRODUCT])
            HU_TRY(try_name(state, &state->catalogue.items[i]));
    return HU_OK;
}

hu_status hu_name_finding(const hu_box *box, hu_finding *finding)
{
    namer state = {box, finding, .builder = {box->ctx}};
    const hu_status status = try_names(&state);
    hu_order_builder_free(&state.builder);
    hu_free(box->ctx, state.catalogue.items);
    return status;
}
