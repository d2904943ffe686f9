#include "io/recipe.h"

#include <ctype.h>
#include <math.h>

#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/base/parse.h"

enum { MOST_ARGUMENTS = 2 };

typedef struct arguments {
    int count; /* may be more than are kept */
    const char *text[MOST_ARGUMENTS];
} arguments;

/* The two arguments as float64, or else 0 and 1. */
static hu_status parse_pair(hu_context *ctx, const arguments *given, double *pair)
{
    pair[0] = 0;
    pair[1] = 1;
    for (int i = 0; i < given->count; i++) {
        uint64_t bits;
        HU_TRY(hu_parse_real(ctx, given->text[i], &hu_float64, &bits));
        pair[i] = hu_double_from_bits(bits);
        if (!isfinite(pair[i]))
            return hu_fail(ctx, HU_INVALID, "'%s' is not finite", given->text[i]);
    }
    return HU_OK;
}

static hu_status prepare_normal(hu_context *ctx, const arguments *given, hu_recipe *recipe)
{
    double pair[MOST_ARGUMENTS];
    HU_TRY(parse_pair(ctx, given, pair));
    if (pair[1] < 0)
        return hu_fail(ctx, HU_INVALID, "the standard deviation is negative");
    recipe->normal.mean = pair[0];
    recipe->normal.deviation = pair[1];
    return HU_OK;
}

/* The format's next value above `x`, which is one of its finite values. */
static double next_above(const hu_format *format, double x)
{
    const uint64_t magnitude = hu_encode(format, fabs(x));
    return x < 0 ? -hu_decode(format, magnitude - 1) : hu_decode(format, magnitude + 1);
}

static hu_status empty_range(hu_context *ctx)
{
    return hu_fail(ctx, HU_INVALID,
                   "the range is empty: LOW must be below HIGH, which is left out");
}

static hu_status prepare_uniform(hu_context *ctx, const arguments *given, hu_recipe *recipe)
{
    double pair[MOST_ARGUMENTS];
    HU_TRY(parse_pair(ctx, given, pair));
    const double low = pair[0];
    const double high = pair[1];
    if (low >= high)
        return empty_range(ctx);
    const hu_format *format = hu_dtype_format(recipe->dtype);
    const double rounded_low = hu_round_to(format, HU_NEAREST_EVEN, low);
    const double rounded_high = hu_round_to(format, HU_NEAREST_EVEN, high);
    if (isinf(rounded_low) || isinf(rounded_high) || isinf(high - low))
        return hu_fail(ctx, HU_INVALID, "the range is too wide for %s", format->name);

    recipe->uniform.low = low;
    recipe->uniform.width = high - low;
    recipe->uniform.least = rounded_low < low ? next_above(format, rounded_low) : rounded_low;
    /* Then x < high holds whether the comparison is exact or made in the type. */
    recipe->uniform.greatest = -next_above(format, -rounded_high);
    if (recipe->uniform.least > recipe->uniform.greatest)
        return hu_fail(ctx, HU_INVALID, "the range is too narrow for %s", format->name);
    return HU_OK;
}

static hu_status prepare_int(hu_context *ctx, const arguments *given, hu_recipe *recipe)
{
    hu_int128 low = 0;
    hu_int128 high;
    if (given->count == 2)
        HU_TRY(hu_parse_whole(ctx, given->text[0], &low));
    HU_TRY(hu_parse_whole(ctx, given->text[given->count - 1], &high));
    if (low >= high)
        return empty_range(ctx);
    if (!hu_holds_wholes(recipe->dtype, low, high - 1))
        return hu_fail(ctx, HU_INVALID, "%s does not hold every whole number of the range",
                       hu_dtype_name(recipe->dtype));
    recipe->integers.low = low;
    recipe->integers.count = high - low;
    return HU_OK;
}

static hu_status prepare_const(hu_context *ctx, const arguments *given, hu_recipe *recipe)
{
    return hu_parse_element(ctx, given->text[0], recipe->dtype, &recipe->constant_bits);
}

static const struct kind {
    const char *name;
    const char *usage;
    bool takes[MOST_ARGUMENTS + 1]; /* by the number of arguments */
    bool floats_only;
    hu_status (*prepare)(hu_context *ctx, const arguments *given, hu_recipe *recipe);
} kinds[] = {
    [HU_RECIPE_NORMAL] = {"normal", "[(MEAN,STD)]", {true, false, true}, true, prepare_normal},
    [HU_RECIPE_UNIFORM] = {"uniform", "[(LOW,HIGH)]", {true, false, true}, true, prepare_uniform},
    [HU_RECIPE_INT] = {"int", "(LOW,HIGH)", {false, true, true}, false, prepare_int},
    [HU_RECIPE_CONST] = {"const", "(VALUE)", {false, true, false}, false, prepare_const},
    [HU_RECIPE_HARMONIC] = {"harmonic", "", {true, false, false}, true, NULL},
};

static const struct kind *find_kind(const char *text)
{
    const size_t length = strcspn(text, "(:");
    for (size_t i = 0; i < HU_COUNT(kinds); i++)
        if (strlen(kinds[i].name) == length && strncmp(text, kinds[i].name, length) == 0)
            return &kinds[i];
    return NULL;
}

size_t hu_recipe_kind_length(const char *text)
{
    const struct kind *kind = find_kind(text);
    return kind ? strlen(kind->name) : 0;
}

/* Ends `text` at the first `separator`, and returns what followed it, or NULL if there is none. */
static char *cut(char *text, char separator)
{
    char *found = strchr(text, separator);
    if (!found)
        return NULL;
    *found = '\0';
    return found + 1;
}

static char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

static arguments split_arguments(char *text)
{
    arguments given = {0};
    for (char *next = *trim(text) ? text : NULL; next; given.count++) {
        char *argument = next;
        next = cut(argument, ',');
        if (given.count < MOST_ARGUMENTS)
            given.text[given.count] = trim(argument);
    }
    return given;
}

/* `rest` follows the kind's name, and is cut to pieces. */
static hu_status parse_rest(hu_context *ctx, const struct kind *kind, char *rest, hu_recipe *recipe)
{
    arguments given = {0};
    if (*rest == '(') {
        char *list = rest + 1;
        rest = cut(list, ')');
        given = split_arguments(list);
    }
    if (!rest || *rest != ':' || given.count > MOST_ARGUMENTS || !kind->takes[given.count])
        return hu_fail(ctx, HU_INVALID, "write %s%s:SHAPE[:TYPE], with a SHAPE such as 64x768",
                       kind->name, kind->usage);

    const char *type = cut(rest + 1, ':');
    HU_TRY(hu_parse_shape(ctx, rest + 1, &recipe->shape));
    recipe->dtype = recipe->kind == HU_RECIPE_INT ? HU_INT64 : HU_FLOAT32;
    if (type)
        HU_TRY(hu_parse_dtype(ctx, type, &recipe->dtype));
    if (kind->floats_only && !hu_dtype_format(recipe->dtype))
        return hu_fail(ctx, HU_INVALID, "%s needs a float type; for %s, use int(LOW,HIGH)",
                       kind->name, hu_dtype_name(recipe->dtype));
    return kind->prepare ? kind->prepare(ctx, &given, recipe) : HU_OK;
}

hu_status hu_parse_recipe(hu_context *ctx, const char *text, hu_recipe *recipe)
{
    const struct kind *kind = find_kind(text);
    if (!kind)
        return hu_fail(ctx, HU_INVALID, "is not a kind of generated data");
    *recipe = (hu_recipe){.kind = (hu_recipe_kind)(kind - kinds)};
    char *copy;
    HU_TRY(hu_copy_string(ctx, text, strlen(text), &copy));
    const hu_status status = parse_rest(ctx, kind, copy + strlen(kind->name), recipe);
    hu_free(ctx, copy);
    return status;
}
