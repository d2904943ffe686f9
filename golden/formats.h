/* A case as files, in four formats, and back. docs/golden-consumers.md describes them. */
#ifndef HU_GOLDEN_FORMATS_H
#define HU_GOLDEN_FORMATS_H

#include "golden/answer.h"
#include "golden/case.h"
#include "io/path.h"
#include "oracle/base/text.h"

#define HU_CASE_MODEL "model.onnx"
#define HU_CASE_DESCRIPTION "data.json"
#define HU_CASE_HEADER "case.h"

enum { HU_CASE_VERSION = 1 };

/* Appends every file of the case, with its limits. The paths start in its folder. */
hu_status hu_golden_files(const hu_golden_case *golden, hu_golden_format format,
                          hu_tensor_list *files);

/* Fills in the graph, the inputs and the outputs of an empty case. Free it even on failure. Errors
 * start with a path. */
hu_status hu_golden_read(const char *case_folder, hu_golden_case *golden);

/* ---- Parts of those ---- */

/* Reads a case's data.json. Give it up with json_decref, even on failure. */
hu_status hu_read_description(hu_context *ctx, const char *case_folder, json_t **description);

/* The SOURCE of a tensor that it lists. */
hu_status hu_listed_source(hu_context *ctx, const char *case_folder, const json_t *listed,
                           hu_text *source);

/* The graph's input that it lists next, or HU_NONE. Start with a `cursor` of 0. */
int hu_listed_input(const hu_graph *graph, const json_t *listed, int *cursor);

/* The answers that it lists, without their readings' names. Free them even on failure. */
hu_status hu_read_answers(hu_context *ctx, const char *case_folder, const json_t *description,
                          hu_answers *answers);

/* Its keys "operator", "opset" and "attributes", with ONNX's names and values. */
json_t *hu_describe_graph(const hu_graph *graph);

/* Its keys for ONNX's runner. */
json_t *hu_describe_tolerances(const hu_answers *answers);

/* `constants` are those that the description lists. */
void hu_render_header(const hu_golden_case *golden, const json_t *description,
                      const hu_tensor_list *constants, const hu_answers *answers, hu_text *header);

/* What every header starts with. */
extern const char *const hu_header_checker[];

#endif
