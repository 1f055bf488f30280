/*
 * Rows of numbers in text, as programs, spreadsheets and people save them. Titles may stand
 * above and below the numbers, and blank rows and comments anywhere. Fields are parted by
 * blanks, commas, semicolons or bars, and may be quoted. The decimal mark is a point or a comma.
 */
#ifndef IO_NUMBER_TABLE_H
#define IO_NUMBER_TABLE_H

#include "io/byte_input.h"

#define MAX_TEXT_BYTES (1L << 28)

struct number_table {
	long rows;
	int columns;
	double *values;    /* finite, row after row */
	long *lines;       /* where each row stood, from 1 */
	char heading[128]; /* the last line of text above the numbers */
};

/* The name is for messages. A table has at least one row and at most MAX_CHANNELS columns. */
int number_table_parse(const unsigned char *bytes, long count, const char *name, int min_columns,
                       struct number_table *table, struct error *error);

void number_table_free(struct number_table *table);

/* Whether a file that starts with these bytes is text rather than audio. */
bool bytes_are_text(const unsigned char *bytes, long count);

/* Peeks at all of an input, up to MAX_TEXT_BYTES. Returns its length, or -1. */
long text_peek_all(struct byte_input *input, const unsigned char **bytes, struct error *error);

#endif
