// A run's results, for people and for programs.
#pragma once

#include <string>

#include "io/results.hpp"

namespace manypaths {

// What was run, in a line or two.
std::string text_heading(const Results& results);
std::string text_report(const Results& results);
std::string json_report(const Results& results);

// `value`, down to the place of the `digits`-th significant digit of `scale`.
std::string rounded(double value, double scale, int digits);

}  // namespace manypaths
