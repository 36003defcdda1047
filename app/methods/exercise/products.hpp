#pragma once

#include "device/team.hpp"

namespace manypaths {

// The sums of products of an island's scratch rows, for the normal equations of a regression.
struct Products {
  double* sums;  // [island][row][column up to the row]
  std::uint64_t rows;

  [[nodiscard]] MP_FN std::uint64_t pairs() const { return rows * (rows + 1) / 2; }

  MP_FN void operator()(const auto& team, const mp_job& /*job*/, const Island& island) const {
    double* next = sums + island.place * pairs();
    for (std::uint64_t row = 0; row < rows; ++row) {
      for (std::uint64_t column = 0; column <= row; ++column, ++next) {
        const double* const a = island.row(row);
        const double* const b = island.row(column);
        const double sum = team.sum(island.size, [=](std::size_t i) { return a[i] * b[i]; });
        team.once([&] { *next = sum; });
      }
    }
  }
};

}  // namespace manypaths
