// A result's statistics as CSV. Each function needs a result that has its part.
#pragma once

#include "report/csv_writer.hpp"

namespace manypaths {

void export_summary(const Results& results, CsvWriter& csv);
void export_time(const Results& results, CsvWriter& csv);

}  // namespace manypaths
