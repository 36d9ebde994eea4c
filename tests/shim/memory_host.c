#include "shim/memory.h"

#include "support/test.h"

const bool memory_is_gpu = false;

void memory_open(void)
{
}

void *memory_create(const void *content, size_t bytes)
{
    void *memory = malloc(bytes);
    require(memory, "no memory");
    return memcpy(memory, content, bytes);
}

void memory_destroy(void *memory)
{
    free(memory);
}

void memory_read(void *content, const void *memory, size_t bytes)
{
    memcpy(content, memory, bytes);
}

void memory_write(void *memory, const void *content, size_t bytes)
{
    memcpy(memory, content, bytes);
}

void memory_fill_later(int *memory, int value, size_t count)
{
    for (size_t i = 0; i < count; i++)
        memory[i] = value;
}

bool memory_is_on_gpu(const void *address)
{
    (void)address;
    return false;
}

struct gpu_activity memory_activity(void)
{
    return (struct gpu_activity){0, 0};
}
