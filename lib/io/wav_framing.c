#include "io/wav_framing.h"

#include <sndfile.h>
#include <string.h>

#include "core/numeric.h"

#define CHUNK_HEADER_BYTES 8
#define RIFF_HEADER_BYTES 12
#define DS64_BYTES 28

/* Room for artwork and padding; the header is held in memory until its format is known. */
#define MAX_HEADER_BYTES (64L << 20)

#define UNKNOWN_SIZE 0xFFFFFFFF
#define GSTREAMER_SIZE 0x7FFF0000

/* sox rescales a placeholder with the audio: 96 kHz stereo floats to 8 kHz s16 divide it by 48. */
#define LEAST_RESCALED_SIZE (UNKNOWN_SIZE / 128)

enum format_tag {
	TAG_PCM = 1,
	TAG_FLOAT = 3,
	TAG_ALAW = 6,
	TAG_ULAW = 7,
	TAG_EXTENSIBLE = 0xFFFE,
};

static const struct {
	enum format_tag tag;
	int sample_bytes;
	int subtype;
} codings[] = {
        {TAG_PCM, 1, SF_FORMAT_PCM_U8},  {TAG_PCM, 2, SF_FORMAT_PCM_16},
        {TAG_PCM, 3, SF_FORMAT_PCM_24},  {TAG_PCM, 4, SF_FORMAT_PCM_32},
        {TAG_FLOAT, 4, SF_FORMAT_FLOAT}, {TAG_FLOAT, 8, SF_FORMAT_DOUBLE},
        {TAG_ALAW, 1, SF_FORMAT_ALAW},   {TAG_ULAW, 1, SF_FORMAT_ULAW},
};

/* Sizes as the header declares them. */
struct declared {
	uint64_t riff_bytes, data_bytes;
	bool is_64_bit;
};

static uint64_t get(const unsigned char *bytes, int count)
{
	uint64_t value = 0;

	while (count--)
		value = value << 8 | bytes[count];
	return value;
}

static bool is_tag(const unsigned char *bytes, const char *tag)
{
	return memcmp(bytes, tag, 4) == 0;
}

/* Leaves the subtype at 0 for a coding that is libsndfile's to frame. */
static void parse_format(const unsigned char *body, long size, struct wav_layout *layout)
{
	uint64_t tag = get(body, 2);
	int sample_bytes = (int)divide_up((long)get(body + 14, 2), 8);

	if (tag == TAG_EXTENSIBLE && size >= 26)
		tag = get(body + 24, 2);
	layout->channels = (int)get(body + 2, 2);
	layout->rate_hz = (int)min_long((long)get(body + 4, 4), INT32_MAX);
	layout->frame_bytes = (int)get(body + 12, 2);
	layout->subtype = 0;
	for (int i = 0; i < COUNT_OF(codings); i++)
		if (codings[i].tag == tag && codings[i].sample_bytes == sample_bytes &&
		    layout->frame_bytes == sample_bytes * layout->channels)
			layout->subtype = codings[i].subtype;
}

static void parse_tags(const unsigned char *body, long size, struct wav_layout *layout)
{
	for (long at = 4; at + CHUNK_HEADER_BYTES <= size;) {
		long length = min_long((long)get(body + at + 4, 4), size - at - CHUNK_HEADER_BYTES);

		if (is_tag(body + at, "ICMT") && length < WAV_COMMENT_BYTES) {
			memcpy(layout->comment, body + at + CHUNK_HEADER_BYTES, length);
			layout->comment[length] = '\0';
		}
		at += CHUNK_HEADER_BYTES + round_up(length, 2);
	}
}

/* What sox, GStreamer, arecord and ffmpeg declare when they cannot know. */
static bool is_placeholder(uint64_t size)
{
	return (size >= GSTREAMER_SIZE && size <= 0x80000000) || size >= 0xFFFF0000;
}

static int64_t data_length(const struct declared *declared, long header_bytes, int64_t file_bytes)
{
	bool chunks_follow = declared->riff_bytes + CHUNK_HEADER_BYTES > (uint64_t)header_bytes &&
	                     !is_placeholder(declared->riff_bytes);
	bool wrapped = file_bytes - header_bytes > UNKNOWN_SIZE;

	if (declared->data_bytes == 0 && !chunks_follow)
		return -1;
	if (declared->is_64_bit)
		return declared->data_bytes > INT64_MAX / 2 ? -1 : (int64_t)declared->data_bytes;
	return is_placeholder(declared->data_bytes) || wrapped ? -1 : (int64_t)declared->data_bytes;
}

static int peek_header(struct byte_input *input, long count, const unsigned char **bytes,
                       struct error *error)
{
	if (count > MAX_HEADER_BYTES)
		return error_set(error, "%s: damaged WAV header: no samples in the first %ld MiB",
		                 input->name, MAX_HEADER_BYTES >> 20);

	long held = byte_input_peek(input, count, bytes, error);

	if (held >= 0 && held < count)
		return error_set(error, "%s: truncated in its WAV header", input->name);
	return held < 0 ? -1 : 0;
}

int wav_read_header(struct byte_input *input, struct wav_layout *layout, struct error *error)
{
	const unsigned char *bytes;
	long at = RIFF_HEADER_BYTES, held = byte_input_peek(input, at, &bytes, error);

	if (held < at || !is_tag(bytes + 8, "WAVE") ||
	    !(is_tag(bytes, "RIFF") || is_tag(bytes, "RF64") || is_tag(bytes, "BW64")))
		return held < 0 ? -1 : 0;

	struct declared declared = {.riff_bytes = get(bytes + 4, 4)};

	*layout = (struct wav_layout){0};
	for (;;) {
		if (peek_header(input, at + CHUNK_HEADER_BYTES, &bytes, error) < 0)
			return -1;
		long size = (long)get(bytes + at + 4, 4), body = at + CHUNK_HEADER_BYTES;

		if (is_tag(bytes + at, "data")) {
			if (!declared.is_64_bit)
				declared.data_bytes = size;
			at = body;
			break;
		}
		if (peek_header(input, body + size, &bytes, error) < 0)
			return -1;
		if (is_tag(bytes + at, "fmt ") && size >= 16)
			parse_format(bytes + body, size, layout);
		else if (is_tag(bytes + at, "ds64") && size >= 16)
			declared = (struct declared){get(bytes + body, 8), get(bytes + body + 8, 8),
			                             true};
		else if (is_tag(bytes + at, "LIST") && size >= 4 && is_tag(bytes + body, "INFO"))
			parse_tags(bytes + body, size, layout);
		at = body + round_up(size, 2);
	}
	if (!layout->subtype)
		return 0;
	layout->data_bytes = data_length(&declared, at, input->size);
	layout->may_end_in_tags = !declared.is_64_bit && declared.data_bytes == GSTREAMER_SIZE;
	layout->may_outlast = input->is_pipe && !declared.is_64_bit &&
	                      layout->data_bytes >= LEAST_RESCALED_SIZE &&
	                      declared.riff_bytes < (uint64_t)(at + layout->data_bytes);
	byte_input_skip(input, at);
	return 1;
}

long wav_trailer_bytes(const unsigned char *bytes, long count)
{
	for (long length = 12; length <= min_long(count, WAV_TRAILER_BYTES); length++) {
		const unsigned char *chunk = bytes + count - length;

		if (is_tag(chunk, "LIST") && (long)get(chunk + 4, 4) == length - CHUNK_HEADER_BYTES)
			return length;
	}
	return 0;
}

bool wav_samples_follow(const unsigned char *bytes, long count)
{
	/* Taggers append to a file without counting their bytes in its header. */
	static const char *const starts[] = {"ID3", "id3 ", "TAG", "APET", "LIST", "RIFF"};

	if (count < WAV_TRAILER_BYTES)
		return false;
	for (int i = 0; i < COUNT_OF(starts); i++)
		if (memmem(bytes, 5, starts[i], strlen(starts[i])))
			return false;
	return true;
}

static unsigned char *put(unsigned char *at, uint64_t value, int count)
{
	for (int i = 0; i < count; i++)
		*at++ = (unsigned char)(value >> 8 * i);
	return at;
}

static unsigned char *put_tag(unsigned char *at, const char *tag)
{
	return mempcpy(at, tag, 4);
}

static unsigned char *put_chunk(unsigned char *at, const char *tag, uint64_t size)
{
	return put(put_tag(at, tag), size, 4);
}

static unsigned char *put_format(unsigned char *at, const struct wav_layout *layout)
{
	bool is_float = encoding_is_float(encoding_for_subtype(layout->subtype));

	/* sox wants the longer form for floats. */
	at = put_chunk(at, "fmt ", is_float ? 18 : 16);
	at = put(at, is_float ? TAG_FLOAT : TAG_PCM, 2);
	at = put(at, layout->channels, 2);
	at = put(at, layout->rate_hz, 4);
	at = put(at, (uint64_t)layout->rate_hz * layout->frame_bytes, 4);
	at = put(at, layout->frame_bytes, 2);
	at = put(at, 8 * layout->frame_bytes / layout->channels, 2);
	return is_float ? put(at, 0, 2) : at;
}

static unsigned char *put_comment(unsigned char *at, const char *comment)
{
	long size = round_up((long)strlen(comment) + 1, 2);

	at = put_tag(put_chunk(at, "LIST", 4 + CHUNK_HEADER_BYTES + size), "INFO");
	at = put_chunk(at, "ICMT", size);
	memcpy(at, comment, strlen(comment) + 1);
	return at + size;
}

long wav_build_header(unsigned char header[WAV_MAX_HEADER_BYTES], const struct wav_layout *layout,
                      bool patchable)
{
	unsigned char *spare = header + RIFF_HEADER_BYTES, *at = spare;
	int64_t data_bytes = layout->data_bytes;

	memset(header, 0, WAV_MAX_HEADER_BYTES);
	if (patchable)
		at = put_chunk(at, "JUNK", DS64_BYTES) + DS64_BYTES;
	at = put_format(at, layout);
	if (layout->comment[0])
		at = put_comment(at, layout->comment);

	int64_t riff_bytes = at - header + round_up(data_bytes, 2);
	bool fits = data_bytes >= 0 && riff_bytes < UNKNOWN_SIZE;
	bool is_rf64 = patchable && data_bytes >= 0 && !fits;

	put_tag(put_chunk(header, is_rf64 ? "RF64" : "RIFF", fits ? riff_bytes : UNKNOWN_SIZE),
	        "WAVE");
	if (is_rf64) {
		spare = put(put_chunk(spare, "ds64", DS64_BYTES), riff_bytes, 8);
		put(put(spare, data_bytes, 8), data_bytes / layout->frame_bytes, 8);
	}
	return put_chunk(at, "data", fits ? data_bytes : UNKNOWN_SIZE) - header;
}
