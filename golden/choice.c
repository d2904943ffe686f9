#include "golden/choice.h"

#include <fnmatch.h>

#include "golden/sha256.h"
#include "ops/op.h"

bool hu_case_matches(const json_t *entry, const char *pattern)
{
    const char *name = hu_json_text(entry, "name");
    const char *operator_name = hu_json_text(entry, "operator");
    const hu_op *op = hu_op_for_onnx(operator_name);
    const char *const names[] = {name,
                                 name + (strncmp(name, "test_", 5) == 0 ? 5 : 0),
                                 operator_name,
                                 op ? op->name : operator_name,
                                 hu_json_text(entry, "dtype"),
                                 hu_json_text(entry, "data")};
    for (size_t i = 0; i < HU_COUNT(names); i++)
        if (fnmatch(pattern, names[i], FNM_CASEFOLD) == 0)
            return true;
    return false;
}

bool hu_any_case_matches(const json_t *cases, const char *pattern)
{
    for (size_t i = 0; i < json_array_size(cases); i++)
        if (hu_case_matches(json_array_get(cases, i), pattern))
            return true;
    return false;
}

/* A case's shard follows from its name alone, so it is the same for every command. */
static bool is_chosen(const json_t *entry, const hu_case_choice *choice)
{
    bool matches = choice->pattern_count == 0;
    for (size_t i = 0; i < choice->pattern_count && !matches; i++)
        matches = hu_case_matches(entry, choice->patterns[i]);
    return matches && (choice->shards == 0 ||
                       hu_short_hash(hu_json_text(entry, "name")) % (uint64_t)choice->shards + 1 ==
                           (uint64_t)choice->shard);
}

hu_status hu_choose_cases(hu_context *ctx, const json_t *cases, const hu_case_choice *choice,
                          json_t **chosen)
{
    *chosen = NULL;
    for (size_t i = 0; i < choice->pattern_count; i++)
        if (!hu_any_case_matches(cases, choice->patterns[i]))
            return hu_fail(ctx, HU_INVALID,
                           "--only: '%s' matches no case's name, operator, type or kind of data",
                           choice->patterns[i]);
    json_t *list = json_array();
    bool failed = !list;
    for (size_t i = 0; i < json_array_size(cases) && !failed; i++)
        if (is_chosen(json_array_get(cases, i), choice))
            failed = json_array_append(list, json_array_get(cases, i)) != 0;
    if (failed)
        json_decref(list);
    else
        *chosen = list;
    return hu_json_check(ctx, !failed);
}
