/* A level in dB at listed frequencies: a microphone's calibration, or a target. */
#ifndef DSP_FREQUENCY_RESPONSE_H
#define DSP_FREQUENCY_RESPONSE_H

struct frequency_response {
	long count;
	double *hz; /* from 0 up, never falling */
	double *db;
};

/*
 * Straight lines over log frequency, or over frequency from a point at 0 Hz; level beyond the
 * ends. A response without points is 0 dB everywhere.
 */
double frequency_response_db(const struct frequency_response *response, double hz);

void frequency_response_free(struct frequency_response *response);

#endif
