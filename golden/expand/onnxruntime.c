#include "golden/expand/rules.h"

hu_list_text hu_onnxruntime_refusal(const hu_meaning *meaning, hu_dtype dtype)
{
    (void)meaning, (void)dtype;
    return (hu_list_text){""};
}
