#include "audit/html/portrait.h"

#include <math.h>

#include "oracle/base/integers.h"
#include "oracle/convert.h"

enum { FEWEST_CELLS = 56 }; /* of the shorter side of a map, if it has as many elements */

static bool has_plane(const hu_window *window, const hu_shape *shape)
{
    if (!window || window->rank < 2 || shape->rank != window->rank + 2)
        return false;
    const int64_t *last = shape->dims + hu_first_spatial_axis(window) + window->rank - 1;
    return last[0] > 1 && last[-1] > 1;
}

/* The last two spatial axes; failing that, the last two that are longer than 1. */
static void choose_axes(const hu_window *window, hu_portrait *portrait)
{
    const hu_shape *shape = &portrait->result.shape;
    int end = shape->rank;
    if (window && window->rank > 0 && shape->rank == window->rank + 2) {
        portrait->axis_names[0] = "batch";
        portrait->axis_names[hu_channel_axis(window)] = "channel";
        for (int i = 0; i < window->rank; i++)
            portrait->axis_names[hu_first_spatial_axis(window) + i] =
                hu_window_axis_name(window, i);
    }
    if (has_plane(window, shape))
        end = hu_first_spatial_axis(window) + window->rank;
    else if (shape->rank == 4 && shape->dims[3] <= 4 && hu_min(shape->dims[1], shape->dims[2]) > 8)
        end = 3; /* an image with its channels last */
    portrait->row_axis = portrait->column_axis = HU_NO_AXIS;
    for (int axis = 0; axis < end; axis++) {
        if (shape->dims[axis] > 1) {
            portrait->row_axis = portrait->column_axis;
            portrait->column_axis = axis;
        }
    }
}

static void divide_axes(hu_portrait *portrait)
{
    const hu_shape *shape = &portrait->result.shape;
    int *cells = portrait->cells;
    for (int axis = 0; axis < shape->rank; axis++)
        cells[axis] = (int)hu_min(shape->dims[axis], HU_MOST_CELLS);
    const int down = portrait->row_axis;
    const int across = portrait->column_axis;
    if (down != HU_NO_AXIS) {
        const int shorter = shape->dims[down] < shape->dims[across] ? down : across;
        const int64_t in_proportion =
            shape->dims[shorter] * HU_MOST_CELLS / hu_max(shape->dims[down], shape->dims[across]);
        cells[shorter] = (int)hu_min(cells[shorter], hu_max(in_proportion, FEWEST_CELLS));
    }
    portrait->rows = down == HU_NO_AXIS ? 1 : cells[down];
    portrait->columns = across == HU_NO_AXIS ? 1 : cells[across];
}

/* The power of two at or below the median size, leaving out 0, Inf and NaN; 1 if none is left. */
static hu_status find_typical_size(hu_context *ctx, const hu_tensor *reference, double *size)
{
    enum { EXPONENTS = 1 << 11 };
    int64_t counts[EXPONENTS] = {0};
    int64_t total = 0;
    const int64_t elements = hu_shape_elements(&reference->shape);
    for (int64_t first = 0; first < elements; first += HU_CHUNK) {
        HU_TRY(hu_check_cancelled(ctx));
        const int64_t count = hu_min(HU_CHUNK, elements - first);
        double values[HU_CHUNK];
        hu_tensor_read_reals(reference, first, count, values);
        for (int64_t i = 0; i < count; i++) {
            counts[hu_double_bits(values[i]) >> 52 & (EXPONENTS - 1)] += isnormal(values[i]) != 0;
            total += isnormal(values[i]) != 0;
        }
    }
    uint64_t exponent = 0;
    for (int64_t below = 0; 2 * below < total;)
        below += counts[++exponent];
    *size = total > 0 ? hu_double_from_bits(exponent << 52) : 1;
    return HU_OK;
}

static bool is_worse(const hu_listed_element *a, const hu_listed_element *b)
{
    return a->shade != b->shade ? a->shade > b->shade : a->error > b->error;
}

static void list_element(hu_portrait *portrait, const hu_sitting *sitting,
                         hu_listed_element element)
{
    int place = portrait->listed_count;
    if (place == HU_WORST_LISTED && !is_worse(&element, &portrait->listed[--place]))
        return;
    portrait->listed_count = place + 1;
    for (; place > 0 && is_worse(&element, &portrait->listed[place - 1]); place--)
        portrait->listed[place] = portrait->listed[place - 1];
    const size_t size = hu_dtype_size(sitting->got->dtype);
    element.got = hu_load_bits(sitting->got->data, size, element.index);
    element.reference = hu_load_bits(sitting->reference->data, size, element.index);
    portrait->listed[place] = element;
}

/* Counts and lists one element, and gives its shade. */
static int take_element(hu_portrait *portrait, const hu_sitting *sitting, int64_t index, double got,
                        double right, int64_t distance)
{
    const bool fails = sitting->failing && sitting->failing[index];
    const int bin = distance == HU_NAN_MISMATCH ? HU_NAN_BIN
                    : distance == 0             ? 0
                                                : 64 - __builtin_clzll((uint64_t)distance);
    (fails ? portrait->failing : portrait->passing)[bin]++;
    if (distance == 0 && !fails)
        return HU_SHADE_EQUAL;
    hu_listed_element element = {index, .difference = got - right, .distance = distance,
                                 .shade = HU_SHADE_SPECIAL};
    /* A double may not tell two 64-bit integers apart. */
    if (got == right && distance > 0)
        element.difference = NAN;
    if (isfinite(got) && isfinite(right)) {
        element.error = fabs(got - right) / fmax(fabs(right), portrait->typical_size);
        const double step = (log10(element.error) / portrait->decades + 1) * HU_SHADE_STEPS;
        element.shade = (fails ? HU_SHADE_FAILING : HU_SHADE_PASSING) +
                        (int)fmin(fmax(step, 0), HU_SHADE_STEPS - 1);
    }
    list_element(portrait, sitting, element);
    return element.shade;
}

static void raise_shade(uint8_t *cell, int shade)
{
    *cell = (uint8_t)hu_max(*cell, shade);
}

/* An element's coordinates, and the cell of each. */
typedef struct place {
    int64_t coordinates[HU_MAX_RANK];
    int cells[HU_MAX_RANK];
} place;

static void paint(hu_portrait *portrait, const place *at, int shade)
{
    const int row = portrait->row_axis == HU_NO_AXIS ? 0 : at->cells[portrait->row_axis];
    const int column = portrait->column_axis == HU_NO_AXIS ? 0 : at->cells[portrait->column_axis];
    raise_shade(&portrait->map[row * portrait->columns + column], shade);
    for (int axis = 0; axis < portrait->result.shape.rank; axis++)
        raise_shade(&portrait->profiles[axis][at->cells[axis]], shade);
}

static void advance(const hu_portrait *portrait, place *at)
{
    const hu_shape *shape = &portrait->result.shape;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        const int64_t length = shape->dims[axis];
        if (++at->coordinates[axis] < length) {
            /* The cell is coordinate * cells / length, which grows by at most 1. */
            at->cells[axis] +=
                at->coordinates[axis] * portrait->cells[axis] >= (at->cells[axis] + 1) * length;
            return;
        }
        at->coordinates[axis] = at->cells[axis] = 0;
    }
}

static hu_status take_elements(hu_context *ctx, const hu_sitting *sitting, hu_portrait *portrait)
{
    const int64_t elements = portrait->result.comparison.elements;
    place at = {{0}};
    for (int64_t first = 0; first < elements; first += HU_CHUNK) {
        HU_TRY(hu_check_cancelled(ctx));
        const int64_t count = hu_min(HU_CHUNK, elements - first);
        double got[HU_CHUNK];
        double right[HU_CHUNK];
        int64_t distances[HU_CHUNK];
        hu_tensor_read_reals(sitting->got, first, count, got);
        hu_tensor_read_reals(sitting->reference, first, count, right);
        hu_ulp_distances(sitting->got, sitting->reference, first, count, distances);
        for (int64_t i = 0; i < count; i++, advance(portrait, &at)) {
            const int shade =
                take_element(portrait, sitting, first + i, got[i], right[i], distances[i]);
            if (shade != HU_SHADE_EQUAL)
                paint(portrait, &at, shade);
        }
    }
    return HU_OK;
}

static void shade_as_failing(uint8_t *cells, size_t count, int lowest)
{
    for (size_t i = 0; i < count; i++)
        if (cells[i] >= lowest && cells[i] < HU_SHADE_FAILING)
            cells[i] += HU_SHADE_STEPS;
}

/* Those within about a factor of ten of the largest. */
static void mark_largest_errors(hu_portrait *portrait)
{
    const int highest = portrait->listed[0].shade;
    if (highest == HU_SHADE_SPECIAL)
        return;
    const int lowest = (int)hu_max(highest - HU_SHADE_STEPS / portrait->decades, HU_SHADE_PASSING);
    shade_as_failing(portrait->map, sizeof portrait->map, lowest);
    for (int axis = 0; axis < HU_MAX_RANK; axis++)
        shade_as_failing(portrait->profiles[axis], HU_MOST_CELLS, lowest);
}

/* A failing cell of a fine map is a speck or a hairline, so it spreads by one cell each way. Where
 * many fail, that would only blur their pattern. */
static bool thicken_failures(uint8_t *cells, int rows, int columns)
{
    int failing = 0;
    for (int i = 0; i < rows * columns; i++)
        failing += cells[i] >= HU_SHADE_FAILING;
    if (failing == 0 || failing * 16 >= rows * columns ||
        hu_max(rows, columns) <= HU_MOST_CELLS / 2)
        return false;
    const int down = rows >= FEWEST_CELLS;
    const int across = columns >= FEWEST_CELLS;
    uint8_t before[HU_MOST_CELLS * HU_MOST_CELLS];
    memcpy(before, cells, (size_t)rows * (size_t)columns);
    for (int i = 0; i < rows * columns; i++) {
        if (before[i] < HU_SHADE_FAILING)
            continue;
        for (int row = i / columns - down; row <= i / columns + down; row++)
            for (int column = i % columns - across; column <= i % columns + across; column++)
                if (row >= 0 && row < rows && column >= 0 && column < columns)
                    raise_shade(&cells[row * columns + column], before[i]);
    }
    return true;
}

hu_status hu_draw_portrait(hu_context *ctx, const hu_sitting *sitting, hu_portrait *portrait)
{
    const hu_result *result = &portrait->result;
    if (!hu_result_was_compared(result) || result->comparison.elements == 0)
        return HU_OK;
    const hu_format *format = hu_dtype_format(result->dtype);
    portrait->has_elements = true;
    portrait->fails_as_a_whole = result->verdict >= HU_IMPRECISE && !sitting->failing;
    portrait->decades = !format || format->precision < 16 ? 4 : format->precision < 32 ? 8 : 16;
    choose_axes(sitting->window, portrait);
    divide_axes(portrait);
    HU_TRY(find_typical_size(ctx, sitting->reference, &portrait->typical_size));
    HU_TRY(take_elements(ctx, sitting, portrait));
    if (portrait->fails_as_a_whole)
        mark_largest_errors(portrait);
    portrait->is_thickened = thicken_failures(portrait->map, portrait->rows, portrait->columns);
    for (int axis = 0; axis < result->shape.rank; axis++)
        if (hu_is_folded(portrait, axis))
            portrait->is_thickened |=
                thicken_failures(portrait->profiles[axis], 1, portrait->cells[axis]);
    return HU_OK;
}
