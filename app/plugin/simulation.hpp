// What a run computes. Everything that can change a result is here, and nothing else is.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/text.hpp"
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

  // What exempts the run from the same-bits guarantee; empty if nothing does.
  [[nodiscard]] std::string exemption() const {
    if (generator == Generator::curand) {
      return "--generator curand";
    }
    if (plugin.is_fused()) {
      return "a fused build";
    }
    return plugin.libm_calls().empty() ? ""
                                       : "a model that calls libm's " + join(plugin.libm_calls());
  }
};

}  // namespace manypaths
