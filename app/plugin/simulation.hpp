// What a run computes. Everything that can change a result is here, and nothing else is.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "plugin/parameters.hpp"
#include "plugin/plugin.hpp"
#include "plugin/variation.hpp"

namespace manypaths {

enum class Generator : std::uint8_t { philox, curand };

inline const char* name_of(Generator generator) {
  return generator == Generator::curand ? "curand" : "philox";
}

// Independent scenarios lie this many paths apart.
inline constexpr std::uint64_t independent_path_step = std::uint64_t{1} << 44;

// One number of each path that is stored and reduced.
struct Column {
  std::string name;
  bool from_state;  // or from the outputs
  std::size_t row;
  bool observed = true;  // over time, if the run observes at all
};

// A curve has one column, at 0.
struct InputTable {
  std::vector<double> rows;
  std::vector<double> columns;
  std::vector<double> values;
};

// Some paths' states, as [number][path].
struct StateBlock {
  std::vector<double> numbers;
  std::vector<std::uint8_t> status;
  std::vector<std::int64_t> steps_taken;
};

// Where paths start, if not from the model's init. It may be called from several threads at once.
class InitialStates {
 public:
  InitialStates() = default;
  InitialStates(const InitialStates&) = delete;
  InitialStates& operator=(const InitialStates&) = delete;
  virtual ~InitialStates() = default;

  // `paths` are path numbers, in rising order.
  [[nodiscard]] virtual StateBlock read(std::size_t scenario,
                                        std::span<const std::uint64_t> paths) const = 0;
};

// What is worked out of the columns.
struct Statistics {
  bool any = true;
  bool covariance = false;
  bool histograms = false;  // needed by the next two
  std::vector<double> quantile_levels;
  std::vector<double> tail_levels;
};

struct Simulation {
  explicit Simulation(Plugin model) : plugin(std::move(model)) {}

  Plugin plugin;
  Parameters parameters;  // before any variation
  Variation scenarios;
  bool independent = false;
  std::optional<Variation> path_parameters;  // path k takes row k / replicates
  std::uint64_t replicates = 1;
  Constants constants;  // [scenario][row of path parameters]
  std::vector<InputTable> tables;
  std::shared_ptr<const InitialStates> initial;
  std::vector<std::string> notes;  // warnings about the inputs

  std::uint64_t seed = 0;
  std::uint64_t first_path = 0;
  std::uint64_t paths = 0;  // of each scenario
  std::uint64_t first_step = 0;
  std::uint64_t steps = 0;
  double dt = 0;
  Generator generator = Generator::philox;

  std::vector<Column> columns;
  Statistics statistics;
  std::uint64_t observe_every = 0;  // 0 for no observations over time
  std::uint64_t kept_paths = 0;
  bool stores_paths = false;
  bool saves_state = false;

  [[nodiscard]] std::size_t state_rows() const { return total_capacity(plugin.state()); }
  [[nodiscard]] std::size_t output_rows() const { return total_capacity(plugin.outputs()); }
  [[nodiscard]] std::uint64_t last_step() const { return first_step + steps; }
  [[nodiscard]] std::size_t rows_per_scenario() const {
    return path_parameters ? path_parameters->rows : 1;
  }
  [[nodiscard]] std::size_t pieces_per_row() const;

  // The run observes at its first step, at each multiple of observe_every, and at its last step.
  [[nodiscard]] std::size_t times() const {
    return observe_every == 0 ? 0 : time_index(last_step()) + 1;
  }
  [[nodiscard]] std::uint64_t step_at(std::size_t time) const;

  // Of the first observation at or after this step.
  [[nodiscard]] std::size_t time_index(std::uint64_t step) const;

  // What exempts the run from the same-bits guarantee; empty if nothing does.
  [[nodiscard]] std::string exemption() const;

  // The tables, as abi.h lays them out.
  [[nodiscard]] std::vector<double> packed_tables() const;
};

}  // namespace manypaths
