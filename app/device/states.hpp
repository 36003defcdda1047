// Paths' states in the host's memory.
#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <tuple>

#include "model/plugin.hpp"

namespace manypaths {

// The two parts of an entry in steps_taken; see MP_FEATURE_REPEATS.
inline std::uint64_t whole_steps(std::int64_t entry) { return entry & 0xffffffff; }
inline std::int64_t position_in_step(std::int64_t entry) { return entry >> 32; }

// Some paths' states, as [number][path].
struct StateBlock {
  std::vector<double> numbers;
  std::vector<std::uint8_t> status;
  std::vector<std::int64_t> steps_taken;

  [[nodiscard]] std::vector<double> row(std::size_t number) const {
    const auto part = std::span(numbers).subspan(number * status.size(), status.size());
    return {part.begin(), part.end()};
  }

  // The steps that the furthest path has begun. In a paused job, the paths differ in that.
  [[nodiscard]] std::uint64_t steps_begun() const {
    std::uint64_t furthest = 0;
    for (const std::int64_t entry : steps_taken) {
      furthest = std::max(furthest, whole_steps(entry) + (position_in_step(entry) != 0 ? 1 : 0));
    }
    return furthest;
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

}  // namespace manypaths
