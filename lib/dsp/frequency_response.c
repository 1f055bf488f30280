#include "dsp/frequency_response.h"

#include <math.h>
#include <stdlib.h>

double frequency_response_db(const struct frequency_response *response, double hz)
{
	long low = 0, high = response->count - 1;

	if (!response->count)
		return 0;
	if (hz <= response->hz[low])
		return response->db[low];
	if (hz >= response->hz[high])
		return response->db[high];
	while (high - low > 1) {
		long middle = (low + high) / 2;

		if (response->hz[middle] <= hz)
			low = middle;
		else
			high = middle;
	}

	double from = response->hz[low], to = response->hz[high];
	double share = from > 0 ? log(hz / from) / log(to / from) : hz / to;

	return response->db[low] + share * (response->db[high] - response->db[low]);
}

void frequency_response_free(struct frequency_response *response)
{
	free(response->hz);
	free(response->db);
	*response = (struct frequency_response){0};
}
