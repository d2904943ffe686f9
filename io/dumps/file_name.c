#include "io/dumps/file_name.h"

#include <strings.h>

#include "io/path.h"
#include "oracle/base/parse.h"

#define DIGITS "0123456789"

enum { SHORTEST_COUNTER = 4 };

bool hu_is_numbered(const char *name, const char *prefix, const char *suffix)
{
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return false;
    const char *number = name + strlen(prefix);
    const size_t digits = strspn(number, DIGITS);
    return digits > 0 && strcasecmp(number + digits, suffix) == 0;
}

hu_side hu_case_file_side(const char *name)
{
    return hu_is_numbered(name, "input_", ".pb")    ? HU_SIDE_INPUT
           : hu_is_numbered(name, "output_", ".pb") ? HU_SIDE_OUTPUT
                                                    : HU_SIDE_UNKNOWN;
}

/* `text` is "1.3.fp32.raw", or ".fp32.raw" for a scalar. */
static bool parse_shape_and_type(const char *text, hu_binding_name *binding)
{
    hu_shape *shape = &binding->shape;
    shape->rank = 0;
    if (*text == '.')
        text++;
    else if (strspn(text, DIGITS) == 0)
        return false;
    while (strspn(text, DIGITS) > 0)
        if (shape->rank == HU_MAX_RANK || !hu_scan_integer(&text, &shape->dims[shape->rank++]) ||
            *text++ != '.')
            return false;
    const size_t length = strcspn(text, ".");
    if (length == 0 || length >= sizeof binding->type || strcasecmp(text + length, ".raw") != 0)
        return false;
    memcpy(binding->type, text, length);
    binding->type[length] = '\0';
    return true;
}

bool hu_parse_binding_name(const char *name, hu_binding_name *binding)
{
    static const char *const marks[] = {[HU_SIDE_INPUT] = ".input.", [HU_SIDE_OUTPUT] = ".output."};
    for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.'))
        for (hu_side side = HU_SIDE_INPUT; side <= HU_SIDE_OUTPUT; side++)
            if (strncmp(dot, marks[side], strlen(marks[side])) == 0 &&
                parse_shape_and_type(dot + strlen(marks[side]), binding)) {
                binding->name_length = (size_t)(dot - name);
                binding->side = side;
                return true;
            }
    return false;
}

size_t hu_counter_length(const char *name)
{
    hu_binding_name binding;
    const size_t digits = strspn(name, DIGITS);
    const bool counted = digits >= SHORTEST_COUNTER && name[digits] == '_' &&
                         hu_has_ending(name, "npy|raw") && !hu_parse_binding_name(name, &binding);
    return counted ? digits + 1 : 0;
}

size_t hu_counted_name_end(const char *name)
{
    static const char *const endings[] = {"_to_float.npy", "_to_int8.npy"};
    const size_t length = strlen(name);
    for (size_t i = 0; i < HU_COUNT(endings); i++) {
        const size_t cut = strlen(endings[i]);
        if (length > hu_counter_length(name) + cut && strcmp(name + length - cut, endings[i]) == 0)
            return length - cut;
    }
    return (size_t)(hu_path_ending(name) - 1 - name);
}
