#include "audit/html/gallery.h"

#include "oracle/base/memory.h"

static bool precedes(const hu_result *result, int node, const hu_gallery *gallery, int place)
{
    const hu_result *other = &gallery->items[place].portrait->result;
    if (result->counted != other->counted)
        return result->counted;
    return result->verdict != other->verdict ? result->verdict > other->verdict
                                             : node < gallery->items[place].node;
}

/* An audit keeps no list of the elements that fail, so the verdict is reached once more. */
static hu_status list_failures(hu_context *ctx, const hu_evaluated *evaluated, hu_tensor *got,
                               const hu_declaration *declaration, uint8_t **failing)
{
    HU_TRY(hu_alloc_zeroed(ctx, (size_t)hu_shape_elements(&got->shape), 1, failing));
    return hu_judge(ctx, evaluated, got, declaration, &(hu_result){.failing = *failing});
}

static hu_status draw(hu_context *ctx, const hu_offer *offer, hu_portrait *portrait)
{
    const hu_result *result = offer->result;
    const hu_evaluated *evaluated = &offer->evaluated;
    hu_tensor *dense;
    HU_TRY(hu_tensor_dense(ctx, offer->got, &dense));
    hu_tensor *other = NULL;
    uint8_t *failing = NULL;
    hu_status status = HU_OK;
    portrait->shows_inherited = offer->from_inputs;
    if (offer->from_inputs)
        status = hu_tensor_dense(ctx, offer->from_inputs, &other);
    else if (result->reading != HU_NO_LIBERTY)
        status = hu_reference_of_reading(ctx, evaluated, result->reading, dense, &other);
    if (status == HU_OK && evaluated->meaning && result->verdict >= HU_IMPRECISE &&
        result->outside_bound > 0)
        status = list_failures(ctx, evaluated, dense, offer->declaration, &failing);
    const hu_sitting sitting = {other ? other : evaluated->reference, dense, failing,
                                evaluated->meaning ? &evaluated->meaning->window : NULL};
    if (status == HU_OK)
        status = hu_draw_portrait(ctx, &sitting, portrait);
    hu_free(ctx, failing);
    hu_tensor_free(other);
    hu_tensor_free(dense);
    return status;
}

hu_status hu_gallery_offer(hu_gallery *gallery, const hu_offer *offer)
{
    int place = gallery->count;
    while (place > 0 && precedes(offer->result, offer->node, gallery, place - 1))
        place--;
    if (place == gallery->room)
        return HU_OK;
    hu_portrait *portrait;
    HU_TRY(hu_alloc_zeroed(gallery->ctx, 1, sizeof *portrait, &portrait));
    portrait->result = *offer->result;
    if (gallery->count == gallery->room)
        hu_free(gallery->ctx, gallery->items[--gallery->count].portrait);
    for (int i = gallery->count++; i > place; i--)
        gallery->items[i] = gallery->items[i - 1];
    gallery->items[place].portrait = portrait;
    gallery->items[place].node = offer->node;
    return draw(gallery->ctx, offer, portrait);
}

void hu_gallery_free(hu_gallery *gallery)
{
    for (; gallery->count > 0; gallery->count--)
        hu_free(gallery->ctx, gallery->items[gallery->count - 1].portrait);
}
