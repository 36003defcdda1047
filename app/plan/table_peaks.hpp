// A table may change over time more quickly than the steps can follow. Steps that miss a peak
// altogether agree with each other, so no comparison of step sizes can show that.
#pragma once

#include <string>

#include "plan/plan.hpp"

namespace manypaths {

struct TablePeak {
  std::size_t halvings = 0;  // of the run's steps, after which two of them fall within the peak
  std::string description;  // such as "a peak of the table volatility, 0.02 wide at the time 0.515"
};

// Of all the peaks and troughs along the tables' time axes, returns the one that needs the most
// halvings.
TablePeak narrowest_peak(const Plan& plan);

// Warns if --check-step cannot see a peak of a table.
void note_unresolved_peaks(Plan& plan);

}  // namespace manypaths
