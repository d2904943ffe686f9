#include "api/study_options.h"

#include <stdio.h>

#include "audit/study/study.h"
#include "oracle/base/parse.h"

static hu_status add_format(hu_job *job, const char *name, size_t length)
{
    char copy[32];
    snprintf(copy, sizeof copy, "%.*s", (int)(length < sizeof copy ? length : sizeof copy), name);
    if (job->study.format_count == HU_MOST_PANELS)
        return hu_fail(job->ctx, HU_INVALID, "at most %d formats fit side by side", HU_MOST_PANELS);
    HU_TRY(hu_parse_study_format(job->ctx, copy, &job->study.formats[job->study.format_count]));
    job->study.format_count++;
    return HU_OK;
}

hu_status hu_set_study_formats(hu_job *job, const char *value)
{
    for (;; value++) {
        hu_skip_spaces(&value);
        const size_t length = strcspn(value, ",");
        HU_TRY(add_format(job, value, length));
        value += length;
        if (*value == '\0')
            return HU_OK;
    }
}

hu_status hu_set_study_trace(hu_job *job, const char *value)
{
    return hu_parse_bool(job->ctx, value, &job->study.wants_trace);
}

hu_status hu_set_study_steps(hu_job *job, const char *value)
{
    HU_TRY(hu_parse_integer(job->ctx, value, 1, HU_MOST_SHOWN_STEPS, &job->study.steps));
    job->study.wants_trace = true;
    return HU_OK;
}

hu_status hu_set_study_shuffles(hu_job *job, const char *value)
{
    return hu_parse_integer(job->ctx, value, 1, HU_MOST_SHUFFLES, &job->study.shuffles);
}

hu_status hu_set_study_lines(hu_job *job, const char *value)
{
    int64_t first = 0;
    int64_t last = 0;
    const char *rest = value;
    const bool is_valid = (!hu_scan_integer(&rest, &first) || first > 0) && *rest++ == ':' &&
                          (!hu_scan_integer(&rest, &last) || (last > 0 && last >= first)) &&
                          *rest == '\0';
    if (!is_valid)
        return hu_fail(job->ctx, HU_INVALID,
                       "'%s' is not FIRST:LAST, FIRST: or :LAST, counted from 1", value);
    job->study.column.first_line = first;
    job->study.column.last_line = last;
    return HU_OK;
}

/* By its name among `names`, or as itself. */
static hu_status parse_mark(hu_context *ctx, const char *value, const char *names,
                            const char *marks, char *mark)
{
    int index;
    if (value[0] && !value[1] && strchr(marks, value[0])) {
        *mark = value[0];
        return HU_OK;
    }
    HU_TRY(hu_parse_choice(ctx, strcmp(value, "\\t") == 0 ? "tab" : value, names, &index));
    *mark = marks[index];
    return HU_OK;
}

hu_status hu_set_study_delimiter(hu_job *job, const char *value)
{
    return parse_mark(job->ctx, value, "comma|semicolon|tab|space|bar|none", ",;\t |\n",
                      &job->study.column.delimiter);
}

hu_status hu_set_study_decimal(hu_job *job, const char *value)
{
    return parse_mark(job->ctx, value, "point|comma", ".,", &job->study.column.decimal);
}
