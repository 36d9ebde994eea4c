/* What the cross sections alone tell of a problem, wherever its materials lie. */
#ifndef TRANSPORT_GROUPS_H
#define TRANSPORT_GROUPS_H

#include "problem.h"

/* Total less all scattering. It is negative where a collision makes more than one particle. */
double absorption_of(const struct material *material, int groups, int group);

/* The neutrons from fission, in all groups. */
double emission_of(const struct material *material, int groups, int group);

/* 1 / (speed dt), or 0 without time. */
double time_rate_of(const struct problem *problem, int group);

/* Whether a neutron from fission can come into a group that fissions. If not, k is 0. */
bool groups_have_chain(const struct problem *problem);

/* Whether some row of scatter exceeds its total. */
bool groups_multiply_by_scattering(const struct problem *problem);

/* Whether all materials lose more than they make in every group. Then k is below 1. */
bool groups_all_decay(const struct problem *problem);

/* The first group whose particles neither leak nor are ever absorbed, or -1. */
int groups_find_trap(const struct problem *problem);

#endif
