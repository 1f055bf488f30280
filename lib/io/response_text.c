#include "io/response_text.h"

#include <string.h>

#include "core/memory.h"
#include "core/numeric.h"
#include "io/number_table.h"

#define MAX_LEVEL_DB 400
#define MIN_POINT_HZ 1e-6
#define MAX_POINT_HZ 1e7

static double hz_per_unit(const char *heading)
{
	static const char *const spellings[] = {"(kHz)", "[kHz]", "_kHz"};

	for (int i = 0; i < COUNT_OF(spellings); i++)
		if (strcasestr(heading, spellings[i]))
			return 1000;
	return 1;
}

static int check_points(const struct number_table *table, bool falling, const char *name,
                        struct error *error)
{
	if (table->rows < 2)
		return error_set(error, "%s: has one point; a response needs two or more", name);
	for (long i = 0; i < table->rows; i++) {
		const double *row = table->values + i * table->columns;
		double before = i ? row[-table->columns] : row[0];

		if (row[0] != 0 && (row[0] < MIN_POINT_HZ || row[0] > MAX_POINT_HZ))
			return error_set(error,
			                 "%s: line %ld: %g is not a frequency; the columns are "
			                 "Hz, then dB",
			                 name, table->lines[i], row[0]);
		if (falling ? row[0] > before : row[0] < before)
			return error_set(error,
			                 "%s: line %ld: %g Hz is out of order after %g Hz; the "
			                 "columns are Hz, then dB",
			                 name, table->lines[i], row[0], before);
		if (fabs(row[1]) > MAX_LEVEL_DB)
			return error_set(error, "%s: line %ld: a level of %g dB is beyond %d dB",
			                 name, table->lines[i], row[1], MAX_LEVEL_DB);
	}
	return 0;
}

int response_text_parse(const unsigned char *bytes, long count, const char *name,
                        struct frequency_response *response, struct error *error)
{
	struct number_table table;

	if (number_table_parse(bytes, count, name, 2, &table, error) < 0)
		return -1;

	long last = table.rows - 1;
	bool falling = table.values[last * table.columns] < table.values[0];
	double unit = hz_per_unit(table.heading);
	int status = check_points(&table, falling, name, error);

	if (status == 0) {
		response->count = table.rows;
		response->hz = memory_alloc(table.rows, sizeof *response->hz);
		response->db = memory_alloc(table.rows, sizeof *response->db);
		for (long i = 0; i <= last; i++) {
			const double *row = table.values + (falling ? last - i : i) * table.columns;

			response->hz[i] = unit * row[0];
			response->db[i] = row[1];
		}
	}
	number_table_free(&table);
	return status;
}

int response_text_read(const char *path, struct frequency_response *response, struct error *error)
{
	struct byte_input *input = byte_input_open(path, error);
	const unsigned char *bytes;

	if (!input)
		return -1;

	long count = text_peek_all(input, &bytes, error);
	int status =
	        count < 0 ? -1 : response_text_parse(bytes, count, input->name, response, error);

	byte_input_close(input);
	return status;
}
