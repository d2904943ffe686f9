/* A study's figures, each as SVG and as the CSV of its data, and the page that has them. They are
 * of the leading format, and need a study that wants figures. */
#ifndef HU_AUDIT_STUDY_FIGURES_H
#define HU_AUDIT_STUDY_FIGURES_H

#include "audit/study/study.h"

typedef struct hu_figure {
    const char *name;
    const char *caption;
    hu_status (*svg)(const hu_study *study, hu_text *svg);
    hu_status (*csv)(const hu_study *study, hu_text *csv);
} hu_figure;

extern const hu_figure hu_tree_figure, hu_histogram_figure, hu_growth_figure;

/* NULL past the last. */
const hu_figure *hu_figure_at(size_t index);

/* The tree in text; this needs only a trace. */
hu_status hu_render_traced_tree(const hu_study *study, hu_text *text);

hu_status hu_render_study_page(const hu_study *study, hu_text *page);

#endif
