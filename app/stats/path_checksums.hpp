// Checksums of the datasets that have an entry for each path. Each is a sum over the entries, so it
// does not depend on who computed which path, or when.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <manypaths/math/basic.hpp>
#include <span>
#include <tuple>
#include <type_traits>

namespace manypaths {

// Result files hold the sums in this order.
enum class PathArray : std::uint8_t {
  status,
  stop_step,
  final,
  state,
  draws = state,  // no run has both
  trajectory,
  initial_state,
  initial_status,
  initial_stop_step
};

struct PathChecksums {
  // The sums hold only if they cover all paths. Format 1.0 had none, and so has a count of 0.
  std::uint64_t paths = 0;
  std::array<std::uint64_t, 8> sums{};

  std::uint64_t& operator[](PathArray array) { return sums.at(static_cast<std::size_t>(array)); }
  std::uint64_t operator[](PathArray array) const {
    return sums.at(static_cast<std::size_t>(array));
  }

  // Adds the entries of a row from position `first` in the run. An entry's term is a one-to-one
  // function of its bits, so any change to one entry shows. A NaN's term is 0, so that outputs that
  // are not observed need no pass.
  template <class Number>
  void add(PathArray array, std::uint64_t row, std::uint64_t first,
           std::span<const Number> values) {
    constexpr std::uint64_t stride = 2 * 0x9e3779b97f4a7c15;
    std::uint64_t odd_key = 2 * row * 0xd1342543de82ef95 + first * stride + 1;
    std::uint64_t sum = 0;
    for (const Number value : values) {
      auto bits = std::bit_cast<std::uint64_t>(mp::not_a_number());
      if constexpr (std::is_floating_point_v<Number>) {
        bits ^= std::bit_cast<std::uint64_t>(value);
      } else {
        bits ^= static_cast<std::uint64_t>(value);
      }
      const std::uint64_t mixed = (bits ^ bits >> 32) * odd_key;
      sum += mixed ^ mixed >> 29;
      odd_key += stride;
    }
    (*this)[array] += sum;
  }

  PathChecksums& operator+=(const PathChecksums& other) {
    paths += other.paths;
    for (std::size_t i = 0; i < sums.size(); ++i) {
      sums[i] += other.sums[i];
    }
    return *this;
  }

  PathChecksums& operator-=(const PathChecksums& other) {
    paths -= other.paths;
    for (std::size_t i = 0; i < sums.size(); ++i) {
      sums[i] -= other.sums[i];
    }
    return *this;
  }

  bool operator==(const PathChecksums&) const = default;

  static auto fields(auto& self) {
    return std::apply([&](auto&... sum) { return std::tie(self.paths, sum...); }, self.sums);
  }
};

}  // namespace manypaths
