/* The geometry of a sliding window, for one to three spatial axes: how many outputs there are, and
 * what padding they need. docs/semantics.md gives the formulas. */
#ifndef HU_OPS_WINDOW_H
#define HU_OPS_WINDOW_H

#include "ops/attribute.h"
#include "ops/liberty.h"
#include "oracle/base/text.h"
#include "oracle/sum.h"

#define HU_LARGEST_STEP INT64_C(0x7fffffff) /* of any number in a window's attributes */

/* In the order of the words of HU_PADDING_ATTRIBUTE and HU_LAYOUT_ATTRIBUTE. */
typedef enum hu_padding { HU_PAD_VALID, HU_PAD_SAME, HU_PAD_SAME_LOWER, HU_PAD_GIVEN } hu_padding;
typedef enum hu_layout { HU_CHANNELS_FIRST, HU_CHANNELS_LAST } hu_layout;

#define HU_PADDING_ATTRIBUTE                                                                      \
    {                                                                                             \
        {"padding", "P[,P]|T,L,B,R|same|same_lower|valid", "zeros around the input"}, HU_NUMBERS, \
            0, INT64_MAX, "valid|same|same_lower", .defaults = {"0"},                             \
    }
#define HU_DILATION_ATTRIBUTE                                                                  \
    {                                                                                          \
        {"dilation", "D[,D]", "distance between the kernel's taps"}, HU_NUMBERS, 1, INT64_MAX, \
            .defaults = {"1"},                                                                 \
    }
#define HU_LAYOUT_ATTRIBUTE                                                                \
    {                                                                                      \
        {"layout", "nchw|nhwc", "order of the axes of the input and the output"}, HU_WORD, \
            .words = "nchw|nhwc", .defaults = {"nchw", [HU_LIKE_TF] = "nhwc"},             \
    }

/* ONNX's attributes, which come first in a descriptor. Only a pool has the last. */
enum {
    HU_WINDOW_KERNEL,
    HU_WINDOW_STRIDES,
    HU_WINDOW_PADS,
    HU_WINDOW_DILATIONS,
    HU_WINDOW_AUTO_PAD,
    HU_CONV_ATTRIBUTE_COUNT,
    HU_WINDOW_CEIL_MODE = HU_CONV_ATTRIBUTE_COUNT,
    HU_POOL_ATTRIBUTE_COUNT
};

/* clang-format off */
#define HU_PADS_AND_DILATIONS                                                                      \
    [HU_WINDOW_PADS] = {{"pads", "P[,P...]", "padding before each axis, then after each"},         \
                        HU_NUMBERS, 0, INT64_MAX, .defaults = {"0"}},                        \
    [HU_WINDOW_DILATIONS] = {{"dilations", "D[,D...]", "distance between the kernel's taps"},      \
                             HU_NUMBERS, 1, INT64_MAX, .defaults = {"1"}},                   \
    [HU_WINDOW_AUTO_PAD] = {{"auto-pad", "valid|same_upper|same_lower|notset",                     \
                             "work out the padding; notset takes --pads"},                         \
                            HU_WORD, .words = "valid|same_upper|same_lower|notset",                \
                            .defaults = {"notset"}}
#define HU_CONV_ATTRIBUTES                                                                         \
    [HU_WINDOW_KERNEL] = {{"kernel-shape", "K[,K...]", "size of the kernel, which w must have"},   \
                          HU_NUMBERS, 1, INT64_MAX},                                         \
    [HU_WINDOW_STRIDES] = {{"strides", "S[,S...]", "distance between windows"},                    \
                           HU_NUMBERS, 1, INT64_MAX, .defaults = {"1"}},                     \
    HU_PADS_AND_DILATIONS
#define HU_GROUP_ATTRIBUTE                                                                         \
    {{"group", "G", "channel groups"}, HU_NUMBER, 1, HU_MAX_ELEMENTS, .defaults = {"1"}}
#define HU_POOL_ATTRIBUTES                                                                         \
    [HU_WINDOW_KERNEL] = {{"kernel-shape", "K[,K...]", "size of the window (required)"},           \
                          HU_NUMBERS, 1, INT64_MAX},                                         \
    [HU_WINDOW_STRIDES] = {{"strides", "S[,S...]|kernel", "distance between windows"},             \
                           HU_NUMBERS, 1, INT64_MAX, "kernel",                               \
                           {"kernel", [HU_LIKE_ONNX] = "1"}},                                      \
    HU_PADS_AND_DILATIONS,                                                                         \
    [HU_WINDOW_CEIL_MODE] = {{"ceil-mode", NULL, "keep a last window that overhangs"},             \
                             HU_SWITCH, .defaults = {"false"}}
/* clang-format on */

typedef struct hu_window_axis {
    int64_t length;
    int64_t kernel;
    int64_t stride;
    int64_t dilation;
    int64_t pad_begin; /* given, or worked out for the SAME modes; negative where a reading crops */
    int64_t pad_end;
    int64_t output_padding; /* of a transposed window */
    /* Worked out by hu_window_resolve: */
    int64_t span;
    int64_t outputs;
    bool dropped_last; /* ceil mode's last window would have started beyond the input */
} hu_window_axis;

typedef struct hu_window {
    int rank;
    hu_layout layout;
    hu_padding padding;
    bool ceil_mode;
    bool is_onnx;       /* the operator has ONNX's attributes, and so no --layout */
    bool is_transposed; /* the pads then come off the output, and pad_end may be negative */
    hu_window_axis axes[HU_MAX_WINDOWS];
} hu_window;

/* Where the channels are in a tensor of this layout, and where its spatial axes start. */
int hu_channel_axis(const hu_window *window);
int hu_first_spatial_axis(const hu_window *window);

const char *hu_window_axis_name(const hu_window *window, int axis);
const char *hu_padding_name(hu_padding padding);

/* Checks the rank of `input` and takes the spatial lengths from it. Needs rank and layout. */
hu_status hu_window_take_input(hu_context *ctx, hu_window *window, const hu_shape *input);

/* One number for each axis, from a flag that gives them all, or one for all. */
hu_status hu_window_numbers(hu_context *ctx, const hu_window *window, const char *flag,
                            const hu_value *value, int64_t *numbers);

/* Completes the geometry from the kernel's size and three flags. */
hu_status hu_window_resolve(hu_context *ctx, hu_window *window, const int64_t *kernel,
                            const hu_value *stride, const hu_value *dilation,
                            const hu_value *padding);

struct hu_call;
struct hu_meaning;

/* Each fills in the meaning's window and other readings, from a call with HU_POOL_ATTRIBUTES or
 * HU_CONV_ATTRIBUTES whose first input is [N, C, one to three axes]. That of a pool also gives the
 * shape. A convolution's weights are its second input, with the kernel from their third axis on. */
hu_status hu_window_of_pool(hu_context *ctx, const struct hu_call *call,
                            struct hu_meaning *meaning);
hu_status hu_window_of_conv(hu_context *ctx, const struct hu_call *call,
                            struct hu_meaning *meaning);

/* The part of hu_window_of_conv that a transposed convolution shares: all but the outputs, and the
 * pads of the SAME modes. */
hu_status hu_window_take_weights(hu_context *ctx, const struct hu_call *call, hu_window *window);

/* Puts back the windows that ceil mode dropped, if the call asks for that reading. */
void hu_window_read_last(const struct hu_call *call, hu_window *window);

/* Notes that `reading` would differ, and tells whether the call asks for it. */
bool hu_offer_reading(struct hu_meaning *meaning, hu_liberty reading);

/* How far the last window reaches beyond the padded input; negative if it stops short. */
int64_t hu_window_overhang(const hu_window_axis *axis);

hu_shape hu_window_output_shape(const hu_window *window, int64_t batch, int64_t channels);

/* A convolution's bias, which may be NULL, has one number for each output channel. */
hu_status hu_check_channel_bias(hu_context *ctx, const hu_tensor *bias, int64_t channels);

/* Appends the spatial output axes and the taps to a sum whose `a` is `input`. `tap_strides` are the
 * kernel's strides in b, or NULL. */
void hu_window_add_to_sum(const hu_window *window, const hu_tensor *input,
                          const int64_t *tap_strides, hu_sum *sum);

/* The arithmetic of one axis, as lines that each start with `indent`. */
void hu_window_explain(const hu_window *window, int axis, const char *indent, hu_text *text);

#endif
