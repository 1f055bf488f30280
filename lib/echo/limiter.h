/* The last guard: holds the output under the microphone, where a transform has smeared an onset. */
#ifndef ECHO_LIMITER_H
#define ECHO_LIMITER_H

/* A zeroed one is ready for use. */
struct limiter {
	double mic_energy; /* of a recent block, fading */
	float cut;         /* 1 less the gain, at the end of the last block */
};

void limiter_apply(struct limiter *limiter, const float *mic, float *out, long frames);

#endif
