/*
 * WebRTC's echo canceller and none of its other processing, with the extended filter and its own
 * delay estimate. Its tail is fixed at 128 ms, so SIZE has no effect.
 */
#include "driver.h"

#include <algorithm>
#include <vector>

#include <webrtc/modules/audio_processing/include/audio_processing.h>

namespace
{

/* Ten milliseconds, with one array a channel. */
struct Step {
	webrtc::StreamConfig shape;
	std::vector<float> samples;
	std::vector<float *> channels;

	explicit Step(const SF_INFO &info)
	    : shape(info.samplerate, info.channels), samples(shape.num_samples())
	{
		for (int channel = 0; channel < info.channels; channel++)
			channels.push_back(&samples[channel * shape.num_frames()]);
	}

	float *const *take(const short *interleaved)
	{
		for (size_t channel = 0; channel < channels.size(); channel++)
			for (size_t i = 0; i < shape.num_frames(); i++)
				channels[channel][i] =
				        interleaved[i * channels.size() + channel] / 32768.0f;
		return channels.data();
	}

	void give(short *interleaved) const
	{
		for (size_t channel = 0; channel < channels.size(); channel++)
			for (size_t i = 0; i < shape.num_frames(); i++)
				interleaved[i * channels.size() + channel] =
				        32767 * std::clamp(channels[channel][i], -1.0f, 1.0f);
	}
};

struct Canceller {
	webrtc::AudioProcessing *processing;
	Step far, near;
};

void step(void *state, const short *reference, short *input)
{
	auto &[processing, far, near] = *static_cast<Canceller *>(state);
	float *const *played = far.take(reference), *const *heard = near.take(input);

	processing->set_stream_delay_ms(0);
	if (processing->ProcessReverseStream(played, far.shape, far.shape, played) ||
	    processing->ProcessStream(heard, near.shape, near.shape, heard))
		abort();
	near.give(input);
}

} // namespace

int main(int argc, char **argv)
{
	struct driver driver = driver_open(argc, argv);
	webrtc::Config config;

	config.Set(new webrtc::ExtendedFilter(true));
	config.Set(new webrtc::DelayAgnostic(true));

	Canceller canceller = {webrtc::AudioProcessing::Create(config), Step(driver.reference),
	                       Step(driver.input)};

	canceller.processing->echo_cancellation()->Enable(true);
	return driver_run(&driver, canceller.near.shape.num_frames(), step, &canceller);
}
