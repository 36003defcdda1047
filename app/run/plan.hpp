// From what the user asked for to a checked simulation.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "plugin/simulation.hpp"

namespace manypaths {

struct Request {
  std::uint64_t paths = 65536;
  std::uint64_t steps = 2000;
  std::uint64_t seed = 0;
  std::uint64_t first_path = 0;
  std::optional<double> horizon;
  std::optional<double> dt;
  std::vector<Setting> settings;
  std::vector<std::string> outputs;  // empty for all of the model's
  Generator generator = Generator::philox;
  bool stores_paths = false;
  bool reduces = true;
};

Simulation plan_simulation(const Plugin& plugin, const Request& request);

}  // namespace manypaths
