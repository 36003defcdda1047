#include "methods/draws/quantile_table.hpp"

#include <algorithm>
#include <array>

#include "methods/draws/law.hpp"

namespace manypaths {
namespace {

// Integrates the density by eight-point Gauss-Legendre quadrature.
double mass_between(const LogDensity& log_density, double from, double to) {
  constexpr std::array<std::array<double, 2>, 4> rule{{{0.1834346424956498, 0.3626837833783620},
                                                       {0.5255324099163290, 0.3137066458778873},
                                                       {0.7966664774136267, 0.2223810344533745},
                                                       {0.9602898564975363, 0.1012285362903763}}};
  const double middle = (from + to) / 2;
  const double half = (to - from) / 2;
  double sum = 0;
  for (const auto& [node, weight] : rule) {
    sum += weight * (mp::exp(log_density(middle - half * node)) +
                     mp::exp(log_density(middle + half * node)));
  }
  return sum * half;
}

// A distribution function that is summed from the left, and so is exact in the lower tail.
class LowerTail {
 public:
  LowerTail(LogDensity log_density, double width) : log_density_(std::move(log_density)) {
    add_cells(-1, width);
    std::ranges::reverse(edges_);
    add_cells(1, width);
    for (std::size_t i = 1; i < edges_.size(); ++i) {
      masses_.push_back(masses_.back() + mass_between(log_density_, edges_[i - 1], edges_[i]));
    }
  }

  // Uses Newton's method within one cell, over which the density changes little.
  [[nodiscard]] double quantile(double probability) const {
    const double mass = probability * masses_.back();
    const std::size_t cell = std::ranges::upper_bound(masses_, mass) - masses_.begin() - 1;
    const double from = edges_[cell];
    const double length = edges_[cell + 1] - from;
    const double wanted = mass - masses_[cell];
    double x = from + length * wanted / (masses_[cell + 1] - masses_[cell]);
    for (int turn = 0; turn < 20; ++turn) {
      const double step = (wanted - mass_between(log_density_, from, x)) / mp::exp(log_density_(x));
      x += step;
      if (mp::abs(step) < 1e-7 * length) {
        break;
      }
    }
    return x;
  }

 private:
  // Goes outwards from the mode until the density is negligible beside the rarest quantile. Across
  // a cell its logarithm falls by at most a half, and bends little.
  void add_cells(double side, double width) {
    double length = width;
    for (double x = 0, height = 0; height > -75;) {
      length *= 2;
      const auto is_smooth = [&] {
        const double end = log_density_(x + side * length);
        const double bend = 2 * log_density_(x + side * length / 2) - height - end;
        return height - end <= 0.5 && bend <= 1e-2 && length <= 0.5 + mp::abs(x) / 4;
      };
      while (!is_smooth()) {
        length /= 2;
      }
      x += side * length;
      height = log_density_(x);
      edges_.push_back(x);
    }
  }

  LogDensity log_density_;
  std::vector<double> edges_{0};
  std::vector<double> masses_{0};  // below each edge
};

std::vector<double> interpolate_pieces(const std::function<double(double)>& function, int pieces) {
  std::vector<double> table;
  for (int piece = 0; piece < pieces; ++piece) {
    std::array<double, piece_terms> terms{};
    for (int i = 0; i < piece_terms; ++i) {
      terms[i] = function((piece + piece_node(i)) * (2 * table_reach / pieces) - table_reach);
    }
    for (int order = 1; order < piece_terms; ++order) {
      for (int i = piece_terms - 1; i >= order; --i) {
        terms[i] = (terms[i] - terms[i - 1]) / (piece_node(i) - piece_node(i - order));
      }
    }
    table.insert(table.end(), terms.begin(), terms.end());
  }
  return table;
}

}  // namespace

// The pieces are halved until each one's middle, where its error is greatest, is good enough.
std::vector<double> tabulate_quantiles(const LogDensity& log_density, double width) {
  constexpr int max_pieces = 1 << 14;
  const LowerTail lower(log_density, width);
  const LowerTail mirrored([&](double x) { return log_density(-x); }, width);
  const auto quantile = [&](double z) {
    return z < 0 ? lower.quantile(mp::normal_cdf(z)) : -mirrored.quantile(mp::normal_cdf(-z));
  };
  for (int pieces = 32;; pieces *= 2) {
    std::vector<double> table = interpolate_pieces(quantile, pieces);
    bool is_good = true;
    for (int piece = 0; is_good && piece < pieces; ++piece) {
      const double z = (piece + 0.5) * (2 * table_reach / pieces) - table_reach;
      const double exact = quantile(z);
      is_good =
          mp::abs(table_value(table.data(), pieces, z) - exact) <= 1e-11 * (width + mp::abs(exact));
    }
    if (is_good || pieces == max_pieces) {
      return table;
    }
  }
}

}  // namespace manypaths
