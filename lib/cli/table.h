/* Tab-separated tables. */
#ifndef CLI_TABLE_H
#define CLI_TABLE_H

#include <stdio.h>

/* A tab, then the value, or NA if it is not finite. */
void table_cell(FILE *table, double value, int decimals);

#endif
