// From the values that a user gives to the constants that paths read.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "model/plugin.hpp"

namespace manypaths {

// One parameter's or element's value as given: a number, a list, or the rows of a matrix.
struct ParameterValue {
  std::string name;
  std::vector<std::vector<double>> rows;
  std::string origin;      // starts every error about it, such as "--set"
  bool is_list = false;    // written as one, so that a single value does not fill
  std::string file{};      // that holds the rows, if they are still to be read
  bool sets_axis = false;  // its rows give its first axis a length, before any other parameter can
};

// Reads NAME=VALUE, with commas between numbers and semicolons between rows.
ParameterValue parse_parameter_value(const std::string& text);

struct Parameters {
  AxisLengths lengths;
  std::vector<double> values;  // every field at its full extents, with zeros beyond the lengths

  // A field's values in use, row by row.
  [[nodiscard]] std::vector<double> of(const Field& field) const;
};

// The parameters that lie this share of the way from one set to another.
Parameters interpolate(Parameters from, const Parameters& to, double share);

// The defaults with the settings applied, checked against the model's rules. Of two settings of one
// name the later wins. The first parameter on an axis sets that axis's length, unless a book does.
Parameters resolve_parameters(const Plugin& plugin, const std::vector<ParameterValue>& settings);

// Gives the parameter of this index its default, at the lengths that `parameters` has.
void set_default(const Plugin& plugin, std::size_t index, Parameters& parameters);

[[noreturn]] void refuse_unknown_parameter(const Plugin& plugin, const std::string& name,
                                           const std::string& origin);

bool obeys(double value, const mp_parameter& rule);

// "above 0", "a whole number from 0 to 1" and so on; empty if any finite value will do.
std::string describe_rule(const mp_parameter& parameter);

// What the model's prepare returned, aligned and padded as the ABI asks.
struct alignas(16) ConstantsPiece {
  std::array<std::byte, 16> bytes;

  bool operator==(const ConstantsPiece&) const = default;
};
using Constants = std::vector<ConstantsPiece>;

// `run` may be null unless the model takes it.
Constants prepare_constants(const Plugin& plugin, const Parameters& parameters, double dt,
                            const mp_run* run = nullptr);

// Writes the same constants to memory that has room for them, and returns their end.
ConstantsPiece* write_constants(const Plugin& plugin, const Parameters& parameters, double dt,
                                const mp_run* run, ConstantsPiece* constants);

}  // namespace manypaths
