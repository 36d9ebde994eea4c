/* Standing in for a function that the linker's option --wrap names. */
#ifndef SLUICE_TESTS_SUPPORT_WRAP_H
#define SLUICE_TESTS_SUPPORT_WRAP_H

/* Declares real_NAME, and starts the function that stands in for it. */
#define WRAP(type, name, ...)                                                                      \
    type real_##name(__VA_ARGS__) __asm__("__real_" #name);                                        \
    type wrap_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                        \
    type wrap_##name(__VA_ARGS__)

#endif
