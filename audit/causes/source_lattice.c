/* A start and a stride for each axis, which covers slices, permutations, repeats and flat runs. The
 * search tries the likely ones, and those that the places of a few values suggest. */
#include <inttypes.h>
#include <math.h>

#include "audit/causes/source.h"
#include "ops/moves/rows.h"
#include "oracle/base/integers.h"
#include "oracle/base/random.h"
#include "oracle/strided.h"

enum { LONGEST_STEP = 4, MOST_PLACES = 8, MOST_STARTS = 256, MOST_STRIDES = 256, PROBES = 24 };

/* The cost is -ln of how likely it is beforehand. */
typedef struct guess {
    int64_t value;
    double cost;
} guess;

typedef struct guesses {
    int count;
    guess items[MOST_STRIDES];
} guesses;

typedef struct search {
    const hu_origin *origin;
    int64_t elements; /* of the input */
    int64_t input_strides[HU_MAX_RANK];
    int64_t taken_strides[HU_MAX_RANK];
    /* Where the input has the value that is one step along each axis. */
    int64_t places[HU_MAX_RANK][MOST_PLACES];
    int place_counts[HU_MAX_RANK];
    int64_t budget;
    hu_random random;
    hu_lattice trial;
    hu_lattice *found;
    double costs[HU_MOST_LATTICES];
    int count;
} search;

static void add_guess(guesses *list, int64_t value, double one_of)
{
    for (int i = 0; i < list->count; i++)
        if (list->items[i].value == value)
            return;
    if (list->count < MOST_STRIDES)
        list->items[list->count++] = (guess){value, log(one_of)};
}

static void guess_strides(const search *s, int axis, guesses *list)
{
    const hu_lattice *right = s->origin->right;
    const hu_shape *input = &s->origin->input->shape;
    list->count = 0;
    if (right && right->shape.rank == s->trial.shape.rank)
        add_guess(list, right->strides[axis], 2);
    if (input->rank == s->trial.shape.rank)
        add_guess(list, s->input_strides[axis], 6);
    add_guess(list, s->taken_strides[axis], 12);
    for (int64_t step = 1; step <= LONGEST_STEP; step++) {
        for (int along = 0; along < input->rank; along++) {
            const double one_of = 16.0 * input->rank * (double)step;
            add_guess(list, step * s->input_strides[along], one_of);
            add_guess(list, -step * s->input_strides[along], 2 * one_of);
        }
    }
    for (int along = 0; right && along < right->shape.rank; along++) {
        add_guess(list, -right->strides[along], 32.0 * input->rank);
        for (int64_t factor = 1; factor <= 8; factor *= 2)
            add_guess(list, factor * right->strides[along], 64.0 * input->rank);
    }
    add_guess(list, 0, 32);
    for (int i = 0; i < s->place_counts[axis]; i++)
        add_guess(list, s->places[axis][i] - s->trial.offset, 8.0 * (double)s->elements);
}

/* Whether the axes from `first` on stay within the input. */
static bool is_inside(const search *s, int first)
{
    int64_t ends[2] = {s->trial.offset, s->trial.offset};
    for (int axis = first; axis < s->trial.shape.rank; axis++) {
        const int64_t stride = s->trial.strides[axis];
        const int64_t steps = s->trial.shape.dims[axis] - 1;
        if (steps > 0 && hu_magnitude(stride) > (uint64_t)(s->elements / steps))
            return false;
        ends[stride > 0] += stride * steps;
    }
    return ends[0] >= 0 && ends[1] < s->elements;
}

/* Compares a few elements whose coordinates before `first` are 0. */
static bool survives_probes(search *s, int first)
{
    for (int probe = 0; probe < PROBES; probe++) {
        int64_t from = s->trial.offset;
        int64_t to = 0;
        for (int axis = first; axis < s->trial.shape.rank; axis++) {
            const int64_t at =
                probe == 0
                    ? axis == first
                    : (int64_t)hu_random_below(&s->random, (uint64_t)s->trial.shape.dims[axis]);
            from += at * s->trial.strides[axis];
            to += at * s->taken_strides[axis];
        }
        s->budget -= 8;
        if (hu_bits_at(s->origin->input, from) != hu_bits_at(s->origin->taken, to))
            return false;
    }
    return true;
}

HU_SPECIALISED bool rows_are_equal(size_t size, const void *from, int64_t stride, const void *to,
                                   int64_t count)
{
    uint64_t differences = 0;
    for (int64_t i = 0; i < count; i++)
        differences |= hu_load_bits(from, size, i * stride) ^ hu_load_bits(to, size, i);
    return differences == 0;
}

static bool gives_every_element(search *s)
{
    const hu_tensor *input = s->origin->input;
    hu_tensor views[2] = {{.dtype = input->dtype, .shape = s->trial.shape}, *s->origin->taken};
    views->data = hu_element_at(input, s->trial.offset);
    memcpy(views->strides, s->trial.strides, sizeof views->strides);
    hu_merge_view_axes(views, 2);
    const int last = views->shape.rank - 1;
    const int64_t length = views->shape.dims[last];
    int64_t at[HU_MAX_RANK] = {0};
    int64_t done = 0;
    do {
        s->budget -= length;
        if (!HU_WITH_SIZE(hu_dtype_size(input->dtype), rows_are_equal,
                          hu_element_at(views, hu_offset_at(views, at)), views->strides[last],
                          hu_element_at(&views[1], done), length))
            return false;
        done += length;
    } while (hu_step_coordinates(last, views->shape.dims, at));
    return true;
}

static bool is_worth_keeping(const search *s, double cost)
{
    return s->count < HU_MOST_LATTICES || cost < s->costs[s->count - 1];
}

static void keep_if_true(search *s, double cost)
{
    int64_t distinct = 1;
    for (int axis = 0; axis < s->trial.shape.rank; axis++)
        if (s->trial.strides[axis] != 0 || s->origin->counts_repeats)
            distinct *= s->trial.shape.dims[axis];
    if (!hu_match_convinces(s->origin, distinct, cost) || !gives_every_element(s))
        return;
    int place = s->count < HU_MOST_LATTICES ? s->count++ : s->count - 1;
    for (; place > 0 && s->costs[place - 1] > cost; place--) {
        s->costs[place] = s->costs[place - 1];
        s->found[place] = s->found[place - 1];
    }
    s->costs[place] = cost;
    s->found[place] = s->trial;
}

/* Chooses the strides of `axis` and of those before it. */
static void extend(search *s, int axis, double cost) /* NOLINT(misc-no-recursion) */
{
    for (; axis >= 0 && s->trial.shape.dims[axis] == 1; axis--)
        s->trial.strides[axis] = 0;
    if (!is_worth_keeping(s, cost))
        return;
    if (axis < 0) {
        keep_if_true(s, cost);
        return;
    }
    guesses strides;
    guess_strides(s, axis, &strides);
    s->budget -= (int64_t)strides.count * strides.count;
    for (int i = 0; i < strides.count && s->budget > 0; i++) {
        s->trial.strides[axis] = strides.items[i].value;
        if (is_inside(s, axis) && survives_probes(s, axis))
            extend(s, axis - 1, cost + strides.items[i].cost);
    }
}

/* The right start, the first element, those a step from the right one or at an end of its axis or
 * its range, and those that have the first value. */
static void guess_starts(const search *s, guesses *list)
{
    const hu_origin *origin = s->origin;
    const hu_shape *input = &origin->input->shape;
    const int64_t right = origin->right ? origin->right->offset : 0;
    int64_t at[HU_MAX_RANK];
    hu_unravel(input, right, at);
    list->count = 0;
    add_guess(list, right, 2);
    add_guess(list, 0, 6);
    for (int axis = 0; axis < input->rank; axis++) {
        const int64_t others[] = {0, input->dims[axis] - 1, at[axis] - 1, at[axis] + 1};
        for (size_t i = 0; i < HU_COUNT(others); i++)
            if (others[i] >= 0 && others[i] < input->dims[axis])
                add_guess(list, right + (others[i] - at[axis]) * s->input_strides[axis],
                          16.0 * input->rank);
    }
    for (int axis = 0; origin->right && axis < origin->right->shape.rank; axis++)
        add_guess(list,
                  right + (origin->right->shape.dims[axis] - 1) * origin->right->strides[axis],
                  16.0 * input->rank);
    int64_t places[MOST_STARTS];
    const int count = hu_find_in_input(origin, hu_bits_at(origin->taken, 0), MOST_STARTS, places);
    for (int i = 0; i < count; i++)
        add_guess(list, places[i], 8.0 * (double)s->elements);
}

int hu_fit_lattices(const hu_origin *origin, hu_lattice *lattices)
{
    const hu_shape *shape = &origin->taken->shape;
    search s = {origin, hu_shape_elements(&origin->input->shape), .budget = origin->budget,
                .trial = {*shape}, .found = lattices};
    hu_row_major_strides(&origin->input->shape, s.input_strides);
    hu_row_major_strides(shape, s.taken_strides);
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->dims[axis] > 1)
            s.place_counts[axis] =
                hu_find_in_input(origin, hu_bits_at(origin->taken, s.taken_strides[axis]),
                                 MOST_PLACES, s.places[axis]);
    guesses starts;
    guess_starts(&s, &starts);
    for (int i = 0; i < starts.count && s.budget > 0; i++) {
        s.trial.offset = starts.items[i].value;
        if (hu_bits_at(origin->input, s.trial.offset) == hu_bits_at(origin->taken, 0))
            extend(&s, shape->rank - 1, starts.items[i].cost);
    }
    return s.count;
}

void hu_render_range(int64_t first, int64_t count, int64_t step, int64_t length, hu_text *text)
{
    const int64_t last = first + (count - 1) * step;
    if (length == 0 || first != (step > 0 ? 0 : length - 1))
        hu_text_printf(text, "%" PRId64, first);
    hu_text_printf(text, ":");
    if (step > 0 ? length == 0 || last + step < length
                 : last > 0 && (length == 0 || last + step >= 0))
        hu_text_printf(text, "%" PRId64, step > 0 ? last + 1 : last - 1);
    if (step != 1)
        hu_text_printf(text, ":%" PRId64, step);
}

/* The axis of the lattice that moves along each axis of the input, or -1. */
typedef struct indexing {
    int64_t starts[HU_MAX_RANK];
    int64_t steps[HU_MAX_RANK];
    int takers[HU_MAX_RANK];
} indexing;

static bool take_axis(const hu_shape *input, const hu_lattice *lattice, int axis, indexing *found)
{
    int64_t strides[HU_MAX_RANK];
    hu_row_major_strides(input, strides);
    for (int along = 0; along < input->rank; along++) {
        const int64_t step = lattice->strides[axis] / strides[along];
        const int64_t last = found->starts[along] + step * (lattice->shape.dims[axis] - 1);
        if (found->takers[along] < 0 && step != 0 &&
            step * strides[along] == lattice->strides[axis] && last >= 0 &&
            last < input->dims[along]) {
            found->takers[along] = axis;
            found->steps[along] = step;
            return true;
        }
    }
    return false;
}

/* Axes of length 1 take what is left, in order; failing that, there is no such expression. */
static bool find_indexing(const hu_shape *input, const hu_lattice *lattice, indexing *found)
{
    hu_unravel(input, lattice->offset, found->starts);
    for (int along = 0; along < HU_MAX_RANK; along++) {
        found->takers[along] = -1;
        found->steps[along] = 1;
    }
    for (int axis = 0; axis < lattice->shape.rank; axis++)
        if (lattice->shape.dims[axis] > 1 && !take_axis(input, lattice, axis, found))
            return false;
    for (int axis = 0, along = 0; axis < lattice->shape.rank; axis++) {
        if (lattice->shape.dims[axis] > 1)
            continue;
        while (along < input->rank && found->takers[along] >= 0)
            along++;
        if (along == input->rank)
            return false;
        found->takers[along] = axis;
    }
    return true;
}

static void render_indexing(const hu_shape *input, const hu_lattice *lattice, const indexing *found,
                            hu_text *text)
{
    int written = 0;
    for (int along = 0; along < input->rank; along++) {
        const int axis = found->takers[along];
        if (axis < 0 || found->steps[along] != 1 || lattice->shape.dims[axis] != input->dims[along])
            written = along + 1;
    }
    int order[HU_MAX_RANK] = {0};
    int kept = 0;
    bool is_permuted = false;
    for (int along = 0; along < input->rank; along++) {
        const int axis = found->takers[along];
        if (axis >= 0) {
            is_permuted |= axis != kept;
            order[axis] = kept++;
        }
        if (along >= written)
            continue;
        hu_text_printf(text, "%s", along == 0 ? "[" : ", ");
        if (axis < 0)
            hu_text_printf(text, "%" PRId64, found->starts[along]);
        else
            hu_render_range(found->starts[along], lattice->shape.dims[axis], found->steps[along],
                            input->dims[along], text);
    }
    hu_text_printf(text, "%s", written > 0 ? "]" : is_permuted ? "" : "[...]");
    for (int axis = 0; axis < kept && is_permuted; axis++)
        hu_text_printf(text, "%s%d%s", axis == 0 ? ".transpose(" : ", ", order[axis],
                       axis + 1 == kept ? ")" : "");
}

static void render_flat(const hu_lattice *lattice, hu_text *text)
{
    static const char letters[HU_MAX_RANK + 1] = "ijklmnpqrstuvwyz";
    hu_tensor view = {.shape = lattice->shape};
    memcpy(view.strides, lattice->strides, sizeof view.strides);
    hu_merge_view_axes(&view, 1);
    hu_text_printf(text, ".flat[");
    if (view.shape.rank == 1 && (view.strides[0] != 0 || view.shape.dims[0] == 1)) {
        hu_render_range(lattice->offset, view.shape.dims[0],
                        view.shape.dims[0] > 1 ? view.strides[0] : 1, 0, text);
        hu_text_printf(text, "]");
        return;
    }
    hu_text_printf(text, "%" PRId64, lattice->offset);
    for (int axis = 0; axis < lattice->shape.rank; axis++)
        if (lattice->shape.dims[axis] > 1 && lattice->strides[axis] != 0)
            hu_text_printf(text, " %c %" PRIu64 "*%c", lattice->strides[axis] < 0 ? '-' : '+',
                           hu_magnitude(lattice->strides[axis]), letters[axis]);
    for (int axis = 0; axis < lattice->shape.rank; axis++)
        hu_text_printf(text, "%s%c", axis == 0 ? "] for output [" : ", ", letters[axis]);
    hu_text_printf(text, "]");
}

void hu_render_lattice(const hu_origin *origin, const hu_lattice *lattice, hu_text *text)
{
    indexing found;
    hu_text_printf(text, "%s", origin->name);
    if (find_indexing(&origin->input->shape, lattice, &found))
        render_indexing(&origin->input->shape, lattice, &found, text);
    else
        render_flat(lattice, text);
}
