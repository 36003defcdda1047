#include "stats/distribution.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace manypaths {
namespace {

// A cell then holds 1/1024 of the distribution, and more than 0.002 with probability 4e-4.
constexpr std::size_t values_per_cell = 16;

bool is_whole(double value) { return value == std::floor(value) && std::abs(value) < 0x1p50; }

// Whole numbers get bins of whole width, with the numbers in their middles.
std::vector<double> even_bins(double low, double high, bool whole) {
  double width = high / histogram_bins - low / histogram_bins;
  if (whole) {
    width = std::ceil((high - low + 1) / histogram_bins);
    low -= 0.5;
  }
  std::vector<double> bounds;
  for (std::size_t i = 0; i <= histogram_bins; ++i) {
    bounds.push_back(low + static_cast<double>(i) * width);
  }
  return bounds;
}

// The run goes further out than the pilot. So edges follow at widening gaps, from the pilot's 24th
// value to 9,000 times the distance between that and its 48th. Ranks count from the tail's end.
void add_tail_edges(const auto& at_rank, std::vector<double>& edges) {
  for (const std::size_t rank : {1, 2, 3, 4, 6, 8, 12, 24}) {
    edges.push_back(at_rank(rank));
  }
  const double start = at_rank(24);
  const double scale = start != at_rank(48) ? start - at_rank(48) : (at_rank(0) - start) / 8;
  double reach = 1;
  for (int rung = 0; rung < 96; ++rung) {
    reach *= 1.1;
    if (const double edge = start + scale * (reach - 1); std::isfinite(edge)) {
      edges.push_back(edge);
    }
  }
  // A tail that heads for 0, as a price's does, may only ever get nearer to it.
  if (const double share = at_rank(0) / start; share > 0 && share < 1) {
    double edge = start;
    for (int rung = 0; rung < 32; ++rung) {
      edges.push_back(edge *= 0.85);
    }
  }
}

double weight_in(std::span<const std::uint64_t> limbs) {
  double sum = 0;
  for (std::size_t i = 0; i < limbs.size(); ++i) {
    sum += std::ldexp(static_cast<double>(limbs[i]), 24 * static_cast<int>(i) - 149);
  }
  return sum;
}

}  // namespace

HistogramGrid make_grid(std::vector<double> sample, std::span<const double> levels) {
  std::erase_if(sample, [](double value) { return !std::isfinite(value); });
  if (sample.empty()) {
    sample = {0};
  }
  std::ranges::sort(sample);
  const std::size_t last = sample.size() - 1;
  HistogramGrid grid;
  grid.whole = std::ranges::all_of(sample, is_whole);
  grid.bins = even_bins(sample[0], sample[last], grid.whole);
  grid.edges = grid.bins;
  // A small pilot, or one in which paths failed, has fewer values, and each counts for more.
  const std::size_t cells = max_pilot_paths / values_per_cell;
  for (std::size_t i = 0; i <= cells; ++i) {
    grid.edges.push_back(sample[i * last / cells]);
  }
  add_tail_edges([&](std::size_t rank) { return sample[std::min(rank, last)]; }, grid.edges);
  add_tail_edges([&](std::size_t rank) { return sample[last - std::min(rank, last)]; }, grid.edges);
  for (double& edge : grid.edges) {
    edge += 0.0;  // -0 becomes 0
  }
  std::ranges::sort(grid.edges);
  grid.edges.erase(std::unique(grid.edges.begin(), grid.edges.end()), grid.edges.end());
  for (const double level : levels) {
    grid.quantiles.push_back(sample[static_cast<std::size_t>(level * static_cast<double>(last))]);
  }
  double sum = 0;
  for (const double value : sample) {
    sum += value - sample[last / 2];
  }
  grid.centre = sample[last / 2] + sum / static_cast<double>(sample.size());
  return grid;
}

void weigh_grid(HistogramGrid& grid, std::span<const double> sample,
                std::span<const double> weights, std::span<const double> levels,
                bool likelihood_ratio) {
  std::vector<std::pair<double, double>> points;
  double total = 0;
  for (std::size_t i = 0; i < sample.size(); ++i) {
    if (std::isfinite(sample[i]) && std::isfinite(weights[i])) {
      points.emplace_back(sample[i], weights[i]);
      total += likelihood_ratio ? 1 : weights[i];
    }
  }
  std::ranges::sort(points);
  grid.quantiles.resize(3 * levels.size());
  for (std::size_t i = 0; i < levels.size() && total > 0; ++i) {
    const auto from_end = [&](std::size_t rank) {
      return points[tail_is_above(levels[i]) ? points.size() - 1 - rank : rank];
    };
    std::size_t rank = 0;
    for (double beyond = 0; rank + 1 < points.size(); ++rank) {
      beyond += from_end(rank).second;
      if (beyond > tail_share(levels[i]) * total) {
        break;
      }
    }
    const double threshold = grid.quantiles[i] = from_end(rank).first;
    for (std::size_t outer = 0; outer < rank; ++outer) {
      const auto [value, weight] = from_end(outer);
      grid.quantiles[levels.size() + i] += value != threshold ? weight / total : 0;
      grid.quantiles[2 * levels.size() + i] += std::abs(value - threshold) * weight / total;
    }
  }
}

Distribution::Distribution(const HistogramGrid& grid, std::span<const std::uint64_t> counts,
                           const Moments& moments, const Plan& plan, const Moments* weights)
    : grid_(grid),
      total_(static_cast<double>(moments.count)),
      whole_(grid.whole && is_whole(moments.min) && is_whole(moments.max)) {
  double sum = 0;
  const std::vector<double>& edges = grid.edges;
  for (std::size_t cell = 0; cell <= 2 * edges.size(); ++cell) {
    if (counts[cell] > 0) {
      const auto count = static_cast<double>(counts[cell]);
      const bool is_outer = cell == 0 || cell == 2 * edges.size();
      const double low = cell == 0 ? moments.min : std::max(edges[(cell - 1) / 2], moments.min);
      const double high =
          cell == 2 * edges.size() ? moments.max : std::min(edges[cell / 2], moments.max);
      // Four times its due, and more than chance gives in a small run.
      const bool is_crowded = count > static_cast<double>(plan.sampling.paths) / 256 + 20;
      const double weight =
          weights != nullptr
              ? weight_in(counts.subspan(histogram_cells + cell * weight_limbs, weight_limbs))
              : count;
      if (weight > 0) {
        cells_.push_back({low, high, weight, count, low < high && (is_outer || is_crowded)});
        sum += weight;
      }
    }
  }
  if (weights != nullptr &&
      !(weights->min >= 0 && weights->max > 0x1p-100 && weights->max < 0x1p127)) {
    total_ = mp::not_a_number();
    cells_.clear();
  } else if (weights != nullptr && !plan.outputs.likelihood_ratio) {
    total_ = sum;
  }
  missing_ = total_ - sum;
}

std::pair<const Distribution::Cell*, double> Distribution::locate(double level,
                                                                  bool from_above) const {
  double rank = level * total_ - (from_above ? missing_ : 0);
  for (const Cell& cell : rank >= 0 && level <= 1 ? std::span(cells_) : std::span<const Cell>()) {
    if (rank <= cell.count || (&cell == &cells_.back() && (from_above || missing_ == 0))) {
      return {cell.is_unforeseen ? nullptr : &cell, std::min(rank, cell.count)};
    }
    rank -= cell.count;
  }
  return {nullptr, 0};
}

double Distribution::quantile(double level, bool from_above) const {
  const auto [cell, rank] = locate(level, from_above);
  if (cell == nullptr) {
    return mp::not_a_number();
  }
  const double value = cell->low + (cell->high - cell->low) * (rank / cell->count);
  const double least = std::ceil(cell->low);
  const double most = std::floor(cell->high);
  return whole_ && least <= most ? std::clamp(std::round(value), least, most) : value;
}

// A straight line between two points misses a curve by half its second derivative, times the
// distances to both. The derivative is taken over half of the tail.
double Distribution::interpolation_error(double level) const {
  const bool above = tail_is_above(level);
  const auto [cell, rank] = locate(level, above);
  if (cell == nullptr || whole_ || cell->low == cell->high) {
    return 0;
  }
  const double reach = tail_share(level) / 2;
  const double bend =
      quantile(level + reach, above) - 2 * quantile(level) + quantile(level - reach, above);
  const double error =
      std::abs(bend) / 2 * (rank / total_ / reach) * ((cell->count - rank) / total_ / reach);
  return std::isnan(error) ? 0 : std::min(error, (cell->high - cell->low) / 2);
}

double Distribution::least_level_variance(double level) const {
  const auto [cell, rank] = locate(level, tail_is_above(level));
  if (cell == nullptr) {
    return 0;
  }
  const double part = rank / cell->count;
  const double within = cell->low < cell->high ? cell->paths * part * (1 - part) / 2 : 0;
  const double share_per_path = cell->count / cell->paths / total_;
  return (3 + within) * share_per_path * share_per_path;
}

double Distribution::paths_beyond(double level) const {
  const bool above = tail_is_above(level);
  const auto [own, rank] = locate(level, above);
  if (own == nullptr) {
    return 0;
  }
  const double part = (above ? own->count - rank : rank) / own->count;
  double paths = own->paths * (own->low == own->high ? 1 : part);
  for (const Cell& cell : cells_) {
    paths += (above ? &cell > own : &cell < own) ? cell.paths : 0;
  }
  return paths;
}

double Distribution::excess_moment(double threshold, bool above, int power) const {
  double sum = 0;
  for (const Cell& cell : cells_) {
    const double width = cell.high - cell.low;
    const double near = above ? cell.low - threshold : threshold - cell.high;
    const double far = above ? cell.high - threshold : threshold - cell.low;
    if (far <= 0) {
      continue;
    }
    const std::array whole{cell.count, cell.count * (near + width / 2),
                           cell.count * (near * far + width * width / 3)};
    const std::array cut{cell.count * (far / width), cell.count * far * (far / width) / 2,
                         cell.count * far * far * (far / width) / 3};
    sum += (near >= 0 ? whole : cut).at(power);
  }
  return sum / total_;
}

double Distribution::slack_between(double one, double other) const {
  double sum = 0;
  for (const Cell& cell : cells_) {
    if (cell.high > std::min(one, other) && cell.low < std::max(one, other)) {
      sum += cell.count * (cell.high - cell.low);
    }
  }
  return sum;
}

// Rockafellar and Uryasev's form, q + E max(x - q, 0) / (1 - level), which is flat in q and splits
// a value that many paths share.
double Distribution::tail_mean(double level, double centre, double excess) const {
  const double q = quantile(level);
  if (std::isnan(q)) {
    return q;
  }
  const bool above = tail_is_above(level);
  const double end = extreme(above);
  double beyond = excess_moment(q, above, 1);
  if (slack_between(q, centre) <= slack_between(q, end)) {
    beyond = excess + (beyond - excess_moment(centre, above, 1));
  }
  return above ? std::clamp(q + beyond / (1 - level), q, std::max(q, end))
               : std::clamp(q - beyond / level, std::min(q, end), q);
}

std::vector<double> Distribution::bin_bounds() const {
  std::vector<double> bounds = grid_.bins;
  if (!cells_.empty()) {
    bounds.front() = std::min(bounds.front(), cells_.front().low);
    bounds.back() = std::max(bounds.back(), cells_.back().high);
  }
  return bounds;
}

std::vector<double> Distribution::bin_counts() const {
  std::vector<double> counts(histogram_bins, std::isnan(total_) ? total_ : 0);
  const auto first_inner = grid_.bins.begin() + 1;
  for (const Cell& cell : cells_) {
    counts[std::upper_bound(first_inner, grid_.bins.end() - 1, cell.low) - first_inner] +=
        cell.count;
  }
  return counts;
}

}  // namespace manypaths
