/* Defines the function that the linker's --wrap sends our own calls of `name` to. The real one is
 * then called real_<name>. `suffix` is what glibc's headers add to the symbol, such as "64". */
#ifndef HU_TESTS_FAULTS_WRAP_H
#define HU_TESTS_FAULTS_WRAP_H

#define WRAP_AS(suffix, type, name, ...)                              \
    type real_##name(__VA_ARGS__) __asm__("__real_" #name suffix);    \
    type wrapped_##name(__VA_ARGS__) __asm__("__wrap_" #name suffix); \
    type wrapped_##name(__VA_ARGS__)

#define WRAP(...) WRAP_AS("", __VA_ARGS__)

#endif
