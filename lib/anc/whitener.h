/* The inverse of the filtered reference's covariance, over all taps of all the filters. */
#ifndef ANC_WHITENER_H
#define ANC_WHITENER_H

#include "anc/observer.h"

/* The past of the filtered reference that whitener_listen reads. */
#define WHITENER_PAST 1024

struct whitener;

struct whitener *whitener_create(struct arena *arena, int filters, long taps);

/*
 * Call for every block. `ridge` is relative to the power. Returns the power of one filter's
 * input, summed over the microphones, to which whitener_apply is relative; 0 if it is not ready.
 */
double whitener_listen(struct whitener *whitener, const struct observer *observer, double ridge);

/* out = power times the inverse times `in`. Both are shaped like the weights. */
void whitener_apply(struct whitener *whitener, const struct paths *in, struct paths *out);

#endif
