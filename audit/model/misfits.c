#include "audit/model/misfits.h"

#include <math.h>

#include "oracle/base/integers.h"
#include "oracle/convert.h"

void hu_note_misfit(const hu_tensor *tensor, hu_misfit *misfit)
{
    const hu_format *format = hu_dtype_format(tensor->dtype);
    if (!format || format == &hu_float16)
        return;
    const double top = hu_largest_value(&hu_float16);
    const double first_too_large = top + hu_spacing_at(&hu_float16, top) / 2;
    const int64_t elements = hu_shape_elements(&tensor->shape);
    int64_t overflows = 0;
    for (int64_t first = 0; first < elements; first += HU_CHUNK) {
        const int64_t count = hu_min(HU_CHUNK, elements - first);
        double values[HU_CHUNK];
        hu_tensor_read_reals(tensor, first, count, values);
        for (int64_t i = 0; i < count; i++) {
            const double size = isfinite(values[i]) ? fabs(values[i]) : 0;
            overflows += size >= first_too_large;
            misfit->largest = size > misfit->largest ? size : misfit->largest;
        }
    }
    misfit->overflows = hu_max(misfit->overflows, overflows);
    misfit->is_tiny = misfit->largest > 0 && misfit->largest < hu_smallest_normal(&hu_float16);
}
