/*
 * A comma may part fields or mark decimals. The text is read both ways, and stands if exactly one
 * way gives a table.
 */
#include "io/number_table.h"

#include <ctype.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/limits.h"
#include "core/memory.h"
#include "core/numeric.h"

#define BLANKS " \t\f\v\x1a"
#define PADDING BLANKS "\"';|"
#define DIGITS "0123456789"
#define MAX_NUMBER_BYTES 400

/* Spreadsheets' error cells, and the first two bytes of a full-width digit. */
static const char *const damaged_starts[] = {"#DIV/", "#N/A",    "#NAME?",  "#NUM!",
                                             "#REF!", "#VALUE!", "\xef\xbc"};

enum line_kind {
	LINE_BLANK,
	LINE_COMMENT,
	LINE_WORDS,
	LINE_NUMBERS
};

/* Lines follow one another, each ended by a zero. */
struct lines {
	char *text, *end;
	const char *name;
};

struct reading {
	bool decimal_comma;
	int min_columns;
	struct number_table table;
	const char *first_comma_row; /* NULL if no row of numbers has a comma */
	long first_comma_line;
	long failed_line; /* 0 if the reading stands */
	struct error error;
};

static bool is_utf16(const unsigned char *bytes, long count)
{
	return count >= 2 && (!memcmp(bytes, "\xff\xfe", 2) || !memcmp(bytes, "\xfe\xff", 2));
}

bool bytes_are_text(const unsigned char *bytes, long count)
{
	return is_utf16(bytes, count) || (count > 0 && !memchr(bytes, 0, count));
}

long text_peek_all(struct byte_input *input, const unsigned char **bytes, struct error *error)
{
	long held = 0;

	for (long wanted = 0; held >= wanted;) {
		if (held > MAX_TEXT_BYTES)
			return error_set(error, "%s: is over the limit of %ld MiB of text",
			                 input->name, MAX_TEXT_BYTES >> 20);
		wanted = min_long(2 * held, MAX_TEXT_BYTES) + 1;
		held = byte_input_peek(input, wanted, bytes, error);
		if (held < 0 || !bytes_are_text(*bytes, held))
			break;
	}
	return held;
}

/* Returns the length as UTF-8, or -1. */
static long decode_utf16(char *to, size_t room, const unsigned char *bytes, size_t count)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	char *from = (char *)bytes, *end = to;

	if ((intptr_t)converter == -1)
		return -1;
	iconv(converter, &from, &count, &end, &room);
	iconv_close(converter);
	return count ? -1 : end - to;
}

/* Ends lines with zeros, and puts ASCII for the signs that editors bring into numbers. */
static char *split_lines(char *text)
{
	static const struct {
		const char *from;
		char to;
	} plain[] = {{"\r\n", 0},     {"\r", 0},       {"\n", 0},      {"\ufeff", ' '},
	             {"\u00a0", ' '}, {"\u2212", '-'}, {"\u2013", '-'}};
	char *to = text;

	for (const char *from = text; *from; to++) {
		int length = 1;
		char next = *from;

		for (int i = 0; !isprint((unsigned char)*from) && i < COUNT_OF(plain); i++) {
			if (!strncmp(from, plain[i].from, strlen(plain[i].from))) {
				length = (int)strlen(plain[i].from);
				next = plain[i].to;
				break;
			}
		}
		from += length;
		*to = next;
	}
	*to = 0;
	return to;
}

static int decode_lines(const unsigned char *bytes, long count, struct lines *lines,
                        struct error *error)
{
	long room = count + count / 2;

	lines->text = memory_resize(NULL, room + 1, 1);
	if (is_utf16(bytes, count))
		count = decode_utf16(lines->text, room, bytes, count);
	else if (count)
		memcpy(lines->text, bytes, count);
	if (count < 0 || memchr(lines->text, 0, count)) {
		free(lines->text);
		error_set(error, "%s: is not text; save it as UTF-8", lines->name);
		return -1;
	}
	lines->text[count] = 0;
	lines->end = split_lines(lines->text);
	return 0;
}

/* Damaged numbers count as numbers, so that they are refused rather than taken for a title. */
static enum line_kind classify(const char *line)
{
	const char *start = line + strspn(line, PADDING ",");
	char *after;

	if (!*start)
		return LINE_BLANK;
	for (int i = 0; !isdigit((unsigned char)*start) && i < COUNT_OF(damaged_starts); i++)
		if (!strncmp(start, damaged_starts[i], strlen(damaged_starts[i])))
			return LINE_NUMBERS;
	if (strchr("*#%/", *start))
		return LINE_COMMENT;

	char stop = start[strspn(start, PADDING DIGITS ",.+-eE")];
	bool is_number = isfinite(strtod(start, &after));

	if ((!stop || stop == '#') && strpbrk(start, DIGITS))
		return LINE_NUMBERS;
	if (!is_number && !isalpha((unsigned char)*after))
		return LINE_NUMBERS;
	return line[strspn(line, BLANKS)] == ';' ? LINE_COMMENT : LINE_WORDS;
}

static bool parse_number(const char *field, size_t length, bool decimal_comma, double *value)
{
	char copy[MAX_NUMBER_BYTES], *end;

	if (length >= sizeof copy || (decimal_comma && memchr(field, '.', length)))
		return false;
	memcpy(copy, field, length);
	copy[length] = 0;
	if (decimal_comma && strchr(copy, ','))
		*strchr(copy, ',') = '.';
	*value = strtod(copy, &end);
	return !*end && isfinite(*value);
}

/* Returns the number of fields, or -1 if the row is not all numbers. */
static int parse_row(const char *line, bool decimal_comma, double row[MAX_CHANNELS + 1])
{
	const char *gaps = decimal_comma ? PADDING : PADDING ",";
	const char *stops = decimal_comma ? PADDING "#" : PADDING ",#";
	int count = 0, comma_gaps = 0;
	bool quoted = false;

	while (count <= MAX_CHANNELS) {
		size_t gap = strspn(line, gaps);
		bool has_comma = memchr(line, ',', gap);

		/* Between quoted fields, a comma can only be a separator. */
		if (decimal_comma && count && line[0] == '"' && line[1] == ',')
			gap = strspn(line, PADDING ",");
		for (size_t i = 0; i < gap; i++)
			quoted ^= line[i] == '"';
		line += gap;
		if (!*line || *line == '#')
			break;

		size_t length = strcspn(line, stops);
		bool is_fraction = gap == 1 && has_comma &&
		                   (quoted || (line[0] == '0' && isdigit((unsigned char)line[1])));

		if ((count && is_fraction) ||
		    !parse_number(line, length, decimal_comma, &row[count]))
			return -1;
		comma_gaps += count && has_comma;
		count++;
		line += length;
	}
	return comma_gaps && comma_gaps != count - 1 ? -1 : count;
}

static int add_row(struct reading *reading, const char *name, const char *line, long number)
{
	struct number_table *table = &reading->table;
	struct error *error = &reading->error;
	double row[MAX_CHANNELS + 1];
	int count = parse_row(line, reading->decimal_comma, row);

	if (!reading->first_comma_row && memchr(line, ',', strcspn(line, "#"))) {
		reading->first_comma_row = line;
		reading->first_comma_line = number;
	}
	if (count < 0)
		return error_set(error,
		                 "%s: line %ld: '%.40s' is not a row of plain, finite numbers",
		                 name, number, line);
	if (count > MAX_CHANNELS)
		return error_set(error,
		                 "%s: line %ld: has over %d columns; put one point on a line", name,
		                 number, MAX_CHANNELS);
	if (count < reading->min_columns || (table->rows && count != table->columns))
		return error_set(error, "%s: line %ld: '%.40s' has %d column%s, not %d", name,
		                 number, line, count, count == 1 ? "" : "s",
		                 table->rows ? table->columns : reading->min_columns);
	if ((table->rows & (table->rows - 1)) == 0) {
		long room = 2 * table->rows + 1;

		table->values = memory_resize(table->values, room * count, sizeof *table->values);
		table->lines = memory_resize(table->lines, room, sizeof *table->lines);
	}
	table->columns = count;
	memcpy(table->values + table->rows * count, row, count * sizeof *row);
	table->lines[table->rows++] = number;
	return 0;
}

/* Whether what seemed a heading has the shape of a row, and a number in one of its fields. */
static bool resembles_row(const char *line, int columns, bool decimal_comma)
{
	const char *first = line + strspn(line, PADDING);
	const char *gaps = decimal_comma ? "\t;|" : "\t;|,";
	int fields = 0, numbers = 0;

	if (!strpbrk(line, gaps) && *first && strchr(DIGITS "+-.", *first))
		gaps = " ";
	for (line += strspn(line, gaps); *line; line += strspn(line, gaps), fields++) {
		size_t length = strcspn(line, gaps);

		numbers += strspn(line, PADDING DIGITS ",.+-eE") >= length &&
		           strcspn(line, DIGITS) < length;
		line += length;
	}
	return numbers && fields == columns;
}

static void read_lines(struct reading *reading, const struct lines *lines)
{
	struct number_table *table = &reading->table;
	const char *footer = NULL, *heading = NULL;
	long number = 1, footer_number = 0, heading_number = 0;

	for (const char *line = lines->text; line < lines->end;
	     line += strlen(line) + 1, number++) {
		enum line_kind kind = classify(line);
		int status = 0;

		if (kind == LINE_BLANK || (kind == LINE_COMMENT && table->rows))
			continue;
		if (kind != LINE_NUMBERS && !table->rows) {
			snprintf(table->heading, sizeof table->heading, "%s", line);
			heading = kind == LINE_WORDS ? line : NULL;
			heading_number = number;
		} else if (kind == LINE_WORDS &&
		           !strchr(DIGITS "+-.", line[strspn(line, PADDING)])) {
			footer_number = footer ? footer_number : number;
			footer = footer ? footer : line;
		} else if (footer) {
			status = error_set(&reading->error,
			                   "%s: line %ld: '%.40s' stands between rows of numbers",
			                   lines->name, footer_number, footer);
		} else {
			status = add_row(reading, lines->name, line, number);
		}
		if (status < 0) {
			reading->failed_line = number;
			return;
		}
	}
	if (!table->rows) {
		reading->failed_line = number;
		error_set(&reading->error, "%s: holds no rows that are all numbers", lines->name);
	} else if (heading && resembles_row(heading, table->columns, reading->decimal_comma)) {
		reading->failed_line = number;
		error_set(&reading->error,
		          "%s: line %ld: '%.40s' is not all numbers; if it is a title, "
		          "start it with #",
		          lines->name, heading_number, heading);
	}
}

/* The reading that stands, or else the one that came further. */
static struct reading *choose(struct reading *point, struct reading *comma, const char *name)
{
	if (point->failed_line)
		return !comma->failed_line || comma->failed_line > point->failed_line ? comma
		                                                                      : point;
	if (!comma->failed_line && comma->table.columns != point->table.columns) {
		point->failed_line = point->first_comma_line;
		error_set(&point->error,
		          "%s: line %ld: the comma in '%.40s' may part columns or mark decimals; "
		          "use decimal points, or part columns with tabs",
		          name, point->first_comma_line, point->first_comma_row);
	}
	return point;
}

int number_table_parse(const unsigned char *bytes, long count, const char *name, int min_columns,
                       struct number_table *table, struct error *error)
{
	struct lines lines = {.name = name};
	struct reading point = {.min_columns = min_columns}, *chosen = &point;
	struct reading comma = {.min_columns = min_columns, .decimal_comma = true};

	if (decode_lines(bytes, count, &lines, error) < 0)
		return -1;
	read_lines(&point, &lines);
	if (point.first_comma_row) {
		read_lines(&comma, &lines);
		chosen = choose(&point, &comma, name);
	}
	free(lines.text);
	number_table_free(chosen == &point ? &comma.table : &point.table);
	if (chosen->failed_line) {
		number_table_free(&chosen->table);
		*error = chosen->error;
		return -1;
	}
	*table = chosen->table;
	return 0;
}

void number_table_free(struct number_table *table)
{
	free(table->values);
	free(table->lines);
	*table = (struct number_table){0};
}
