// Python's labelled arrays, as sources for the decoder that reads files.
#pragma once

#include "input/stored_variable.hpp"
#include "plan/run_spec.hpp"
#include "python/conversions.hpp"

namespace manypaths::python {

// `declared` is the table's entry in the model's description. The variables are those of
// _variables.py: the values, and then their coordinates.
void set_table(RunSpec& spec, const std::string& name, const nb::dict& declared,
               const nb::sequence& variables, const std::string& today, double time_unit);

// The numbers that a variable stands for, with NaN for missing ones.
nb::object decoded_array(const nb::object& variable, const std::string& what);

// Decodes a variable into the model's times.
nb::object decoded_times(RunSpec& spec, const nb::object& variable, const std::string& what,
                         const std::string& today, double time_unit);

// Converts numbers, tenors and dates to the model's times.
std::vector<double> read_times(RunSpec& spec, const std::vector<std::string>& texts,
                               const std::string& what, const std::string& today, double time_unit);

// The rows with their columns in the same order; nothing if the labels call for no change.
std::optional<std::vector<std::vector<double>>> aligned_columns(
    RunSpec& spec, std::vector<std::vector<double>> rows, const std::vector<std::string>& down,
    const std::vector<std::string>& across, const std::string& what);

}  // namespace manypaths::python
