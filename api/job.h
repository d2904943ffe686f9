/* A job: an operator or a model, with its inputs, options and results to judge. */
#ifndef HU_API_JOB_H
#define HU_API_JOB_H

#include "audit/audit.h"
#include "audit/study/options.h"
#include "io/source.h"
#include "ops/graph.h"

#define HU_LIST_SUBJECT "numbers"

/* An input or a result, as it was handed in. */
typedef struct hu_argument {
    char *name;        /* or NULL */
    char *source;      /* to be read when the job runs; or NULL, and then */
    hu_tensor *tensor; /* this is set, or */
    hu_dump members;   /* this is, with one batch for each sample */
} hu_argument;

typedef struct hu_arguments {
    hu_argument *items;
    size_t count;
    size_t capacity;
} hu_arguments;

/* Every use of a flag. */
typedef struct hu_strings {
    char **items;
    size_t count;
    size_t capacity;
} hu_strings;

hu_status hu_strings_add(hu_context *ctx, hu_strings *strings, const char *value);
void hu_strings_free(hu_context *ctx, hu_strings *strings);

/* On failure *string is left as it was. */
hu_status hu_replace_string(hu_context *ctx, const char *value, char **string);

/* One use of --precision or --accumulate. */
typedef struct hu_declared {
    char *label; /* NULL for every result */
    bool is_accumulator;
    const hu_format *format;
} hu_declared;

struct hu_job {
    hu_context *ctx;
    hu_node node; /* of an operator; for a model, it has no `op` and holds --like and --out-dtype */
    hu_graph model;    /* empty for an operator */
    char *case_folder; /* that the model came from, or NULL */
    hu_source_options source_options;
    bool has_layout; /* for a model's images, in `source_options` */
    bool is_built;   /* the model is made by hu_job_add_node */
    hu_arguments inputs;
    hu_arguments gots;
    hu_strings maps;
    int sample; /* the one to take, or HU_NONE for all */

    bool keeps_all;
    char *inputs_path;
    hu_declared *declared;
    size_t declared_count;
    size_t declared_capacity;
    bool allowed[HU_CAUSES];
    char *extract_folder;
    char *element; /* as --at gives it */
    char *html_path;
    char *heatmap_path;
    hu_strings only;
    hu_strings orders;
    hu_text variants; /* every use of --variant, joined by commas */
    char *save_folder;
    int runs;
    bool wants_page;
    char *other_rows; /* as that option gives them */
    bool is_list;     /* the subject is HU_LIST_SUBJECT */
    hu_study_options study;
    char *figures_folder;

    hu_dump outputs; /* of the last evaluation */
};

static inline bool hu_job_is_model(const hu_job *job)
{
    return !job->node.op;
}

/* Where an operator's flags go: in a model that is being built, its last node. */
static inline hu_node *hu_job_open_node(hu_job *job)
{
    const int count = job->is_built ? job->model.node_count : 0;
    return count > 0 ? &job->model.nodes[count - 1].node : &job->node;
}

/* Gives a new job an empty model. */
hu_status hu_job_start_graph(hu_job *job);

/* The job's options for reading the source at `position`. */
hu_status hu_job_source_options(const hu_job *job, uint64_t position, hu_source_options *options);

/* What an argument holds. Free the dump even on failure. */
hu_status hu_job_read(const hu_job *job, const hu_argument *argument,
                      const hu_source_options *options, hu_dump *dump);

/* Lists the first few names, as in "a, b, ...". */
void hu_render_names(const hu_tensor_list *tensors, hu_text *text);

/* For when an archive lacks the tensor that is wanted. */
void hu_set_no_member_error(hu_context *ctx, const char *source, const hu_tensor_list *members,
                            const char *wanted);

#endif
