#include "tests/support/random_arrays.h"

#include <string.h>

#include "tests/support/testing.h"

uint64_t next_random(uint64_t *state)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    const uint64_t folded = (*state ^ *state >> 29) * UINT64_C(0xd6e8feb86659fd93);
    return folded ^ folded >> 32;
}

int64_t random_between(uint64_t *state, int64_t low, int64_t high)
{
    return low + (int64_t)(next_random(state) % (uint64_t)(high - low + 1));
}

bool one_in(uint64_t *state, int64_t chances)
{
    return random_between(state, 1, chances) == 1;
}

float_type float_type_of(hu_dtype dtype)
{
    return dtype == HU_FLOAT64   ? (float_type){8, 52, 11}
           : dtype == HU_FLOAT32 ? (float_type){4, 23, 8}
           : dtype == HU_FLOAT16 ? (float_type){2, 10, 5}
                                 : (float_type){2, 7, 8};
}

uint64_t bits_at(const void *data, int size, int64_t offset)
{
    uint64_t bits = 0;
    memcpy(&bits, (const char *)data + offset * size, (size_t)size);
    return bits;
}

static int64_t bias_of(float_type type)
{
    return (INT64_C(1) << (type.exponent_bits - 1)) - 1;
}

/* A random sign times 2^exponent, with a random fraction or none; clamped to the finite range. */
static uint64_t number(const painter *p, int64_t exponent, bool with_fraction)
{
    const int width = p->type.fraction_bits;
    const int64_t field = exponent + bias_of(p->type);
    uint64_t bits = with_fraction ? next_random(p->state) >> (64 - width) : 0;
    if (field > 0)
        bits |= (uint64_t)(field > 2 * bias_of(p->type) ? 2 * bias_of(p->type) : field) << width;
    else
        bits = (bits | UINT64_C(1) << width) >> (1 - field > width ? width : 1 - field);
    return bits | (next_random(p->state) & 1) << (width + p->type.exponent_bits);
}

/* True for about `expected` of an output's terms. */
static bool among_terms(const painter *p, int64_t expected)
{
    return random_between(p->state, 0, p->terms + expected) < expected;
}

static uint64_t near_a_tie(const painter *p)
{
    if (p->is_weight || among_terms(p, 2))
        return number(p, 0, false);
    if (among_terms(p, 4))
        return number(p, -p->out_precision, false);
    if (p->kind == DATA_OFF_A_TIE && among_terms(p, 6))
        return number(p, -p->out_precision - random_between(p->state, 1, 110), false);
    return 0;
}

static uint64_t paint(const painter *p)
{
    const int64_t top = bias_of(p->type);
    const int width = p->type.fraction_bits;
    switch (p->kind) {
    case DATA_CANCELLING:
        if (p->is_weight)
            return number(p, 0, false);
        if (among_terms(p, 8 + p->terms / 2))
            return number(p, top * random_between(p->state, 0, 1) * 7 / 8, false);
        return number(p, -top + random_between(p->state, 0, 8), true);
    case DATA_TIED:
    case DATA_OFF_A_TIE:
        return near_a_tie(p);
    case DATA_SUBNORMAL:
        return number(p, random_between(p->state, -width, 1) - (p->is_weight ? 0 : top), true);
    case DATA_OVERFLOWING:
        return number(p, (p->is_weight ? 0 : top) - random_between(p->state, 0, 2), true);
    case DATA_ANY_BITS:
        return number(p, random_between(p->state, -top - width, top), true);
    case DATA_SPECIAL:
        if (among_terms(p, 1) && one_in(p->state, 2))
            return number(p, top, false) + (UINT64_C(1) << width) + one_in(p->state, 4);
        return one_in(p->state, 8) ? 0 : number(p, 0, true);
    default:
        return number(p, random_between(p->state, -4, 1), true);
    }
}

void allocate_array(array *a, painter p)
{
    int order[ARRAY_RANK] = {0, 1, 2, 3, 4};
    if (a->rank < 0 || a->rank > ARRAY_RANK)
        fail_now("the rank is %d", a->rank);
    const bool plain = one_in(p.state, 2);
    for (int i = 1; i < a->rank && !plain; i++) {
        const int64_t other = random_between(p.state, 0, i);
        const int moved = order[other];
        order[other] = order[i];
        order[i] = moved;
    }
    int64_t room = 1;
    int64_t first = 0;
    for (int i = a->rank - 1; i >= 0; i--) {
        const int axis = order[i];
        const int64_t last = a->shape[axis] > 0 ? a->shape[axis] - 1 : 0;
        const int64_t step = plain || !one_in(p.state, 4) ? 1 : random_between(p.state, -2, 2);
        a->strides[axis] = step * room;
        first += step < 0 ? -last * a->strides[axis] : 0;
        room += last * llabs(a->strides[axis]);
    }
    p.type = float_type_of(a->dtype);
    char *memory = malloc((size_t)(room * p.type.size));
    if (!memory)
        fail_now("out of memory");
    for (int64_t i = 0; i < room; i++) {
        const uint64_t bits = paint(&p);
        memcpy(memory + i * p.type.size, &bits, (size_t)p.type.size);
    }
    a->memory = memory;
    a->data = memory + first * p.type.size;
}
