/* The gain that brings the seats' mean level to the target, within the limit on boost. */
#ifndef INVERSE_CORRECTION_H
#define INVERSE_CORRECTION_H

#include "inverse/task.h"

/* The curve averages 0 dB in the band, and is 0 dB away from it. */
void correction_curve(const struct inverse_task *task, double max_boost_db, double *gain_db);

#endif
