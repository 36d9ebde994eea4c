/* Coroutines: switching between stacks within one thread. */
#ifndef SLUICE_SIM_CONTEXT_H
#define SLUICE_SIM_CONTEXT_H

#include <setjmp.h>
#include <stdbool.h>
#include <ucontext.h>

/* Where a coroutine stopped. All zeros stands for the thread's own stack. */
struct context {
    bool can_jump;
    jmp_buf jump;
    void (*main)(struct context *context); /* must not return */
    struct context *starter;
    const void *stack;
    size_t stack_bytes;
    void *sanitizer;
    ucontext_t registers;
};

/* `index` counts the coroutines. Returns false if there is no memory. */
bool context_open(struct context *context, int index, void (*main)(struct context *context));
void context_close(struct context *context);
void context_switch(struct context *from, struct context *to);

#endif
