// What a run computes, as far as that makes sense without the model's code. A result file holds it
// all.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/diagnostic.hpp"
#include "core/range.hpp"
#include "design/calendar.hpp"
#include "design/controls.hpp"
#include "design/mesh.hpp"
#include "design/method_inputs.hpp"
#include "design/settings.hpp"
#include "design/table.hpp"
#include "model/variation.hpp"

namespace manypaths {

// Independent scenarios lie this many paths apart.
inline constexpr std::uint64_t independent_path_step = std::uint64_t{1} << 44;

// One number of each path that is stored and reduced.
struct Column {
  std::string name;
  bool from_state = false;  // or from the outputs
  std::size_t row = 0;
  bool observed = true;  // over time, if the run observes at all
};

// The indices of the columns that a name selects: "price" is all of price[i], and "state" all of
// state.NAME. `option` starts the error if there are none.
std::vector<std::size_t> select(const std::vector<Column>& columns, const std::string& name,
                                const std::string& option);

// The levels that a multilevel run has sums for.
inline constexpr std::size_t most_step_levels = 16;

// The sums of one output's derivatives by the nodes of one table. They are laid out like a tally's,
// and follow those.
struct NodeSums {
  std::size_t table;
  std::size_t column;
  std::size_t nodes;
  std::size_t first_sum;
  double quantum;  // the derivative of one unit
};

struct Design : Settings {
  Variation scenarios;
  std::optional<Variation> path_parameters;  // path k takes row k / replicates
  std::vector<NamedTable> tables;
  Calendar calendar;
  std::vector<std::uint64_t> observed_steps;  // never falling; in place of observe_every
  std::vector<Mesh> tallies;                  // those that are scored
  std::vector<ControlVariate> controls;
  FilterData data;
  std::vector<double> score_levels;  // at which splitting reports; the last is its goal
  ExerciseRule exercise;
  std::vector<double> node_quanta;  // [table sensitivity][column]

  // Level l of a multilevel run has 2^l times the run's steps.
  std::uint64_t step_levels = 0;          // that it has used, once it is finished
  std::uint64_t least_step_levels = 0;    // that it must use, whatever its bias seems to be
  std::size_t possible_step_levels = 0;   // for its model
  std::optional<std::size_t> step_level;  // in the design of one level
  std::uint64_t initial_scenarios = 0;    // that have initial states of their own: none, one or all
  std::string initial_digest;
  std::uint64_t first_step = 0;
  Diagnostics notes;  // those known before the run

  std::uint64_t tolerance_cap = 0;  // the most paths that the tolerances were given
  bool searching = false;           // for the count that meets them; `paths` is then the cap
  bool tolerance_missed = false;

  bool can_stop = false;
  bool is_random = false;  // whether the model draws any random numbers
  std::vector<std::string> state_names;
  std::vector<Column> columns;

  // The indices of an output's controls.
  [[nodiscard]] std::vector<std::size_t> controls_of(std::size_t output) const;

  [[nodiscard]] std::uint64_t last_step() const { return first_step + steps; }
  [[nodiscard]] double time_at(std::uint64_t step) const {
    return calendar.empty() ? static_cast<double>(step) * dt : calendar.time_at(step);
  }
  [[nodiscard]] double horizon() const { return time_at(last_step()); }
  [[nodiscard]] std::size_t rows_per_scenario() const {
    return path_parameters ? path_parameters->rows : 1;
  }
  [[nodiscard]] bool stores_any_path() const {
    return stores_paths || saves_state || kept_paths > 0;
  }

  [[nodiscard]] std::optional<std::size_t> weight_column() const;
  [[nodiscard]] std::vector<std::string> column_names() const;
  [[nodiscard]] std::vector<std::string> observed_names() const;

  // The consecutive paths that make one sample unit: a row's replicates, a pair, or one. Sobol's
  // replicates are interleaved instead.
  [[nodiscard]] std::uint64_t unit() const {
    return replicates == 1 && mirror() == 1 ? 2 : replicates;
  }

  // Such as "plain" or "sobol+control".
  [[nodiscard]] std::string estimator_name() const;

  // The paths of a leaf of the reduction: 1024, or with replicates a power of two of whole rows and
  // about as many. An island is one leaf.
  [[nodiscard]] std::uint64_t leaf() const;

  // Whether the paths that still run are counted at each observation.
  [[nodiscard]] bool counts_running() const { return can_stop && islands == 0; }

  // This shard's paths. Shards divide whole leaves.
  [[nodiscard]] Range window() const;

  [[nodiscard]] std::vector<NodeSums> node_sums() const;  // [table sensitivity][column]

  // The sums of all tallies and nodes, for one group of paths of one scenario; and for all of them.
  [[nodiscard]] std::size_t group_sums() const;
  [[nodiscard]] std::size_t tally_sums() const {
    return scenarios.rows * MP_TALLY_GROUPS * group_sums();
  }

  // How paths form those groups. Its pointers are null.
  [[nodiscard]] mp_tallies tally_grouping() const;

  // The run observes at its observed steps, or else at its first step, at each multiple of
  // observe_every, and at its last step.
  [[nodiscard]] std::size_t times() const {
    return observe_every == 0 ? observed_steps.size() : time_index(last_step()) + 1;
  }
  void observe_nothing();
  [[nodiscard]] std::uint64_t step_at(std::size_t time) const;

  // Of the first observation at or after this step; times() if there is none.
  [[nodiscard]] std::size_t time_index(std::uint64_t step) const;
};

}  // namespace manypaths
