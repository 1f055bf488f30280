#include "io/audio_format.h"

#include "core/numeric.h"
#include "io/testing.h"

TEST(raw_formats_are_parsed_and_bounded)
{
	static const char *const bad[] = {"",
	                                  "s16",
	                                  "s16:16000",
	                                  "s16:16000:",
	                                  "u8:8000:1",
	                                  "s16:999:1",
	                                  "s16:384001:1",
	                                  "s16:8000:0",
	                                  "s16:8000:257",
	                                  "s16:8000:1:",
	                                  "s16:8k:1",
	                                  "f32:4294975296:1"};
	struct raw_format format;
	struct error error;

	ck_assert_int_eq(raw_format_parse("s24:44100:6", &format, &error), 0);
	ck_assert(format.encoding == ENCODING_S24 && format.rate_hz == 44100 &&
	          format.channels == 6);
	for (int i = 0; i < COUNT_OF(bad); i++)
		ck_assert_msg(raw_format_parse(bad[i], &format, &error) < 0, "took %s", bad[i]);
}

TEST(the_extension_names_the_container)
{
	ck_assert_int_eq(container_for_path("take.1.FLAC"), CONTAINER_FLAC);
	ck_assert_int_eq(container_for_path("take.pcm"), CONTAINER_RAW);
	ck_assert_int_eq(container_for_path("takes.flac/one"), CONTAINER_WAV);
	ck_assert_int_eq(container_for_path("-"), CONTAINER_WAV);
}

TEST(containers_hold_only_their_encodings)
{
	ck_assert(container_format(CONTAINER_FLAC, ENCODING_S24));
	ck_assert(!container_format(CONTAINER_FLAC, ENCODING_F32));
	ck_assert(!container_format(CONTAINER_OGG, ENCODING_S16));
}
