/* A number that tells one problem from another, however their files are laid out. */
#ifndef TRANSPORT_FINGERPRINT_H
#define TRANSPORT_FINGERPRINT_H

#include "problem.h"

uint64_t fingerprint_of(const struct problem *problem);

#endif
