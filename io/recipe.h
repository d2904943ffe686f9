/* Reads and checks `KIND[(ARGS)]:SHAPE[:TYPE]`, the description of generated data. */
#ifndef HU_IO_RECIPE_H
#define HU_IO_RECIPE_H

#include "oracle/literal.h"

typedef enum hu_recipe_kind {
    HU_RECIPE_NORMAL,
    HU_RECIPE_UNIFORM,
    HU_RECIPE_INT,
    HU_RECIPE_CONST,
    HU_RECIPE_HARMONIC
} hu_recipe_kind;

typedef struct hu_recipe {
    hu_recipe_kind kind;
    hu_dtype dtype;
    hu_shape shape;
    union {
        struct {
            double mean, deviation;
        } normal;
        struct {
            double low, width;
            double least, greatest; /* the values of the type that results are kept between */
        } uniform;
        struct {
            hu_int128 low, count;
        } integers;
        uint64_t constant_bits;
    };
} hu_recipe;

/* The length of the KIND that `text` starts with, if '(', ':' or the end follows it; else 0. */
size_t hu_recipe_kind_length(const char *text);

hu_status hu_parse_recipe(hu_context *ctx, const char *text, hu_recipe *recipe);

#endif
