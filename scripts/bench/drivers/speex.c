/* SpeexDSP's canceller, then its suppressor on each microphone. SIZE is the tail in ms. */
#include "driver.h"

#include <speex/speex_echo.h>
#include <speex/speex_preprocess.h>

#define MAX_MICROPHONES 8
#define MAX_STEP_FRAMES 1024

struct speex {
	int step_frames, microphones;
	SpeexEchoState *canceller;
	SpeexPreprocessState *suppressors[MAX_MICROPHONES];
};

static void step(void *state, const short *reference, short *input)
{
	struct speex *speex = state;
	short residual[MAX_STEP_FRAMES * MAX_MICROPHONES], one[MAX_STEP_FRAMES];

	speex_echo_cancellation(speex->canceller, input, reference, residual);
	for (int microphone = 0; microphone < speex->microphones; microphone++) {
		for (int i = 0; i < speex->step_frames; i++)
			one[i] = residual[i * speex->microphones + microphone];
		speex_preprocess_run(speex->suppressors[microphone], one);
		for (int i = 0; i < speex->step_frames; i++)
			input[i * speex->microphones + microphone] = one[i];
	}
}

int main(int argc, char **argv)
{
	struct driver driver = driver_open(argc, argv);
	int rate_hz = driver.input.samplerate;
	/* Powers of two near 20 ms, which suit its FFT best. */
	struct speex speex = {.step_frames = rate_hz > 16000 ? MAX_STEP_FRAMES : 256,
	                      .microphones = driver.input.channels};

	if (speex.microphones > MAX_MICROPHONES)
		return 1;
	speex.canceller = speex_echo_state_init_mc(speex.step_frames, driver.size * rate_hz / 1000,
	                                           speex.microphones, driver.reference.channels);
	speex_echo_ctl(speex.canceller, SPEEX_ECHO_SET_SAMPLING_RATE, &rate_hz);
	for (int i = 0; i < speex.microphones; i++) {
		speex.suppressors[i] = speex_preprocess_state_init(speex.step_frames, rate_hz);
		speex_preprocess_ctl(speex.suppressors[i], SPEEX_PREPROCESS_SET_ECHO_STATE,
		                     speex.canceller);
	}
	return driver_run(&driver, speex.step_frames, step, &speex);
}
