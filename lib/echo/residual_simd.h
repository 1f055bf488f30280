/* What the two suppressors share. */
#ifndef ECHO_RESIDUAL_SIMD_H
#define ECHO_RESIDUAL_SIMD_H

#include "echo/complex_simd.h"
#include "echo/residual_kernels.h"

SIMD_INLINE vfloat predicted(const struct residual_model *model, const struct residual_frame *frame,
                             int lane)
{
	vfloat echo = {0};

#pragma GCC unroll 8
	for (int c = 0; c < CUES; c++)
		echo += l_load(&model->share[c], lane) * l_load(&frame->cue[c], lane);
	return echo;
}

/* The powers in a band at one moment. */
struct mixture {
	vfloat total, echo, background;
};

/*
 * A Wiener gain under near-end speech, and a deep one without it. Noise makes up for the
 * background that the gain takes, so that nothing pumps.
 */
SIMD_INLINE vcomplex suppressed(vcomplex residual, struct mixture power,
                                const struct gain_rule *rule, float near, vcomplex noise)
{
	vfloat talking = v_max(1 - rule->overestimate * power.echo / (power.total + TINY_POWER),
	                       v_splat(rule->floor));
	vfloat alone = v_min(talking, power.background / (power.background + 30.f * power.echo));
	vfloat gain = alone + near * (talking - alone);
	/* Half of a random spectrum's power is lost in synthesis. */
	vfloat fill = v_sqrt(1.4f * v_min(power.background, 4 * power.total) *
	                     v_max(1 - gain * gain, v_splat(0)));

	return c_add(c_scale(residual, gain), c_scale(noise, fill));
}

#endif
