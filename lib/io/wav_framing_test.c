#include "io/wav_framing.h"

#include <sndfile.h>

#include "core/numeric.h"
#include "io/testing.h"

static const struct wav_layout stereo = {
        .rate_hz = 48000, .channels = 2, .subtype = SF_FORMAT_PCM_16, .frame_bytes = 4};

/* The size that a reader takes from the header that we build for `data_bytes`. */
static int64_t size_read_back(int64_t data_bytes, bool patchable, const char *signature)
{
	unsigned char header[WAV_MAX_HEADER_BYTES];
	struct wav_layout layout = stereo;
	struct error error;

	layout.data_bytes = data_bytes;

	long length = wav_build_header(header, &layout, patchable);
	struct byte_input *input = byte_input_open(test_pipe(header, length), &error);

	ck_assert_int_eq(length, patchable ? 80 : 44);
	ck_assert_mem_eq(header, signature, 4);
	ck_assert_int_eq(wav_read_header(input, &layout, &error), 1);
	ck_assert_int_eq(input->position, length);
	byte_input_close(input);
	return layout.data_bytes;
}

TEST(a_file_becomes_rf64_past_4_gib)
{
	ck_assert_int_eq(size_read_back(4000, true, "RIFF"), 4000);
	ck_assert_int_eq(size_read_back(3L << 30, true, "RIFF"), 3L << 30);
	ck_assert_int_eq(size_read_back(5L << 30, true, "RF64"), 5L << 30);
}

TEST(a_pipe_declares_no_size_that_it_cannot_state)
{
	ck_assert_int_eq(size_read_back(4000, false, "RIFF"), 4000);
	ck_assert_int_eq(size_read_back(-1, false, "RIFF"), -1);
	ck_assert_int_eq(size_read_back(5L << 30, false, "RIFF"), -1);
}

TEST(the_longest_comment_fits)
{
	unsigned char header[WAV_MAX_HEADER_BYTES];
	struct wav_layout layout = stereo;

	layout.subtype = SF_FORMAT_FLOAT;
	memset(layout.comment, 'x', WAV_COMMENT_BYTES - 1);
	ck_assert_int_le(wav_build_header(header, &layout, true), WAV_MAX_HEADER_BYTES);
}

TEST(another_format_is_left_untouched)
{
	struct wav_layout layout;
	struct error error;
	struct byte_input *input = byte_input_open(test_pipe("RIFF\0\0\0\0AVI LIST", 16), &error);

	ck_assert_int_eq(wav_read_header(input, &layout, &error), 0);
	ck_assert_int_eq(input->position, 0);
	byte_input_close(input);
}
