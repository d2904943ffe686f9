/* halfulp: correctly rounded neural-network operators, and verdicts on results made elsewhere.
 *
 * A context carries settings and the last error. A job is an operator or a model, with its
 * options and inputs; it can be evaluated, or asked to audit other results. Findings come back as
 * reports.
 *
 * Later releases only add to this header, and an enum may gain values. Each _free takes NULL.
 *
 * The library never prints, exits or keeps mutable globals. A context and everything made from it
 * belong to one thread at a time, and the context must be freed last. Results do not depend on the
 * caller's rounding mode, flush-to-zero mode or locale. */
#ifndef HALFULP_H
#define HALFULP_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define HU_API __attribute__((visibility("default")))
#else
#define HU_API
#endif

typedef struct hu_context hu_context;
typedef struct hu_tensor hu_tensor;
typedef struct hu_job hu_job;
typedef struct hu_report hu_report;
typedef struct hu_suite hu_suite;

/* After any status but HU_OK, hu_context_error() says what happened. */
typedef enum hu_status {
    HU_OK = 0,
    HU_INVALID = 1,     /* bad usage or input */
    HU_IO = 2,          /* a file could not be read or written */
    HU_UNSUPPORTED = 3, /* valid, but cannot be done here */
    HU_LIMIT = 4,       /* over a limit of the context or the library */
    HU_NO_MEMORY = 5,
    HU_CANCELLED = 6,
    HU_DEVICE = 7 /* a call of the GPU's driver or libraries failed */
} hu_status;

typedef enum hu_dtype {
    HU_FLOAT32 = 0,
    HU_FLOAT64 = 1,
    HU_FLOAT16 = 2,
    HU_BFLOAT16 = 3,
    HU_INT8 = 4,
    HU_INT16 = 5,
    HU_INT32 = 6,
    HU_INT64 = 7,
    HU_UINT8 = 8,
    HU_UINT16 = 9,
    HU_UINT32 = 10,
    HU_UINT64 = 11,
    HU_BOOL = 12
} hu_dtype;

/* Best first. */
typedef enum hu_verdict {
    HU_EXACT = 0,     /* every element is the correctly rounded value */
    HU_ROUNDING = 1,  /* what arithmetic of the declared precision gives, in some order */
    HU_UNCHECKED = 2, /* not judged */
    HU_IMPRECISE = 3, /* fails, but less precision or range explains it */
    HU_WRONG = 4      /* fails otherwise */
} hu_verdict;

HU_API const char *hu_version(void);

/* ---- Contexts ---- */

/* `allocate` returns memory aligned as malloc's is, or NULL. Both functions may be called from
 * several threads at once. */
typedef struct hu_allocator {
    void *(*allocate)(void *user, size_t size);
    void (*release)(void *user, void *memory);
    void *user;
} hu_allocator;

/* Called on the caller's thread with the share of `stage` that is done, from 0 to 1.
 * A non-zero return cancels the call. */
typedef int (*hu_progress_fn)(void *user, const char *stage, double done);

/* A NULL allocator means malloc. Returns NULL when out of memory. */
HU_API hu_context *hu_context_new(const hu_allocator *allocator);
HU_API void hu_context_free(hu_context *context);

/* Settings, named and written as on the command line: "engine", "threads", "max-memory". */
HU_API hu_status hu_context_set(hu_context *context, const char *name, const char *value);
HU_API void hu_context_set_progress(hu_context *context, hu_progress_fn progress, void *user);

/* Makes the running call, or else the next one that does work, return HU_CANCELLED.
 * Safe from any thread and from a signal handler. */
HU_API void hu_context_cancel(hu_context *context);

/* One line about the last failure. Valid until the next call that uses the context. */
HU_API const char *hu_context_error(const hu_context *context);

/* ---- Tensors ---- */

/* A view of the caller's memory, which is never written and must outlive every use. Strides count
 * elements and may be negative or zero; NULL means row-major. */
HU_API hu_status hu_tensor_wrap(hu_context *context, hu_dtype dtype, int rank, const int64_t *shape,
                                const int64_t *strides, const void *data, hu_tensor **tensor);

/* Reads a SOURCE as the command line does, with the default seed and image options. */
HU_API hu_status hu_tensor_load(hu_context *context, const char *source, hu_tensor **tensor);
HU_API void hu_tensor_free(hu_tensor *tensor);

HU_API hu_dtype hu_tensor_dtype(const hu_tensor *tensor);
HU_API int hu_tensor_rank(const hu_tensor *tensor);
HU_API const int64_t *hu_tensor_shape(const hu_tensor *tensor);
HU_API const int64_t *hu_tensor_strides(const hu_tensor *tensor);
HU_API const void *hu_tensor_data(const hu_tensor *tensor);

/* ---- Jobs ---- */

/* `subject` is an operator's name, such as "conv2d", or the path of an ONNX model or case folder. A
 * model is mapped at once, and its files must not be changed while the job lives. NULL makes an
 * empty model, for hu_job_add_node. */
HU_API hu_status hu_job_new(hu_context *context, const char *subject, hu_job **job);
HU_API void hu_job_free(hu_job *job);

/* Appends a node that makes the tensor `output`. Each of `inputs` names an earlier node's output,
 * or else an input of the model; NULL leaves one out. What no node reads is an output of the model.
 * hu_job_set then gives this node its flags, "like" and "out-dtype". */
HU_API hu_status hu_job_add_node(hu_job *job, const char *op, const char *output,
                                 const char *const *inputs, size_t input_count);

/* Sets an option, named and written as on the command line without the dashes:
 * ("padding", "1,1"), ("ceil-mode", "true"), ("precision", "trt=tf32"). Context settings are
 * accepted too, and passed on to the context. */
HU_API hu_status hu_job_set(hu_job *job, const char *name, const char *value);

/* Adds an input: a tensor under `name` (NULL takes the next free position), or a `[NAME=]SOURCE`,
 * which is read when the job runs. The job keeps its own reference to a tensor. */
HU_API hu_status hu_job_add_input(hu_job *job, const char *name, hu_tensor *tensor);
HU_API hu_status hu_job_add_input_source(hu_job *job, const char *source);

/* Adds a result to be judged: a tensor under `label` (NULL means "got"), which is the first output
 * unless the label is a tensor's name; or a `[LABEL=]SOURCE`, which may be a dump of many. */
HU_API hu_status hu_job_add_got(hu_job *job, const char *label, hu_tensor *tensor);
HU_API hu_status hu_job_add_got_source(hu_job *job, const char *source);

/* The same for inputs of several samples, and for dumps, held in memory. `sample` counts from 0,
 * and goes up by at most one from call to call. An input of one sample serves for all. The tensors
 * under one label are one dump, in which each has its name in the model, or "" if it is alone. */
HU_API hu_status hu_job_add_input_sample(hu_job *job, const char *name, int sample,
                                         hu_tensor *tensor);
HU_API hu_status hu_job_add_got_member(hu_job *job, const char *label, const char *name, int sample,
                                       hu_tensor *tensor);

/* Lists the inputs and the outputs, as the operator or the model declares them. */
HU_API hu_status hu_job_describe(hu_job *job, hu_report **report);

/* Computes the correctly rounded outputs. Where `path` is not NULL, writes them there, in the
 * format that its ending names, whole or not at all. `report` may be NULL. */
HU_API hu_status hu_job_eval(hu_job *job, const char *path, hu_report **report);

/* An output of the last hu_job_eval on its first sample, row-major; a NULL name means the first.
 * The caller frees it. */
HU_API hu_status hu_job_output(hu_job *job, const char *name, hu_tensor **tensor);

/* Gives the reports of hu_job_audit, hu_job_gpu and hu_job_orders a page, as HU_HTML, without
 * writing a file. The option "html" implies this. */
HU_API void hu_job_want_page(hu_job *job);

/* Judges every result that was added. A failing verdict is still HU_OK: see hu_report_verdict. */
HU_API hu_status hu_job_audit(hu_job *job, hu_report **report);

/* Runs the job in float32 on the first visible GPU, in each way that it can be computed there, and
 * judges every result. HU_UNSUPPORTED where there is no GPU, or the library has no GPU kernels. */
HU_API hu_status hu_job_gpu(hu_job *job, hu_report **report);

/* What reordering does to one element of a sum. A job whose subject is "numbers" adds up its
 * inputs, which may also be numbers as text, or the paths of text and CSV files. */
HU_API hu_status hu_job_orders(hu_job *job, hu_report **report);

/* Output shapes and padding, with the arithmetic. */
HU_API hu_status hu_job_shape(hu_job *job, hu_report **report);

/* Writes the job's model to `path` with its layers as further outputs. `report` may be NULL. */
HU_API hu_status hu_job_mark(hu_job *job, const char *path, hu_report **report);

/* ---- Revealing an order ---- */

/* Computes an operator on row-major inputs, which last for this call only, and sets *output
 * to a new tensor, which the library frees. Its memory must stay as it is until the next call.
 * A non-zero return cancels the work. */
typedef int (*hu_kernel_fn)(void *user, const hu_tensor *const *inputs, size_t input_count,
                            hu_tensor **output);

/* Uncovers the order in which `kernel` adds, by calling it on this thread. The job is a sum
 * operator, of whose inputs only the shapes and the type count. The report's JSON is an order file,
 * unless it says that the kernel has no fixed order, which is still HU_OK. */
HU_API hu_status hu_job_reveal(hu_job *job, hu_kernel_fn kernel, void *user, hu_report **report);

/* Draws one tree, given the text of an order file: as HU_TEXT, and as SVG under HU_HTML. It is
 * folded to `rows` rows, or 32 for 0. */
HU_API hu_status hu_draw_order(hu_context *context, const char *order, int tree, int rows,
                               hu_report **report);

/* ---- Golden suites ---- */

/* To make cases, `subject` is "core", "full", or the path of a suite file or a model. For the rest
 * it is the folder that they were made in. Nothing is read yet. */
HU_API hu_status hu_suite_new(hu_context *context, const char *subject, hu_suite **suite);
HU_API void hu_suite_free(hu_suite *suite);

/* Like hu_job_set: ("format", "npy"), ("shard", "2/8"), ("input", "x=photo.png"). */
HU_API hu_status hu_suite_set(hu_suite *suite, const char *name, const char *value);

/* Writes the cases and their manifest into `folder`. */
HU_API hu_status hu_suite_make(hu_suite *suite, const char *folder, hu_report **report);

/* Joins the manifests of shards that were made apart, and then copied into one folder. */
HU_API hu_status hu_suite_merge(hu_suite *suite, hu_report **report);

/* Checks the hashes, and computes the outputs again: by MPFR, unless hu_suite_set chose an
 * "engine". The verdict is HU_EXACT or HU_WRONG. */
HU_API hu_status hu_suite_verify(hu_suite *suite, hu_report **report);

/* Judges the outputs in the folder `results`, which mirrors the suite's. */
HU_API hu_status hu_suite_check(hu_suite *suite, const char *results, hu_report **report);

/* ---- Reports ---- */

typedef enum hu_report_format { HU_TEXT = 0, HU_JSON = 1, HU_HTML = 2 } hu_report_format;

/* ULP distances between two SOURCEs. The verdict is HU_EXACT if they are equal, else HU_WRONG. */
HU_API hu_status hu_diff(hu_context *context, const char *first, const char *second,
                         hu_report **report);

/* The same for `count` pairs of tensors, each under a name. One of a pair may be NULL. */
HU_API hu_status hu_diff_tensors(hu_context *context, const char *const *names,
                                 hu_tensor *const *first, hu_tensor *const *second, size_t count,
                                 hu_report **report);

/* Checks the library's own GPU kernels bit for bit. The verdict is HU_EXACT or HU_WRONG. */
HU_API hu_status hu_gpu_self_test(hu_context *context, hu_report **report);

/* Describes one operator, or lists them all if `name` is NULL. */
HU_API hu_status hu_describe_operator(hu_context *context, const char *name, hu_report **report);

/* A failure as a report, for fronts that print JSON. */
HU_API hu_status hu_describe_error(hu_context *context, hu_status status, const char *message,
                                   hu_report **report);

/* The overall verdict; HU_UNCHECKED for a report that judges nothing. */
HU_API hu_verdict hu_report_verdict(const hu_report *report);

/* UTF-8 that ends in a newline and lives as long as the report. HU_HTML is the empty string
 * unless the job wanted a page. */
HU_API const char *hu_report_text(const hu_report *report, hu_report_format format);
HU_API void hu_report_free(hu_report *report);

/* ---- Options, for fronts that parse flags and print help ---- */

typedef struct hu_option {
    const char *name;
    const char *value; /* what the value looks like, or NULL for a true/false switch */
    const char *help;
} hu_option;

/* The index-th option of a group, or NULL past the last. The groups are "context", "job" (any
 * job), "model" (a model's job), "eval", "audit", "gpu", "orders", "mark", "reveal", "golden make",
 * "golden verify", "golden check", and each operator's name. */
HU_API const hu_option *hu_option_at(const char *group, size_t index);

#ifdef __cplusplus
}
#endif

#endif
