/* Vector gathers, and the trial that says whether this CPU gains by them. */
#include "layout/loops.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <stdatomic.h>

enum { TRIAL_RUNS = 256, TRIAL_ROUNDS = 8, VECTOR = 32 };
enum verdict { UNTRIED, THEY_LOSE, THEY_WIN };

__attribute__((target("avx2"))) void gather_runs(const struct series *series, int64_t size)
{
    const void *memory = series->memory;
    const int32_t *offsets = series->offsets;
    const int64_t count = series->count;
    char *packed = series->packed;
    int64_t i = 0;
    for (; size == 4 && i + VECTOR / 4 <= count; i += VECTOR / 4) {
        const __m256i places = _mm256_loadu_si256((const void *)(offsets + i));
        _mm256_storeu_si256((void *)(packed + 4 * i), _mm256_i32gather_epi32(memory, places, 1));
    }
    for (; size == 8 && i + VECTOR / 8 <= count; i += VECTOR / 8) {
        const __m128i places = _mm_loadu_si128((const void *)(offsets + i));
        _mm256_storeu_si256((void *)(packed + 8 * i), _mm256_i32gather_epi64(memory, places, 1));
    }
    for (; i < count; i++)
        copy_any_run(packed + size * i, (const char *)memory + offsets[i], size);
}

bool has_gathers(void)
{
    return __builtin_cpu_supports("avx2");
}

static uint64_t least_cycles(const struct series *series, int64_t size, bool gathers)
{
    uint64_t least = UINT64_MAX;
    for (int round = 0; round < TRIAL_ROUNDS; round++) {
        _mm_lfence();
        const uint64_t start = __rdtsc();
        if (gathers)
            gather_runs(series, size);
        else
            copy_rows_of_runs(series, ONE_ROW, size);
        _mm_lfence();
        const uint64_t cycles = __rdtsc() - start;
        least = cycles < least ? cycles : least;
    }
    return least;
}

/* It takes a few microseconds. The packed bytes are the same either way. */
static enum verdict hold_trial(int64_t size)
{
    if (!has_gathers())
        return THEY_LOSE;
    char memory[TRIAL_RUNS * 8] = {0};
    char packed[TRIAL_RUNS * 8];
    int32_t offsets[TRIAL_RUNS];
    for (int i = 0; i < TRIAL_RUNS; i++)
        offsets[i] = i * 37 % TRIAL_RUNS * 8;
    const struct series series = {.memory = memory,
                                  .offsets = offsets,
                                  .packed = packed,
                                  .packed_step = size,
                                  .count = TRIAL_RUNS};
    const uint64_t single = least_cycles(&series, size, false);
    return least_cycles(&series, size, true) < single - single / 8 ? THEY_WIN : THEY_LOSE;
}

bool gathers_win(int64_t size)
{
    static atomic_int verdicts[2];
    atomic_int *verdict = &verdicts[size == 8];
    if (*verdict == UNTRIED)
        *verdict = hold_trial(size);
    return *verdict == THEY_WIN;
}
#else
void gather_runs(const struct series *series, int64_t size)
{
    copy_rows_of_runs(series, ONE_ROW, size);
}

bool has_gathers(void)
{
    return false;
}

bool gathers_win(int64_t size)
{
    (void)size;
    return false;
}
#endif
