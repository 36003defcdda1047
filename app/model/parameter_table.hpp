// Parameters that vary: from scenario to scenario, or from row to row of paths.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/parameters.hpp"

namespace manypaths {

// A name is a parameter, which a value fills, or one element such as spots[0].
struct ParameterTable {
  std::vector<std::string> names;
  std::vector<double> values;  // [row][name]
  std::size_t rows = 1;
  std::vector<std::string> labels;  // one a row, or none
  std::string origin;               // the file or the option, for errors
  std::vector<std::size_t> lines;   // one a row, if they come from a file

  [[nodiscard]] std::span<const double> row(std::size_t index) const {
    return std::span(values).subspan(index * names.size(), names.size());
  }
  [[nodiscard]] std::vector<double> column(std::size_t name) const;
  [[nodiscard]] std::string place(std::size_t index) const {
    return lines.empty() ? origin : origin + ":" + std::to_string(lines[index]);
  }
};

// Every name that a variation may use.
std::vector<std::string> variable_names(const Plugin& plugin, const AxisLengths& lengths);

// Every row of `slow` with every row of `fast`.
ParameterTable combine(const ParameterTable& slow, const ParameterTable& fast);

// Puts a variation's rows into parameters. The constructor refuses a name or a value that the model
// does not take.
class Varier {
 public:
  Varier(const Plugin& plugin, const AxisLengths& lengths, const ParameterTable& variation);

  void apply(std::size_t row, Parameters& parameters) const;

  // The places among the parameters' values that a name sets.
  [[nodiscard]] const std::vector<std::size_t>& offsets(std::size_t name) const {
    return offsets_[name];
  }

  // The first name that sets a number which the other sets too; empty if there is none.
  [[nodiscard]] std::string overlap(const Varier& other) const;

 private:
  const ParameterTable& variation_;
  std::vector<std::vector<std::size_t>> offsets_;  // of the numbers that each name sets
};

}  // namespace manypaths
