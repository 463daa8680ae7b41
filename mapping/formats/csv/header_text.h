/* Telling names from data where no column has numbers or dates to go by. */
#pragma once
#include "mapping/formats/csv/trial.h"

/* Whether more columns show the first record to be data, by a value that recurs or is shaped like those below, than
 * show it to be names. */
bool lg_csv_text_is_data(const LgCsvSettings *settings, const LgCsvTrial *trial);
