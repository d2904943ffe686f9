#include "api/names.h"

#include <ctype.h>
#include <limits.h>

#include "oracle/base/memory.h"
#include "oracle/base/parse.h"

static int value_before(const hu_graph *graph, const char *map, const char *equals)
{
    return hu_names_find(&graph->names, map, (size_t)(equals - map));
}

hu_status hu_check_maps(const hu_job *job, const hu_graph *graph)
{
    for (size_t i = 0; i < job->maps.count; i++) {
        const char *map = job->maps.items[i];
        const char *equals = strchr(map, '=');
        while (equals && hu_graph_find(graph, equals + 1) == HU_NONE &&
               value_before(graph, map, equals) == HU_NONE)
            equals = strchr(equals + 1, '=');
        if (!equals)
            return hu_fail(job->ctx, HU_INVALID,
                           "--map: neither side of '%s' is a tensor's name; `halfulp shape` lists "
                           "them",
                           map);
    }
    return HU_OK;
}

/* A pair is FILE'S=MODEL'S, or the other way round where only that makes sense. */
static int mapped_value(const hu_graph *graph, const char *map, const char *name)
{
    const size_t length = strlen(name);
    const size_t whole = strlen(map);
    if (length >= whole)
        return HU_NONE;
    if (strncmp(map, name, length) == 0 && map[length] == '=')
        return hu_graph_find(graph, map + length + 1);
    const char *equals = map + whole - length - 1;
    if (*equals == '=' && strcmp(equals + 1, name) == 0 && hu_graph_find(graph, name) == HU_NONE)
        return value_before(graph, map, equals);
    return HU_NONE;
}

int hu_value_named(const hu_job *job, const hu_graph *graph, const char *name)
{
    for (size_t i = 0; i < job->maps.count; i++) {
        const int value = mapped_value(graph, job->maps.items[i], name);
        if (value != HU_NONE)
            return value;
    }
    return hu_graph_find(graph, name);
}

static bool is_punctuation(char letter)
{
    return letter && !isalnum((unsigned char)letter);
}

/* A file's name may have '_' for any punctuation, "..." for a long middle, and no leading '/'. */
static bool nearly_same(const char *ours, const char *theirs)
{
    if (*ours == '/' && !is_punctuation(*theirs))
        ours++;
    for (; *ours; ours++, theirs++) {
        if (strncmp(theirs, "...", 3) == 0 && strlen(ours) > strlen(theirs)) {
            theirs += 3;
            ours += strlen(ours) - strlen(theirs);
        }
        if (!*ours || (*ours != *theirs && !(is_punctuation(*ours) && *theirs == '_')))
            break;
    }
    return !*ours && !*theirs;
}

static size_t chain_of(const hu_graph *graph, const char *name)
{
    uint64_t state = 0;
    for (; *name; name++)
        if (!is_punctuation(*name))
            state = (state ^ (unsigned char)*name) * UINT64_C(0x100000001b3);
    return (size_t)(state % ((uint64_t)graph->value_count + 1));
}

hu_status hu_near_names_new(const hu_graph *graph, hu_near_names *near)
{
    const size_t chains = (size_t)graph->value_count + 1;
    near->graph = graph;
    HU_TRY(hu_alloc(graph->ctx, 2 * chains, sizeof *near->links, &near->links));
    for (size_t chain = 0; chain < chains; chain++)
        near->links[chain] = HU_NONE;
    for (int value = 0; value < graph->value_count; value++) {
        int *first = &near->links[chain_of(graph, graph->values[value].name)];
        near->links[chains + (size_t)value] = *first;
        *first = value;
    }
    return HU_OK;
}

/* A name that has lost its middle may be in any chain. */
static bool is_cut_name(const char *name)
{
    return strstr(name, "...");
}

hu_status hu_check_cut_names(const hu_graph *graph, const hu_tensor_list *tensors)
{
    enum { MOST_COMPARISONS = 1 << 28 };
    size_t count = 0;
    for (size_t i = 0; i < tensors->count; i++) {
        const char *name = tensors->items[i].name;
        count += is_cut_name(name) && hu_graph_find(graph, name) == HU_NONE;
    }
    if (count * (size_t)graph->value_count <= MOST_COMPARISONS)
        return HU_OK;
    return hu_fail(graph->ctx, HU_LIMIT,
                   "%zu names with '...' for their middle, among %d tensors, are over the limit of "
                   "%d comparisons: give the tensors their full names",
                   count, graph->value_count, MOST_COMPARISONS);
}

int hu_value_nearly_named(const hu_near_names *near, const char *name)
{
    const hu_graph *graph = near->graph;
    const int *next = near->links + graph->value_count + 1;
    const bool is_cut = is_cut_name(name);
    int found = HU_NONE;
    for (int value = is_cut ? graph->value_count - 1 : near->links[chain_of(graph, name)];
         value != HU_NONE; value = is_cut ? value - 1 : next[value]) {
        if (!nearly_same(graph->values[value].name, name))
            continue;
        if (found != HU_NONE)
            return HU_NONE;
        found = value;
    }
    return found;
}

int hu_position_in_name(const char *name, const char *stem)
{
    const size_t length = strcspn(name, "_");
    const bool has_stem = (length == 3 && strncmp(name, "arr", length) == 0) ||
                          (length == strlen(stem) && strncmp(name, stem, length) == 0);
    if (!has_stem || !name[length] || !isdigit((unsigned char)name[length + 1]))
        return HU_NONE;
    const char *digits = name + length + 1;
    int64_t position;
    return hu_scan_integer(&digits, &position) && !*digits && position < INT_MAX ? (int)position
                                                                                 : HU_NONE;
}
