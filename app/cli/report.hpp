// A run's results, for people and for programs.
#pragma once

#include <functional>
#include <string>

#include "io/results.hpp"

namespace manypaths {

// What was run, in a line or two.
std::string text_heading(const Results& results);
std::string text_report(const Results& results);
std::string json_report(const Results& results);

// A row for each output of the first scenarios. The cells are made from {scenario, output}.
using CellMaker = std::function<std::vector<std::string>(const std::vector<std::size_t>&)>;
std::string output_table(const Results& results, std::size_t scenarios,
                         const std::vector<std::string>& header, const CellMaker& cells);

// The parts of the text report on gains, sensitivities and the step-size check, for the first
// scenarios.
std::string estimator_report(const Results& results, std::size_t scenarios);

// "antithetic", "sobol" or both.
std::string sampling_name(const Design& design);

// `value`, down to the place of the `digits`-th significant digit of `scale`.
std::string rounded(double value, double scale, int digits);

// On standard error, each after its level.
void tell_diagnostics(const Diagnostics& diagnostics);

// A stored run's warnings and failed paths, on standard error.
void tell_doubts(const Results& results);

}  // namespace manypaths
