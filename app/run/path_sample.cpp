#include "run/path_sample.hpp"

#include <fmt/core.h>

#include "backend/engine.hpp"

namespace manypaths {

PathSample sample_paths(const Simulation& simulation, const Resources& resources) {
  Engine engine(simulation, resources);
  PathSample sample{simulation.first_path, {}};
  Control control;
  for (std::uint64_t first = 0; first < simulation.paths; first += engine.batch_size()) {
    const std::uint64_t count = std::min(engine.batch_size(), simulation.paths - first);
    const PathBlock result = engine.run(0, {first, count}, control).paths;
    for (std::uint64_t i = 0; i < count; ++i) {
      sample.paths.push_back({result.status[i], result.steps_taken[i], {}});
      for (const double* column : result.columns) {
        sample.paths.back().values.push_back(column[i]);
      }
    }
  }
  return sample;
}

std::string first_difference(const PathSample& whole, const PathSample& part,
                             const std::vector<Column>& columns) {
  for (std::uint64_t i = 0; i < part.paths.size(); ++i) {
    const std::uint64_t path = part.first_path + i;
    const SampledPath& a = whole.paths.at(path - whole.first_path);
    const SampledPath& b = part.paths[i];
    if (a.status != b.status || a.steps_taken != b.steps_taken) {
      return fmt::format("path {} ends with status {} at step {}, against status {} at step {}",
                         path, a.status, a.steps_taken, b.status, b.steps_taken);
    }
    for (std::size_t column = 0; column < columns.size(); ++column) {
      if (mp::detail::to_bits(a.values[column]) != mp::detail::to_bits(b.values[column])) {
        return fmt::format("{} of path {} is {}, against {}", columns[column].name, path,
                           a.values[column], b.values[column]);
      }
    }
  }
  return "";
}

}  // namespace manypaths
