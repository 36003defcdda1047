#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

namespace manypaths {

// How a tile holds its states: [number][lane] for the plugin's vector loop, or [lane][number] for
// its loop over single paths.
enum class TileLayout : std::uint8_t { by_number, by_path };

// Finds the faster layout by timing a few tiles in each. Both give the same bits, and vectors
// may lose where a step makes many requests, or has branches that few paths take.
class LayoutTrial {
 public:
  [[nodiscard]] bool is_over() const {
    return tiles_ == 2 * tiles_each || (tiles_ % 2 == 0 && fastest_[0] < 0.6 * fastest_[1]);
  }

  // A close result goes to the vectors, whose time varies less with the paths that end.
  [[nodiscard]] TileLayout next() const {
    const bool by_path = is_over() ? fastest_[1] < 0.9 * fastest_[0] : tiles_ % 2 == 1;
    return by_path ? TileLayout::by_path : TileLayout::by_number;
  }

  // Records the time of a tile that was stepped in the layout that next() returned.
  void record(double seconds_per_step) {
    double& fastest = fastest_[tiles_++ % 2];
    fastest = std::min(fastest, seconds_per_step);
  }

 private:
  static constexpr int tiles_each = 4;
  static constexpr double never = std::numeric_limits<double>::infinity();

  int tiles_ = 0;
  std::array<double, 2> fastest_{never, never};
};

}  // namespace manypaths
