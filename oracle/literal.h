/* Numbers and shapes as they are written in a SOURCE or a flag. */
#ifndef HU_ORACLE_LITERAL_H
#define HU_ORACLE_LITERAL_H

#include "oracle/tensor.h"

/* Holds every value of every integer type. */
__extension__ typedef __int128 hu_int128;

/* "2x3", a list such as "2,3" or "[2,3]", or "scalar" for no axes. */
hu_status hu_parse_shape(hu_context *ctx, const char *text, hu_shape *shape);

/* The bits of a decimal or hexadecimal number, inf or nan, rounded once to nearest even. */
hu_status hu_parse_real(hu_context *ctx, const char *text, const hu_format *format, uint64_t *bits);

/* A number whose value is whole ("12", "1e3"), from -2^64 to 2^64; also true and false. */
hu_status hu_parse_whole(hu_context *ctx, const char *text, hu_int128 *value);

/* Whether the type holds every whole number from `first` to `last`. */
bool hu_holds_wholes(hu_dtype dtype, hu_int128 first, hu_int128 last);

/* A number's bits: rounded once to a float type, while any other type must hold it. */
hu_status hu_parse_element(hu_context *ctx, const char *text, hu_dtype dtype, uint64_t *bits);

#endif
