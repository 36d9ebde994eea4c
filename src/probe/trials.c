#include "probe/trials.h"

#include <stdlib.h>
#include <string.h>

enum { PERTURBATION = 3, LEAST_PERTURBED = 16 };

static int add_size(int64_t size, bool is_perturbed, int64_t sizes[], int count)
{
    const int64_t reach = is_perturbed && size >= LEAST_PERTURBED ? PERTURBATION : 0;
    for (int64_t near = size - reach; near <= size + reach && count < MOST_SIZES;
         near += PERTURBATION)
        sizes[count++] = near;
    return count;
}

int trial_sizes(int64_t largest, bool is_perturbed, int64_t sizes[MOST_SIZES])
{
    int count = 0;
    for (int64_t power = 1; power <= largest; power *= 2) {
        count = add_size(power, is_perturbed, sizes, count);
        if (power > 1 && power + power / 2 <= largest)
            count = add_size(power + power / 2, is_perturbed, sizes, count);
    }
    return count;
}

static int rising(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

struct spread spread_of_times(double seconds[], int count)
{
    qsort(seconds, (size_t)count, sizeof *seconds, rising);
    return (struct spread){seconds[0], (seconds[(count - 1) / 2] + seconds[count / 2]) / 2,
                           seconds[count - 1], count};
}

struct spread spread_as_rate(struct spread times, double amount)
{
    return (struct spread){amount / times.best, amount / times.median, amount / times.worst,
                           times.trials};
}

static uint64_t word_at(int64_t offset, uint64_t seed)
{
    const uint64_t product = ((uint64_t)offset + (seed << 32) + 1) * UINT64_C(0x9e3779b97f4a7c15);
    return (product ^ product >> 32) + seed;
}

void pattern_write(void *bytes, int64_t count, uint64_t seed)
{
    for (int64_t offset = 0; offset < count; offset += 8) {
        const uint64_t word = word_at(offset, seed);
        if (offset + 8 <= count) /* a constant size makes it one instruction */
            memcpy((char *)bytes + offset, &word, 8);
        else
            memcpy((char *)bytes + offset, &word, (size_t)(count - offset));
    }
}

bool pattern_holds(const void *bytes, int64_t count, uint64_t seed)
{
    for (int64_t offset = 0; offset < count; offset += 8) {
        const uint64_t word = word_at(offset, seed);
        const char *found = (const char *)bytes + offset;
        if (offset + 8 <= count ? memcmp(found, &word, 8) != 0
                                : memcmp(found, &word, (size_t)(count - offset)) != 0)
            return false;
    }
    return true;
}
