/* The table of ways to compute one node on the GPU. Each provider offers its rows by name, and the
 * table runs, repeats, times and judges those that are wanted. */
#ifndef HU_CUDA_CHECK_TABLE_H
#define HU_CUDA_CHECK_TABLE_H

#include "audit/html/gallery.h"
#include "cuda_check/problem.h"

typedef struct hu_table hu_table;

#define HU_REPLAY_ROW "replay"

enum { HU_ROW_NAME_SIZE = 64, HU_MOST_ROWS = 128 };

typedef struct hu_row_name {
    char text[HU_ROW_NAME_SIZE];
    bool is_wanted;
    bool is_named; /* in full, not by a pattern */
} hu_row_name;

typedef struct hu_rows {
    hu_row_name names[HU_MOST_ROWS];
    size_t count;
} hu_rows;

/* Adds the problem's rows to those of other nodes. Needs no device. */
hu_status hu_list_rows(hu_context *ctx, const hu_gpu_problem *problem, hu_rows *rows);

typedef struct hu_gpu_results {
    hu_result *items;
    size_t count;
    size_t capacity;
} hu_gpu_results;

/* The pointer holds until the next is added. */
hu_status hu_add_gpu_result(hu_context *ctx, hu_gpu_results *results, hu_result **result);

typedef struct hu_table_order {
    hu_device *device;
    const hu_rows *rows; /* which are wanted; the results' labels point into it */
    int runs;
    const char *save_folder; /* or NULL */
    const hu_result *names;  /* blank but for the node, the tensor and the sample */
    hu_gpu_results *results; /* to add to */
    hu_gallery *gallery;     /* to offer them to, or NULL */
} hu_table_order;

hu_status hu_fill_table(const hu_table_order *order, hu_gpu_problem *problem);

typedef struct hu_row {
    char name[HU_ROW_NAME_SIZE]; /* lower case, digits and dashes; it becomes a file name */
    bool less_precise;           /* by design: it counts only when asked for by name */
    bool must_be_exact;
    bool must_replay;        /* the problem's order */
    const char *known_fault; /* added to the reason if it fails; or NULL */

    hu_launcher launcher; /* run several times, and timed */
    /* HU_UNSUPPORTED or HU_NO_MEMORY from the first launch makes a skipped row of its message,
     * and HU_DEVICE from any launch gives the row up. */
    bool may_refuse;
} hu_row;

/* A provider calls this once for each row that it could have for the operator, whatever the device
 * or the libraries, and only if the answer is true prepares the row and runs or skips it. The
 * answer is false while the rows are being listed, when the problem has no device yet. The
 * libraries' providers are not asked to compute an empty output. */
bool hu_table_wants(hu_table *table, const char *name);

hu_status hu_table_run(hu_table *table, const hu_row *row);

/* `reason` completes "skipped: ...". */
hu_status hu_table_skip(hu_table *table, const char *name, const char *reason, ...) HU_PRINTF(3, 4);

/* Records the context's error as a row that failed to run. It counts, so the table cannot pass, but
 * the other rows are not lost. */
hu_status hu_table_give_up(hu_table *table, const char *name);

/* The providers. Each returns at once for an operator that it has no rows for. */
typedef hu_status hu_provider(hu_table *table, const hu_gpu_problem *problem);
hu_provider hu_own_rows, hu_cudnn_rows, hu_cublas_rows;

#endif
