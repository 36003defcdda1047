// All of a run's results but those of single paths: what is printed, and what a file holds beside
// them. docs/result-file.md describes each entry.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "plan/plan.hpp"

namespace manypaths {

// Leading indices of an array, such as {scenario, output}.
using Place = std::vector<std::size_t>;

// An axis has labels, or values that an array of its own name holds, or neither.
struct Axis {
  std::size_t length;
  std::vector<std::string> labels{};
  std::vector<double> values{};
};

struct ArraySchema {
  std::string name;
  std::vector<std::string> axes;
  std::string description;
  bool is_count = false;
  // Where its numbers stand in an output's JSON, such as "quantiles/*", where the star is a label
  // of the last axis. Empty leaves them out.
  std::string key{};
  bool in_csv = false;
  bool is_present = true;    // in this run; its name is taken all the same
  bool is_optional = false;  // it came after format 1.0, so a file may lack it
  bool needs_pilot = false;  // so it does not follow from the stored totals alone
  // Where the whole array, or a scenario's part of it, stands in each scenario's JSON. With a star
  // for an output's name, each output has its own part.
  std::string scenario_key{};
};

// The arrays of a run or of one statistic, and their axes.
struct Schema {
  std::vector<ArraySchema> arrays;
  std::map<std::string, Axis> axes{};
  std::unordered_map<std::string, std::vector<std::size_t>> shapes{};  // of a run's own arrays
};

struct NamedValues {
  std::string name;
  std::vector<std::size_t> shape;  // of one scenario's values
  std::vector<double> values;      // [scenario]...
  std::string help;
};

struct Results {
  Plan plan;
  std::vector<NamedValues> parameters;
  std::map<std::string, std::string> texts;     // about the model, and where the run came from
  std::map<std::string, std::uint64_t> counts;  // likewise
  std::vector<std::string> arguments;           // that repeat the run, less the paths and the file

  std::optional<std::vector<Header>> headers;  // the model's own, if they are known
  std::vector<std::string>
      matching_sources;  // the hashes of earlier sources that give these numbers
  std::vector<std::string> failure_reasons;  // of the first failed paths; empty where unknown
  std::optional<std::uint64_t> resumed_path_steps;  // that a resume found done; not stored
  std::uint64_t state_checksum = 0;                 // of the saved states, in any order

  Schema schema;  // of the arrays that are present
  std::map<std::string, std::vector<double>> arrays;

  [[nodiscard]] bool has(const std::string& array) const { return arrays.contains(array); }
  [[nodiscard]] std::size_t scenarios() const { return plan.scenarios(); }
  [[nodiscard]] std::vector<std::string> outputs() const { return plan.outputs.column_names(); }
  [[nodiscard]] const std::string& output(std::size_t index) const {
    return plan.outputs.columns[index].name;
  }
  [[nodiscard]] std::size_t output_count() const { return plan.outputs.columns.size(); }

  // A shard's own.
  [[nodiscard]] std::uint64_t paths() const { return plan.sampling.window().count; }
  [[nodiscard]] std::uint64_t first_path() const {
    return plan.sampling.first_path + plan.sampling.window().first;
  }

  [[nodiscard]] const ArraySchema& schema_of(const std::string& array) const;
  [[nodiscard]] std::size_t length(const std::string& axis) const {
    return schema.axes.at(axis).length;
  }
  [[nodiscard]] const std::vector<std::size_t>& shape(const ArraySchema& array) const {
    return schema.shapes.at(array.name);
  }

  // Gives the results their plan's arrays, with nothing known yet.
  void reset_arrays();

  // The numbers under these leading indices.
  [[nodiscard]] std::span<double> part(const std::string& array, const Place& indices);
  [[nodiscard]] std::span<const double> part(const std::string& array, const Place& indices) const;
  [[nodiscard]] double at(const std::string& array, const Place& indices = {}) const {
    return part(array, indices)[0];
  }
  void set(const std::string& array, const Place& indices, double value) {
    part(array, indices)[0] = value;
  }

  // Such as "strike=90, spot=100", with the label first if there is one.
  [[nodiscard]] std::string scenario_name(std::size_t scenario) const;
};

// Every array that any run can have. Those that a run of this plan lacks are marked as absent, or
// left out if `only_present`.
Schema schema_for(const Plan& plan, bool only_present = true);

}  // namespace manypaths
