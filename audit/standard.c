#include "audit/standard.h"

#include <float.h>

#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/convert.h"

static int input_slots(const hu_call *call)
{
    return (int)hu_max(call->input_count, HU_MAX_INPUTS);
}

/* Inputs that decide the output's shape are not data, and stay as they are. */
static bool is_rounded(const hu_call *call, const hu_manner *manner, int input)
{
    const unsigned bit = 1U << hu_min(input, 31);
    const hu_format *own = call->inputs[input] ? hu_dtype_format(call->inputs[input]->dtype) : NULL;
    return own && (manner->which & ~call->op->decisive_inputs & bit) &&
           (manner->flushes || !hu_format_holds(manner->inputs, own));
}

typedef struct rounding_job {
    const hu_context *ctx;
    const hu_manner *manner;
} rounding_job;

static void round_chunk(const void *shared, int64_t first, int64_t count, double *values)
{
    (void)first;
    const rounding_job *job = shared;
    job->ctx->kernels->round_row(job->manner->inputs, job->manner->rounding, values, count, values);
}

static void flush_chunk(const void *shared, int64_t first, int64_t count, double *values)
{
    (void)first;
    const double smallest = hu_smallest_normal(shared);
    for (int64_t i = 0; i < count; i++)
        values[i] = fabs(values[i]) < smallest ? copysign(0, values[i]) : values[i];
}

static hu_status round_input(hu_context *ctx, const hu_tensor *input, const hu_manner *manner,
                             hu_tensor **rounded)
{
    if (manner->flushes)
        return hu_tensor_map(ctx, input, input->dtype, flush_chunk, hu_dtype_format(input->dtype),
                             rounded);
    return hu_tensor_map(ctx, input, input->dtype, round_chunk, &(rounding_job){ctx, manner},
                         rounded);
}

/* Rounding is monotonic, so the extreme of rounded numbers is their extreme, rounded. Among NaNs,
 * a result may be any of the rounded inputs. */
static bool is_extreme_of_numbers(const hu_standard *standard, const hu_manner *manner)
{
    const hu_meaning *meaning = &standard->meaning;
    const hu_tensor *reference = standard->audited->evaluated->reference;
    bool searches = meaning->window.rank > 0;
    for (int axis = 0; axis < HU_MAX_RANK; axis++)
        searches |= meaning->reduced[axis];
    return searches && meaning->never_rounds && is_rounded(&meaning->call, manner, 0) &&
           reference->dtype == meaning->call.inputs[0]->dtype && hu_tensor_is_finite(reference);
}

static hu_status infer_on_rounded_inputs(hu_standard *standard, const hu_manner *manner)
{
    hu_context *ctx = standard->audited->ctx;
    const hu_evaluated *evaluated = standard->audited->evaluated;
    const hu_call *call = &evaluated->meaning->call;
    HU_TRY(hu_alloc_zeroed(ctx, (size_t)input_slots(call), sizeof(hu_tensor *), &standard->inputs));
    standard->exists = false;
    for (int i = 0; i < input_slots(call); i++) {
        if (is_rounded(call, manner, i)) {
            HU_TRY(round_input(ctx, call->inputs[i], manner, &standard->inputs[i]));
            standard->exists = true;
        } else if (call->inputs[i]) {
            standard->inputs[i] = hu_tensor_retain(call->inputs[i]);
        }
    }
    if (!standard->exists)
        return HU_OK;
    HU_TRY(hu_node_infer(ctx, evaluated->node, standard->inputs, call->output, &standard->meaning));
    standard->meaning.dtype = evaluated->meaning->dtype;
    return HU_OK;
}

static hu_status evaluate_as(const hu_standard *standard, hu_dtype dtype, hu_tensor **values)
{
    hu_meaning meaning = standard->meaning;
    meaning.dtype = dtype;
    hu_tier_counts unused = {{0}};
    return hu_evaluate_dense(standard->audited->ctx, &meaning, values, &unused);
}

static hu_status find_centres(hu_standard *standard)
{
    const hu_function_case *audited = standard->audited;
    const hu_dtype own = audited->got->dtype;
    const hu_dtype wanted = hu_meaning_rounds(&standard->meaning) ? audited->working : own;
    if (own == HU_FLOAT64 && wanted != own) {
        HU_TRY(evaluate_as(standard, own, &standard->beyond));
        return hu_tensor_map(audited->ctx, standard->beyond, wanted, NULL, NULL,
                             &standard->centres);
    }
    if (standard->inputs || wanted != own)
        return evaluate_as(standard, wanted, &standard->centres);
    /* The reference outlives the standard, so a view of it will do. */
    const hu_tensor *reference = audited->evaluated->reference;
    return hu_tensor_adopt(audited->ctx, own, &reference->shape, NULL, reference->data, NULL,
                           &standard->centres);
}

static bool has_overflowed_alone(const hu_standard *standard, int64_t index)
{
    const hu_tensor *got = standard->audited->got;
    return isinf(((const float *)standard->centres->data)[index]) &&
           isfinite(hu_load_real(got->data, got->dtype, index));
}

/* A number may be within the limit of an exact value that has just overflowed. Such an element gets
 * the limit of the largest number, and is measured from its float64 value. */
static hu_status look_beyond_overflow(hu_standard *standard)
{
    const int64_t count = hu_shape_elements(&standard->centres->shape);
    const float *centres = standard->centres->data;
    int32_t overflows = 0;
    for (int64_t i = 0; i < count; i++)
        overflows |= fabsf(centres[i]) == INFINITY;
    int64_t first = overflows ? 0 : count;
    while (first < count && !has_overflowed_alone(standard, first))
        first++;
    if (first == count)
        return HU_OK;
    if (!standard->beyond)
        HU_TRY(evaluate_as(standard, HU_FLOAT64, &standard->beyond));
    hu_tensor *clamped;
    HU_TRY(hu_tensor_copy(standard->audited->ctx, standard->centres, &clamped));
    float *values = clamped->data;
    for (int64_t i = first; i < count; i++)
        if (has_overflowed_alone(standard, i))
            values[i] = nextafterf(values[i], 0);
    hu_tensor_free(standard->centres);
    standard->centres = clamped;
    return HU_OK;
}

static hu_status find_all_limits(hu_standard *standard, const hu_format *arithmetic,
                                 const hu_format *sums)
{
    hu_context *ctx = standard->audited->ctx;
    const hu_routine *routine = standard->meaning.routine;
    const size_t count = (size_t)standard->end;
    if (standard->centres->dtype == HU_FLOAT32)
        HU_TRY(look_beyond_overflow(standard));
    HU_TRY(hu_alloc(ctx, count, sizeof(double), &standard->allowed));
    if (routine->has_variance)
        HU_TRY(hu_alloc_zeroed(ctx, count, sizeof(hu_one_pass), &standard->one_pass));
    const hu_limits limits = {.arithmetic = arithmetic,
                              .sums = sums,
                              .reference = standard->centres,
                              .allowed = standard->allowed,
                              .one_pass = standard->one_pass};
    return routine->limit(ctx, &standard->meaning, &limits);
}

static hu_status find_limits(hu_standard *standard, const hu_format *arithmetic,
                             const hu_format *sums, int64_t room)
{
    standard->absolute = hu_smallest_normal(arithmetic);
    if (standard->end <= room)
        return find_all_limits(standard, arithmetic, sums);
    standard->end = 0;
    standard->room = room;
    return hu_alloc(standard->audited->ctx, (size_t)room, sizeof(double), &standard->allowed);
}

hu_status hu_standard_take_part(hu_standard *standard)
{
    const hu_format *working = hu_dtype_format(standard->audited->working);
    standard->first = standard->end;
    int64_t count =
        hu_min(standard->room, hu_shape_elements(&standard->centres->shape) - standard->first);
    const hu_limits limits = {.arithmetic = working,
                              .sums = working,
                              .reference = standard->centres,
                              .allowed = standard->allowed,
                              .count = &count,
                              .first = standard->first};
    HU_TRY(standard->meaning.routine->limit(standard->audited->ctx, &standard->meaning, &limits));
    standard->end += count;
    return HU_OK;
}

hu_status hu_standard_take_all(hu_standard *standard)
{
    const hu_format *working = hu_dtype_format(standard->audited->working);
    hu_free(standard->audited->ctx, standard->allowed);
    standard->allowed = NULL;
    standard->first = standard->room = 0;
    standard->end = hu_shape_elements(&standard->centres->shape);
    return find_all_limits(standard, working, working);
}

static hu_status complete(hu_standard *standard, const hu_manner *manner, int64_t room)
{
    const hu_format *working = hu_dtype_format(standard->audited->working);
    HU_TRY(hu_choose_kernels(standard->audited->ctx));
    if ((manner->inputs || manner->flushes) && is_extreme_of_numbers(standard, manner))
        return round_input(standard->audited->ctx, standard->audited->evaluated->reference, manner,
                           &standard->centres);
    if (manner->inputs || manner->flushes)
        HU_TRY(infer_on_rounded_inputs(standard, manner));
    if (!standard->exists)
        return HU_OK;
    HU_TRY(find_centres(standard));
    if (!hu_meaning_rounds(&standard->meaning))
        return HU_OK;
    if (standard->meaning.routine->limit)
        return find_limits(standard, manner->arithmetic ? manner->arithmetic : working,
                           manner->sums ? manner->sums : working, room);
    /* In a lower precision: a reciprocal's rounding, and the result's rounding or truncation. */
    if (manner->arithmetic) {
        standard->relative = 3 * hu_unit_roundoff(manner->arithmetic);
        standard->absolute = hu_smallest_normal(manner->arithmetic);
    }
    return HU_OK;
}

static hu_status make(const hu_function_case *audited, const hu_manner *manner, int64_t room,
                      hu_standard *standard)
{
    *standard = (hu_standard){.exists = true,
                              .audited = audited,
                              .output = hu_dtype_format(audited->got->dtype),
                              .meaning = *audited->evaluated->meaning,
                              .end = hu_shape_elements(&audited->evaluated->meaning->shape)};
    const hu_status status = complete(standard, manner, room);
    if (status != HU_INVALID || !(manner->inputs || manner->flushes))
        return status;
    standard->exists = false;
    return HU_OK;
}

hu_status hu_standard_new(const hu_function_case *audited, const hu_manner *manner,
                          hu_standard *standard)
{
    return make(audited, manner, INT64_MAX, standard);
}

hu_status hu_standard_in_parts(const hu_function_case *audited, int64_t room, hu_standard *standard)
{
    return make(audited, &(hu_manner){0}, room, standard);
}

void hu_standard_free(hu_standard *standard)
{
    hu_context *ctx = standard->audited->ctx;
    for (int i = 0;
         standard->inputs && i < input_slots(&standard->audited->evaluated->meaning->call); i++)
        hu_tensor_free(standard->inputs[i]);
    hu_free(ctx, (void *)standard->inputs);
    hu_tensor_free(standard->centres);
    hu_tensor_free(standard->beyond);
    hu_free(ctx, standard->allowed);
    hu_free(ctx, standard->one_pass);
}

static double as_output(const hu_standard *standard, const hu_format *through, double value)
{
    return hu_round_to(standard->output, HU_NEAREST_EVEN,
                       through ? hu_round_to(through, standard->leaving, value) : value);
}

/* Whether `got` is within `limit` of `centre`, or is what something that close rounds to. */
static bool reaches(const hu_standard *standard, const hu_format *through, double centre,
                    double limit, double got)
{
    if (isnan(centre) || isnan(got))
        return isnan(centre) && isnan(got);
    if (isinf(centre))
        return got == centre;
    if (through && hu_round_to(through, HU_NEAREST_EVEN, got) != got)
        return false;
    const bool is_rounded_again = through || hu_dtype_size(standard->audited->got->dtype) <
                                                 hu_dtype_size(standard->centres->dtype);
    if (!is_rounded_again && isfinite(got))
        return fabs(got - centre) <= limit;
    /* Rounding is monotonic, so the two ends enclose all that lies between. */
    return as_output(standard, through, centre - limit) <= got &&
           got <= as_output(standard, through, centre + limit);
}

/* How far a one-pass variance may move an element up, or down. However large the variance comes
 * out, the part keeps its sign. */
static double one_pass_reach(hu_one_pass by, bool upward)
{
    const double root = sqrt(1 + 2 * by.error);
    const double shrinks =
        root < INFINITY ? 2 * by.error / root / (1 + root) : 1; /* 1 - 1 / root */
    const double reach = fabs(by.part) * (upward == (by.part > 0) ? by.error : shrinks);
    return reach < INFINITY ? reach : 0;
}

hu_leeway hu_leeway_of(const hu_standard *standard, int64_t index)
{
    double centre = hu_load_real(standard->centres->data, standard->centres->dtype, index);
    const double limit = hu_standard_limit(standard, index, centre);
    if (standard->beyond && fabs(centre) == FLT_MAX)
        centre = hu_load_real(standard->beyond->data, HU_FLOAT64, index);
    const hu_one_pass by = standard->one_pass ? standard->one_pass[index] : (hu_one_pass){0};
    return (hu_leeway){centre, limit + one_pass_reach(by, false), limit + one_pass_reach(by, true)};
}

hu_standing hu_standing_of(const hu_standard *standard, int64_t index, const hu_format *through)
{
    const hu_tensor *result = standard->audited->got;
    const hu_tensor *centres = standard->centres;
    if (!standard->output) {
        const size_t size = hu_dtype_size(result->dtype);
        return hu_load_bits(result->data, size, index) == hu_load_bits(centres->data, size, index)
                   ? HU_WITHIN
                   : HU_OUTSIDE;
    }
    const double got = hu_load_real(result->data, result->dtype, index);
    double centre = hu_load_real(centres->data, centres->dtype, index);
    const double limit = hu_standard_limit(standard, index, centre);
    if (standard->beyond && fabs(centre) == FLT_MAX)
        centre = hu_load_real(standard->beyond->data, HU_FLOAT64, index);
    if (reaches(standard, through, centre, limit, got))
        return HU_WITHIN;
    if (!standard->one_pass || !isfinite(centre))
        return HU_OUTSIDE;
    if (!isfinite(got))
        return standard->one_pass[index].error >= 1 ? HU_VARIANCE_LOST : HU_OUTSIDE;
    const double reach = one_pass_reach(standard->one_pass[index], got > centre);
    return reach > 0 && reaches(standard, through, centre, limit + reach, got) ? HU_WITHIN_ONE_PASS
                                                                               : HU_OUTSIDE;
}

static bool can_screen(const hu_standard *standard, int64_t first)
{
    return standard->audited->got->dtype == HU_FLOAT32 && !standard->beyond &&
           first + HU_PIECE <= standard->end;
}

/* The kernel makes the comparison of `reaches`, with the same limit. One_pass_reach is at most
 * abs(part) * error, as 1 - (1 + 2e)^(-1/2) <= e.
 * Test: test_pieces_and_single_elements_are_judged_alike. */
hu_screened_counts hu_screen_piece(const hu_standard *standard, int64_t first,
                                   hu_screen_limits most, uint8_t *screenings)
{
    static const double zeros[HU_PIECE];
    if (!can_screen(standard, first)) {
        memset(screenings, HU_SCREENED_OPEN, HU_PIECE);
        return (hu_screened_counts){0};
    }
    double further[HU_PIECE];
    const hu_one_pass *one_pass = standard->one_pass ? standard->one_pass + first : NULL;
    for (int i = 0; one_pass && i < HU_PIECE; i++)
        further[i] = fabs(one_pass[i].part * one_pass[i].error) * (1 + 0x1p-40) +
                     (one_pass[i].error >= 1 ? INFINITY : 0);
    const hu_screened_piece piece = {
        .got = (const hu_loose_float *)standard->audited->got->data + first,
        .centres = (const hu_loose_float *)standard->centres->data + first,
        .allowed = standard->allowed ? standard->allowed + (first - standard->first) : zeros,
        .further = one_pass ? further : zeros,
        .absolute = standard->absolute,
        .relative = standard->relative,
        .leeway = standard->meaning.leeway,
        .most = most};
    return standard->audited->ctx->kernels->compare->screen(&piece, screenings);
}

void hu_screen_piece_through(const hu_standard *standard, int64_t first, const hu_format *through,
                             uint8_t *screenings)
{
    memset(screenings, HU_SCREENED_OPEN, HU_PIECE);
    if (!can_screen(standard, first) || !hu_format_holds(&hu_float32, through))
        return;
    const hu_loose_float *got = (const hu_loose_float *)standard->audited->got->data + first;
    const hu_loose_float *centres = (const hu_loose_float *)standard->centres->data + first;
    _Alignas(64) double low[HU_PIECE];
    _Alignas(64) double high[HU_PIECE];
    _Alignas(64) double kept[HU_PIECE];
    for (int i = 0; i < HU_PIECE; i++) {
        const double limit = hu_standard_limit(standard, first + i, centres[i]);
        low[i] = centres[i] - limit;
        high[i] = centres[i] + limit;
        kept[i] = got[i];
    }
    hu_round_kernel *round_row = standard->audited->ctx->kernels->round_row;
    round_row(through, standard->leaving, low, HU_PIECE, low);
    round_row(through, standard->leaving, high, HU_PIECE, high);
    round_row(through, HU_NEAREST_EVEN, kept, HU_PIECE, kept);
    for (int i = 0; i < HU_PIECE; i++)
        if (isfinite(centres[i]) && kept[i] == got[i] && low[i] <= got[i] && got[i] <= high[i])
            screenings[i] = HU_SCREENED_IN;
}

bool hu_may_be_magnified(const hu_standard *standard, int64_t index)
{
    if (!standard->one_pass)
        return false;
    const hu_one_pass by = standard->one_pass[index];
    const hu_tensor *result = standard->audited->got;
    const double got = hu_load_real(result->data, result->dtype, index);
    const double centre = hu_load_real(standard->centres->data, standard->centres->dtype, index);
    /* The error of the mean may have turned the sign of a part that is within the limit. */
    return by.error >= 1 && by.part != 0 && isfinite(centre) &&
           ((got > centre) == (by.part > 0) ||
            fabs(by.part) <= hu_standard_limit(standard, index, centre));
}
