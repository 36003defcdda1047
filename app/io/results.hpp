// All of a run's results but those of single paths: what is printed, and what a file holds beside
// them. docs/result-file.md describes each entry.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "plugin/design.hpp"

namespace manypaths {

struct ArraySchema {
  const char* name;
  bool is_count;
  std::vector<std::string> axes;
  const char* description;
  bool is_optional = false;  // it came after format 1.0, so a file may lack it
};

// In the order of the file. An array named like its one axis is that axis's coordinate.
const std::vector<ArraySchema>& array_schemas();

const ArraySchema& schema_of(const std::string& array);

// The arrays that a run of this design has, and their axes.
std::vector<std::string> array_names(const Design& design);
std::map<std::string, std::size_t> axis_lengths(const Design& design);

struct NamedValues {
  std::string name;
  std::vector<std::size_t> shape;  // of one scenario's values
  std::vector<double> values;      // [scenario]...
  std::string help;
};

struct Results {
  Design design;
  std::vector<NamedValues> parameters;
  std::map<std::string, std::string> texts;     // about the model, and where the run came from
  std::map<std::string, std::uint64_t> counts;  // likewise
  std::vector<std::string> arguments;           // that repeat the run, less the paths and the file

  std::optional<std::vector<Header>> headers;  // the model's own, if they are known
  std::vector<std::string>
      matching_sources;  // the hashes of earlier sources that give these numbers
  std::vector<std::string> failure_reasons;  // of the first failed paths; empty where unknown
  std::optional<std::uint64_t> resumed_path_steps;  // that a resume found done; not stored

  std::map<std::string, std::size_t> lengths;  // of the axes
  std::map<std::string, std::vector<double>> arrays;

  [[nodiscard]] bool has(const std::string& array) const { return arrays.contains(array); }
  [[nodiscard]] std::size_t scenarios() const { return design.scenarios.rows; }
  [[nodiscard]] std::vector<std::string> outputs() const { return design.column_names(); }
  [[nodiscard]] const std::string& output(std::size_t index) const {
    return design.columns[index].name;
  }
  [[nodiscard]] std::size_t output_count() const { return design.columns.size(); }

  // A shard's own.
  [[nodiscard]] std::uint64_t paths() const { return design.window().count; }
  [[nodiscard]] std::uint64_t first_path() const {
    return design.first_path + design.window().first;
  }

  // Gives the results their design's arrays, with nothing known yet.
  void reset_arrays();

  // The numbers under these leading indices.
  [[nodiscard]] std::span<double> part(const std::string& array,
                                       const std::vector<std::size_t>& indices);
  [[nodiscard]] std::span<const double> part(const std::string& array,
                                             const std::vector<std::size_t>& indices) const;
  [[nodiscard]] double at(const std::string& array,
                          const std::vector<std::size_t>& indices = {}) const {
    return part(array, indices)[0];
  }
  void set(const std::string& array, const std::vector<std::size_t>& indices, double value) {
    part(array, indices)[0] = value;
  }

  // Such as "strike=90, spot=100", with the label first if there is one.
  [[nodiscard]] std::string scenario_name(std::size_t scenario) const;
};

}  // namespace manypaths
