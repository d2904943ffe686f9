/* Expands a suite's groups into combinations, and those into plans. */
#include <stdlib.h>

#include "golden/expand/braces.h"
#include "golden/expand/draft.h"
#include "golden/expand/suite.h"
#include "oracle/base/memory.h"
#include "oracle/base/room.h"
#include "oracle/base/text.h"

enum { DEEPEST = 16, MOST_KEYS = 64 };

/* The bytes that Jansson takes for a planned case, and for each key of its combination. */
enum { COST_OF_A_CASE = 4096, COST_OF_A_KEY = 128 };

typedef struct planning {
    hu_context *ctx;
    json_t *plans; /* by name */
    size_t combinations;
    hu_text place;
} planning;

static hu_status alternatives_of(hu_context *ctx, const hu_op *op, const char *name,
                                 const json_t *value, const json_t *variables, json_t **found)
{
    hu_key key = {0};
    if (op && !hu_is_case_key(name))
        HU_TRY(hu_find_key(ctx, op, name, &key));
    const hu_status status = hu_alternatives(ctx, value, key.is_list, variables, found);
    return status == HU_OK ? HU_OK : hu_fail_within(ctx, status, "\"%.100s\"", name);
}

static hu_status add_combination(planning *work, const json_t *choices, size_t number, json_t *all)
{
    json_t *combination = json_object();
    HU_TRY(hu_json_check(work->ctx, json_array_append_new(all, combination) == 0));
    const char *name;
    json_t *alternatives;
    json_object_foreach((json_t *)choices, name, alternatives)
    {
        json_t *taken = json_array_get(alternatives, number % json_array_size(alternatives));
        number /= json_array_size(alternatives);
        if (!json_is_null(taken))
            HU_TRY(hu_json_set(work->ctx, combination, name, json_incref(taken)));
    }
    return HU_OK;
}

static hu_status list_choices(planning *work, const hu_op *op, const json_t *values,
                              const json_t *variables, json_t *choices, size_t *count)
{
    const char *name;
    json_t *value;
    *count = 1;
    json_object_foreach((json_t *)values, name, value)
    {
        json_t *alternatives;
        HU_TRY(alternatives_of(work->ctx, op, name, value, variables, &alternatives));
        HU_TRY(hu_json_set(work->ctx, choices, name, alternatives));
        *count *= json_array_size(alternatives);
        if (*count + work->combinations > HU_MOST_COMBINATIONS)
            return hu_fail(work->ctx, HU_LIMIT,
                           "the suite has over %d combinations: narrow its ranges, or split it",
                           HU_MOST_COMBINATIONS);
    }
    return hu_check_room(work->ctx, *count, COST_OF_A_KEY * (json_object_size(values) + 2));
}

/* Appends to `all` each way to take one alternative of each value. */
static hu_status cross(planning *work, const hu_op *op, const json_t *values,
                       const json_t *variables, json_t *all)
{
    HU_TRY(hu_check_cancelled(work->ctx));
    json_t *choices = json_object();
    size_t count;
    hu_status status = list_choices(work, op, values, variables, choices, &count);
    for (size_t i = 0; status == HU_OK && i < count; i++)
        status = add_combination(work, choices, i, all);
    json_decref(choices);
    work->combinations += op ? count : 0;
    return status;
}

/* Those of "let" that the values use. */
static hu_status used_variables(hu_context *ctx, const json_t *let, const json_t *values,
                                json_t *used)
{
    hu_text all = {.ctx = ctx};
    hu_put_json(&all, values);
    hu_status status = all.status;
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)let, name, value)
    {
        char braced[40];
        if (snprintf(braced, sizeof braced, "{%s}", name) >= (int)sizeof braced)
            status = hu_fail(ctx, HU_INVALID, "\"let\": the name '%.100s' is too long", name);
        if (status == HU_OK && strstr(all.data, braced))
            status = hu_json_set(ctx, used, name, json_incref(value));
    }
    hu_text_free(&all);
    return status;
}

/* `scratch` owns what is made on the way. */
static hu_status list_combinations(planning *work, const json_t *group, json_t *scratch,
                                   json_t *all)
{
    hu_context *ctx = work->ctx;
    json_t *values = hu_json_copy(group);
    json_t *used = json_object();
    json_t *assignments = json_array();
    HU_TRY(hu_json_set(ctx, scratch, "", json_pack("[o,o,o]", values, used, assignments)));
    json_object_del(values, "let");
    json_object_del(values, "take");
    json_object_del(values, "skip_invalid");
    json_t *operators;
    HU_TRY(alternatives_of(ctx, NULL, "operator", json_object_get(group, "operator"), NULL,
                           &operators));
    HU_TRY(hu_json_set(ctx, scratch, "operators", operators));
    HU_TRY(used_variables(ctx, json_object_get(group, "let"), values, used));
    HU_TRY(cross(work, NULL, used, NULL, assignments));
    for (size_t i = 0; i < json_array_size(operators); i++) {
        json_t *name = json_array_get(operators, i);
        const hu_op *op;
        HU_TRY(hu_find_op(ctx, json_is_string(name) ? json_string_value(name) : "null", &op));
        HU_TRY(hu_json_set(ctx, values, "operator", json_incref(name)));
        for (size_t a = 0; a < json_array_size(assignments); a++)
            HU_TRY(cross(work, op, values, json_array_get(assignments, a), all));
    }
    return HU_OK;
}

static hu_status fail_at(hu_context *ctx, hu_status status, const json_t *combination)
{
    hu_text text = {.ctx = ctx};
    hu_put_json(&text, combination);
    if (status != HU_CANCELLED && text.status == HU_OK)
        hu_prefix_error(ctx, "%.600s", text.data);
    hu_text_free(&text);
    return status;
}

/* A case that is there already is made once. */
static hu_status add_plan(planning *work, const json_t *group, json_t *combination,
                          const hu_golden_case *golden)
{
    const json_t *known = json_object_get(work->plans, golden->name);
    if (known &&
        !(json_equal(json_object_get(known, "flags"), json_object_get(golden->entry, "flags")) &&
          json_equal(json_object_get(known, "inputs"), json_object_get(golden->entry, "inputs"))))
        return hu_fail(work->ctx, HU_LIMIT,
                       "two cases would be called %s: split the group in two, each with a \"name\"",
                       golden->name);
    if (known)
        return HU_OK;
    HU_TRY(hu_json_set(work->ctx, work->plans, golden->name, json_incref(golden->entry)));
    return hu_json_set(work->ctx, golden->entry, "plan",
                       json_pack("{s:O, s:s, s:b}", "combination", combination, "place",
                                 hu_text_string(&work->place), "may_skip",
                                 json_is_true(json_object_get(group, "skip_invalid"))));
}

static hu_status plan_case(planning *work, const json_t *group, json_t *combination, bool *fits)
{
    hu_case_draft draft = {work->ctx, combination, .shapes_only = true};
    hu_golden_case golden = {.graph = {.ctx = work->ctx}};
    hu_status status = hu_draft_case(&draft, &golden);
    *fits = status == HU_OK;
    if (*fits)
        status = add_plan(work, group, combination, &golden);
    hu_golden_case_free(&golden);
    if (status == HU_OK)
        return hu_check_cancelled(work->ctx);
    fail_at(work->ctx, status, combination);
    return draft.is_misfit && json_is_true(json_object_get(group, "skip_invalid")) ? HU_OK : status;
}

typedef struct lot {
    uint64_t hash;
    json_t *combination;
} lot;

static int compare_lots(const void *first, const void *second)
{
    const uint64_t a = ((const lot *)first)->hash;
    const uint64_t b = ((const lot *)second)->hash;
    return (a > b) - (a < b);
}

/* "take" picks the lowest hashes, so its choice depends on nothing outside the group. */
static hu_status plan_lots(planning *work, const json_t *group, const json_t *all, lot *lots)
{
    const size_t count = json_array_size(all);
    const size_t take = (size_t)json_integer_value(json_object_get(group, "take"));
    const size_t most = take && take < count ? take : count;
    HU_TRY(hu_check_room(work->ctx, json_object_size(work->plans) + most, COST_OF_A_CASE));
    for (size_t i = 0; i < count; i++) {
        lots[i] = (lot){0, json_array_get(all, i)};
        if (take)
            HU_TRY(hu_hash_json(work->ctx, lots[i].combination, &lots[i].hash));
    }
    if (take)
        qsort(lots, count, sizeof *lots, compare_lots);
    size_t taken = 0;
    for (size_t i = 0; i < count && (!take || taken < take); i++) {
        bool fits;
        HU_TRY(plan_case(work, group, lots[i].combination, &fits));
        taken += fits;
    }
    return taken ? HU_OK
                 : hu_fail_within(work->ctx, HU_INVALID, "no combination is valid, such as");
}

static hu_status plan_leaf(planning *work, const json_t *group)
{
    if (!json_object_get(group, "operator"))
        return hu_fail(work->ctx, HU_INVALID, "needs an \"operator\", or \"cases\" that have one");
    json_t *scratch = json_object();
    json_t *all = json_array();
    lot *lots = NULL;
    hu_status status = list_combinations(work, group, scratch, all);
    if (status == HU_OK)
        status = hu_alloc(work->ctx, json_array_size(all), sizeof *lots, &lots);
    if (status == HU_OK)
        status = plan_lots(work, group, all, lots);
    hu_free(work->ctx, lots);
    json_decref(all);
    json_decref(scratch);
    return status;
}

static hu_status check_group(hu_context *ctx, const json_t *group, int depth)
{
    const json_t *cases = json_object_get(group, "cases");
    const json_t *let = json_object_get(group, "let");
    const json_t *take = json_object_get(group, "take");
    const json_t *skips = json_object_get(group, "skip_invalid");
    const json_t *seed = json_object_get(group, "seed");
    if (depth > DEEPEST)
        return hu_fail(ctx, HU_LIMIT, "groups are nested more than %d deep", DEEPEST);
    if (json_object_size(group) > MOST_KEYS || json_object_size(let) > MOST_KEYS)
        return hu_fail(ctx, HU_LIMIT, "is over the limit of %d keys", MOST_KEYS);
    const char *problem =
        !json_is_object(group)                 ? "must be an object"
        : cases && json_array_size(cases) == 0 ? "\"cases\" must be an array of groups"
        : let && !json_is_object(let)          ? "\"let\" must be an object"
        : take && json_integer_value(take) < 1 ? "\"take\" must be a whole number from 1"
        : skips && !json_is_boolean(skips)     ? "\"skip_invalid\" must be true or false"
        : seed && depth > 0                    ? "\"seed\" belongs at the top of the suite"
        : seed && (!json_is_integer(seed) || json_integer_value(seed) < 0)
            ? "\"seed\" must be a whole number from 0"
            : NULL;
    return problem ? hu_fail(ctx, HU_INVALID, "%s", problem) : HU_OK;
}

/* The group's own keys, and those of `outer` that it lacks; NULL if memory runs out. */
static json_t *inherit(const json_t *outer, const json_t *group)
{
    json_t *merged = hu_json_copy(group);
    json_t *let = json_object();
    const json_t *const sources[] = {outer, group};
    bool failed = !merged || !let;
    /* json_object_update_missing does not say when it fails. */
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)outer, key, value) if (!json_object_get(merged, key)) failed |=
        json_object_set(merged, key, value) != 0;
    for (size_t i = 0; i < HU_COUNT(sources) && !failed; i++)
        if (json_object_get(sources[i], "let"))
            failed = json_object_update(let, json_object_get(sources[i], "let")) != 0;
    failed |= json_object_set_new(merged, "let", let) != 0;
    static const char *const own[] = {"cases", "comment", "suite", "seed"};
    for (size_t i = 0; i < (outer ? 2 : HU_COUNT(own)); i++)
        json_object_del(merged, own[i]);
    if (failed)
        json_decref(merged);
    return failed ? NULL : merged;
}

/* After a failure, `place` is left at the group that failed. */
// NOLINTNEXTLINE(misc-no-recursion): at most DEEPEST deep
static hu_status plan_group(planning *work, const json_t *outer, const json_t *group, int depth)
{
    HU_TRY(check_group(work->ctx, group, depth));
    json_t *merged = inherit(outer, group);
    HU_TRY(hu_json_check(work->ctx, merged != NULL));
    const json_t *cases = json_object_get(group, "cases");
    const size_t length = work->place.length;
    hu_status status = cases ? HU_OK : plan_leaf(work, merged);
    for (size_t i = 0; i < json_array_size(cases) && status == HU_OK; i++) {
        work->place.length = length;
        hu_text_printf(&work->place, "%scases[%zu]", length ? "." : "", i);
        status = work->place.status;
        if (status == HU_OK)
            status = plan_group(work, merged, json_array_get(cases, i), depth + 1);
    }
    json_decref(merged);
    return status;
}

hu_status hu_plan_suite(hu_context *ctx, const json_t *suite, json_t **plans)
{
    planning work = {ctx, json_object(), .place = {.ctx = ctx}};
    hu_status status = plan_group(&work, NULL, suite, 0);
    if (status != HU_OK && work.place.length > 0)
        hu_prefix_error(ctx, "%s", work.place.data);
    if (status == HU_OK)
        status = hu_sorted_values(ctx, work.plans, plans);
    json_decref(work.plans);
    hu_text_free(&work.place);
    return status;
}

hu_status hu_build_planned_case(const json_t *suite, const json_t *plan, hu_golden_case *golden,
                                bool *is_skipped)
{
    hu_context *ctx = golden->graph.ctx;
    const json_t *own = json_object_get(plan, "plan");
    hu_case_draft draft = {ctx, json_object_get(own, "combination"),
                           (uint64_t)json_integer_value(json_object_get(suite, "seed"))};
    const hu_status status = hu_draft_case(&draft, golden);
    *is_skipped = draft.is_misfit && json_is_true(json_object_get(own, "may_skip"));
    if (status == HU_OK || *is_skipped)
        return HU_OK;
    fail_at(ctx, status, draft.combination);
    return *hu_json_text(own, "place")
               ? hu_fail_within(ctx, status, "%s", hu_json_text(own, "place"))
               : status;
}
