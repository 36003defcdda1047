// What a run computes. Everything that can change a result is here, and nothing else is.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "design/adjoint_plan.hpp"
#include "design/design.hpp"
#include "model/notices.hpp"
#include "model/parameters.hpp"
#include "model/plugin.hpp"

namespace manypaths {

// Some paths' states, as [number][path].
struct StateBlock {
  std::vector<double> numbers;
  std::vector<std::uint8_t> status;
  std::vector<std::int64_t> steps_taken;

  [[nodiscard]] std::vector<double> row(std::size_t number) const {
    const auto part = std::span(numbers).subspan(number * status.size(), status.size());
    return {part.begin(), part.end()};
  }

  static auto fields(auto& self) { return std::tie(self.numbers, self.status, self.steps_taken); }
};

// A container's code trusts its size, so this refuses impossible sizes in paths that have not
// failed. `row` gives one number of all the paths' states, and `place` names a path in the error.
void check_list_sizes(const Plugin& plugin, std::span<const std::uint8_t> status,
                      const std::function<std::vector<double>(std::size_t)>& row,
                      const std::function<std::string(std::size_t)>& place);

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

inline std::uint64_t default_steps(const Plugin& plugin) {
  return plugin.calendar().default_steps != 0 ? plugin.calendar().default_steps : Settings().steps;
}

struct Simulation : Design {
  explicit Simulation(Plugin model);

  Plugin plugin;
  Parameters parameters;  // before any variation
  Constants constants;    // [scenario][row of path parameters][set]
  Notices notices;        // from preparing those, and the variants'
  std::shared_ptr<const InitialStates> initial;

  std::vector<Simulation> further_variants;  // in the order of Settings
  std::vector<double> difference_spans;      // [moved parameter][scenario], from down to up
  std::uint64_t level = 0;  // a variant's steps are the run's, halved this many times
  std::vector<Simulation> level_simulations;  // of a multilevel run
  AdjointPlan adjoint_plan;
  std::vector<Field> declared_state;  // with all its room, even if the plugin's lengths are fixed

  [[nodiscard]] const Simulation& variant(std::size_t index) const {
    return index == 0 ? *this : further_variants[index - 1];
  }
  [[nodiscard]] std::size_t variants() const { return 1 + further_variants.size(); }

  [[nodiscard]] std::size_t state_rows() const {
    return total_capacity(plugin.state()) * plugin.doubles_per_number();
  }
  // A block from a checkpoint, in the layout of this plugin. It has either the declared state's
  // numbers or just those in use, as the code that saved it had.
  [[nodiscard]] StateBlock in_own_layout(const StateBlock& saved) const;

  // Splitting has no outputs, and keeps the rows of MP_CALL_CLIMB in their place.
  [[nodiscard]] std::size_t output_rows() const {
    return splits() ? MP_CLIMB_ROWS + state_rows()
                    : total_capacity(plugin.outputs()) * plugin.doubles_per_number();
  }

  // A row of constants has a set for each of a calendar's step sizes, if they depend on that.
  [[nodiscard]] std::size_t constant_sets() const;
  [[nodiscard]] std::size_t pieces_per_row() const;

  // The step at which a path runs out of random numbers.
  [[nodiscard]] std::uint64_t most_steps() const;

  // What exempts the run from the same-bits guarantee; empty if nothing does.
  [[nodiscard]] std::string exemption() const;
};

}  // namespace manypaths
