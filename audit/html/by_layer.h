/* The part of a model's page that follows the error through the layers. */
#ifndef HU_AUDIT_HTML_BY_LAYER_H
#define HU_AUDIT_HTML_BY_LAYER_H

#include "audit/model/render.h"

hu_status hu_html_by_layer(hu_text *page, const hu_model_report *about);

#endif
