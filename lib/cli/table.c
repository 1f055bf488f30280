#include "cli/table.h"

#include <math.h>

void table_cell(FILE *table, double value, int decimals)
{
	if (isfinite(value))
		fprintf(table, "\t%.*f", decimals, value);
	else
		fputs("\tNA", table);
}
