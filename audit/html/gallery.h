/* The few results whose elements a page or a heatmap shows. */
#ifndef HU_AUDIT_HTML_GALLERY_H
#define HU_AUDIT_HTML_GALLERY_H

#include "audit/audit.h"
#include "audit/html/portrait.h"

enum { HU_MOST_PORTRAITS = 8 };

/* Start with the context and the room. The order is that of the deciding result: those that count
 * first, then by worst verdict, by earliest node and by arrival. */
typedef struct hu_gallery {
    hu_context *ctx;
    int room; /* from 0 to HU_MOST_PORTRAITS */
    int count;
    struct {
        hu_portrait *portrait;
        int node;
    } items[HU_MOST_PORTRAITS];
} hu_gallery;

/* A result, and what it was judged on. */
typedef struct hu_offer {
    const hu_result *result;
    int node;
    hu_evaluated evaluated; /* only the reference, for several nodes that are judged together */
    hu_tensor *got;
    const hu_declaration *declaration;
    hu_tensor *from_inputs; /* a model's reference, to be drawn against instead; or NULL */
} hu_offer;

/* Draws a portrait only if the result earns a place. */
hu_status hu_gallery_offer(hu_gallery *gallery, const hu_offer *offer);
void hu_gallery_free(hu_gallery *gallery);

#endif
