// What a run computes. Everything that can change a result is here, and nothing else is.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "plugin/design.hpp"
#include "plugin/notices.hpp"
#include "plugin/parameters.hpp"
#include "plugin/plugin.hpp"

namespace manypaths {

// Some paths' states, as [number][path].
struct StateBlock {
  std::vector<double> numbers;
  std::vector<std::uint8_t> status;
  std::vector<std::int64_t> steps_taken;

  static auto fields(auto& self) { return std::tie(self.numbers, self.status, self.steps_taken); }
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

// A run's tables as abi.h lays them out, followed by the plugin's index of them, if it makes one.
struct PackedTables {
  std::vector<double> numbers;
  std::size_t plain_count = 0;        // without the index
  std::vector<std::string> searched;  // the tables that need a bisection even so

  [[nodiscard]] const double* index() const {
    return numbers.size() > plain_count ? &numbers[plain_count] : nullptr;
  }
};

struct Simulation : Design {
  explicit Simulation(Plugin model);

  Plugin plugin;
  Parameters parameters;  // before any variation
  Constants constants;    // [scenario][row of path parameters]
  Notices notices;        // from preparing those, and the legs'
  std::shared_ptr<const InitialStates> initial;

  std::vector<Simulation> further_legs;  // as Estimator orders them
  std::vector<double> difference_spans;  // [sensitivity][scenario], from the parameter down to up
  std::uint64_t level = 0;               // a leg's steps are the run's, halved this many times

  [[nodiscard]] const Simulation& leg(std::size_t index) const {
    return index == 0 ? *this : further_legs[index - 1];
  }
  [[nodiscard]] std::size_t legs() const { return 1 + further_legs.size(); }

  [[nodiscard]] std::size_t state_rows() const {
    return total_capacity(plugin.state()) * plugin.doubles_per_number();
  }
  [[nodiscard]] std::size_t output_rows() const {
    return total_capacity(plugin.outputs()) * plugin.doubles_per_number();
  }
  [[nodiscard]] std::size_t pieces_per_row() const;

  // What exempts the run from the same-bits guarantee; empty if nothing does.
  [[nodiscard]] std::string exemption() const;

  [[nodiscard]] PackedTables packed_tables() const;
};

}  // namespace manypaths
