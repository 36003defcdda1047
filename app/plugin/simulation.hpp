// What a run computes. Everything that can change a result is here, and nothing else is.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "plugin/parameters.hpp"
#include "plugin/plugin.hpp"

namespace manypaths {

enum class Generator : std::uint8_t { philox, curand };

inline const char* name_of(Generator generator) {
  return generator == Generator::curand ? "curand" : "philox";
}

// One number of each path that is stored and reduced.
struct Column {
  std::string name;
  bool from_state;  // or from the outputs
  std::size_t row;
};

struct Simulation {
  Plugin plugin;
  Parameters parameters;
  Constants constants;
  std::uint64_t seed;
  std::uint64_t first_path;
  std::uint64_t paths;
  std::uint64_t steps;
  double dt;
  Generator generator;
  std::vector<Column> columns;
  bool stores_paths;
  bool reduces;

  [[nodiscard]] std::size_t state_rows() const { return total_capacity(plugin.state()); }
  [[nodiscard]] std::size_t output_rows() const { return total_capacity(plugin.outputs()); }

  // Whether every back end gives the same bits.
  [[nodiscard]] bool is_portable() const { return generator != Generator::curand; }
};

}  // namespace manypaths
