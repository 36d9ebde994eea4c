#include "anderson.h"

#include <math.h>

/* The products are only so accurate; this keeps dependent residuals from spoiling the weights. */
#define RIDGE 1e-14

/* The long steps between landmarks span the slowest modes, which the last few guesses miss. */
enum { LANDMARK_GAP = 10, PLACES_A_LANDMARK = 3 };

static int least_needed(const struct anderson *anderson)
{
    int oldest[2] = {-1, -1}; /* of the ordinary guesses, and of the landmarks */
    int landmarks = 0;
    for (int i = 0; i < anderson->count; i++) {
        const bool is_landmark =
            anderson->keeps_landmarks && anderson->numbers[i] % LANDMARK_GAP == 0;
        int *known = &oldest[is_landmark];
        landmarks += is_landmark;
        if (*known < 0 || anderson->numbers[i] < anderson->numbers[*known])
            *known = i;
    }
    return oldest[landmarks > anderson->capacity / PLACES_A_LANDMARK];
}

void anderson_advance(struct anderson *anderson)
{
    const bool is_full = anderson->count == anderson->capacity;
    anderson->newest = is_full ? least_needed(anderson) : anderson->count++;
    anderson->numbers[anderson->newest] = anderson->guesses++;
}

void anderson_record(struct anderson *anderson, const double products[])
{
    for (int other = 0; other < anderson->count; other++)
        anderson->products[anderson->newest][other] = anderson->products[other][anderson->newest] =
            products[other];
}

/* Cholesky's factor of the cosines between the residuals. False if it has none. */
static bool factor(const struct anderson *anderson, const double norms[], double ridge,
                   double lower[][MOST_HISTORY])
{
    for (int i = 0; i < anderson->count; i++) {
        for (int j = 0; j <= i; j++) {
            double rest = i == j ? 1 + ridge : anderson->products[i][j] / norms[i] / norms[j];
            for (int k = 0; k < j; k++)
                rest -= lower[i][k] * lower[j][k];
            if (i == j && !(rest > ridge / 2))
                return false;
            lower[i][j] = i == j ? sqrt(rest) : rest / lower[j][j];
        }
    }
    return true;
}

static void solve(int count, double lower[][MOST_HISTORY], double values[])
{
    for (int i = 0; i < count; i++) {
        for (int k = 0; k < i; k++)
            values[i] -= lower[i][k] * values[k];
        values[i] /= lower[i][i];
    }
    for (int i = count - 1; i >= 0; i--) {
        for (int k = i + 1; k < count; k++)
            values[i] -= lower[k][i] * values[k];
        values[i] /= lower[i][i];
    }
}

void anderson_weights(const struct anderson *anderson, double weights[])
{
    const int count = anderson->count;
    double norms[MOST_HISTORY] = {0};
    double lower[MOST_HISTORY][MOST_HISTORY] = {{0}};
    for (int i = 0; i < count; i++) {
        norms[i] = sqrt(anderson->products[i][i]);
        weights[i] = i == anderson->newest;
    }

    double ridge = RIDGE;
    while (ridge < 1 && !factor(anderson, norms, ridge, lower))
        ridge *= 100;
    if (ridge >= 1 || count == 1)
        return;

    const double unit = norms[anderson->newest];
    double sum = 0;
    for (int i = 0; i < count; i++)
        weights[i] = unit / norms[i];
    solve(count, lower, weights);
    for (int i = 0; i < count; i++) {
        weights[i] *= unit / norms[i];
        sum += weights[i];
    }
    for (int i = 0; i < count; i++)
        weights[i] /= sum;
}
