// All that a device sees of a run: code, constants, time grid and noise.
#pragma once

#include <memory>

#include "core/time_grid.hpp"
#include "device/mesh.hpp"
#include "device/noise.hpp"
#include "device/states.hpp"
#include "model/parameters.hpp"
#include "model/table.hpp"

namespace manypaths {

class ConstantsSource;

// The sets are those of each [scenario][row of path parameters].
using SharedConstants = std::shared_ptr<const Constants>;

// One number of each path that is stored and reduced.
struct Column {
  std::string name;
  bool from_state = false;  // or from the outputs
  std::size_t row = 0;
  bool observed = true;  // over time, if the run observes at all
};

// The paths of a pilot, at the most. So few are not worth a kernel of their own.
inline constexpr std::uint64_t max_pilot_paths = 16384;

// A row of constants has a set for each of a calendar's step sizes, if they depend on that.
inline std::size_t constant_sets(const Plugin& plugin, const TimeGrid& grid) {
  return grid.calendar.empty() || plugin.calendar().takes_dt == 0
             ? 1
             : grid.calendar.step_sizes().size();
}

inline std::size_t pieces_per_row(const Plugin& plugin, const TimeGrid& grid) {
  return constant_sets(plugin, grid) *
         divide_up(plugin.table().constants_bytes, sizeof(ConstantsPiece));
}

struct PathProgram {
  Plugin plugin;
  std::uint32_t features = 0;  // MP_FEATURE_ and MP_KERNEL_ bits that the run's methods need
  std::size_t own_rows = 0;    // that a method keeps in place of the outputs, if any

  SharedConstants constants{};
  std::vector<NamedTable> tables{};
  // The model's decisions, if it makes any, follow these numbers, as [scenario][number].
  std::vector<double> rule{};

  TimeGrid grid{};
  Noise noise{};
  // Its steps are the run's, halved this many times, on the same noise.
  std::uint64_t refinement = 0;

  std::uint64_t first_path = 0;
  std::uint64_t paths = 1;  // of each scenario
  std::uint64_t leaf = 1;   // the paths of one leaf of the reduction
  std::size_t scenarios = 1;
  bool has_path_rows = false;
  std::size_t rows_per_scenario = 1;  // of constants
  std::uint64_t replicates = 1;       // paths for each of those rows
  // If there is a source to make the paths' rows, `constants` has only one row a scenario.
  std::shared_ptr<const ConstantsSource> constants_source{};
  std::size_t row_variant = 0;              // which of the source's sets of rows the program takes
  std::uint32_t first_sobol_dimension = 0;  // of the bridge; the source has those before it
  std::shared_ptr<const InitialStates> initial{};

  std::vector<Mesh> meshes{};
  mp_scores scores{};  // how paths are grouped for the exact sums; its pointers are null

  [[nodiscard]] std::size_t state_rows() const { return plugin.state_rows(); }
  [[nodiscard]] std::size_t output_rows() const {
    return own_rows > 0 ? own_rows : plugin.output_rows();
  }
  // A checkpoint holds this many numbers of each path.
  [[nodiscard]] std::size_t saved_rows() const { return state_rows() + own_rows; }
  [[nodiscard]] std::size_t constant_sets() const { return manypaths::constant_sets(plugin, grid); }
  [[nodiscard]] std::size_t pieces_per_row() const {
    return manypaths::pieces_per_row(plugin, grid);
  }
  [[nodiscard]] std::size_t score_sums() const { return scenarios * MP_SCORE_GROUPS * scores.sums; }
};

// What a back end sizes its batches by.
struct Workload {
  std::vector<PathProgram> programs;  // the run's own, and then those that step beside it
  std::size_t fetched_rows = 0;       // of each path, which go to the host
  bool has_islands = false;
  bool has_pass = false;  // over the finished paths, which takes much memory for each
  bool has_records = false;
};

}  // namespace manypaths
