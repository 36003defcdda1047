#include "plan/blocks.hpp"

#include <algorithm>
#include <manypaths/math.hpp>
#include <numeric>

#include "core/numbers.hpp"

namespace manypaths {
namespace {

using Columns = std::vector<std::vector<double>>;

// The test sees no more than this many consecutive rows, and numbers in all.
constexpr std::uint64_t max_tested_rows = 1 << 17;
constexpr std::uint64_t max_tested_numbers = 1 << 22;

std::uint64_t tested_rows(std::uint64_t rows, std::size_t columns) {
  return std::min(rows,
                  std::clamp<std::uint64_t>(max_tested_numbers / columns, 1024, max_tested_rows));
}

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double variance_of(const std::vector<double>& values) {
  const double mean = mean_of(values);
  double sum = 0;
  for (const double value : values) {
    sum += (value - mean) * (value - mean);
  }
  return sum / static_cast<double>(values.size() - 1);
}

// The blocking test of Flyvbjerg and Petersen (1989). Averaging neighbours in pairs halves the
// variance of independent values, time after time. This gives the most by which it fails to, in
// standard deviations, with Wilson and Hilferty's cube root to make the ratio normal.
double excess_of_blocks(std::vector<double> values) {
  double expected = variance_of(values);
  double most = 0;
  while (values.size() >= 16 && expected > 0) {
    for (std::size_t i = 0; i < values.size() / 2; ++i) {
      values[i] = (values[2 * i] + values[2 * i + 1]) / 2;
    }
    values.resize(values.size() / 2);
    expected /= 2;
    const double spread = 2 / (9 * static_cast<double>(values.size() - 1));
    most =
        std::max(most, (mp::cbrt(variance_of(values) / expected) - 1 + spread) / mp::sqrt(spread));
  }
  return most;
}

bool is_sorted_by(const std::vector<double>& column) {
  return column.front() != column.back() &&
         (std::ranges::is_sorted(column) || std::ranges::is_sorted(column, std::greater()));
}

// Whether the column is constant, or goes through the same values many times, as a grid's does.
bool repeats(const std::vector<double>& column) {
  const auto start = std::ranges::adjacent_find(column, std::not_equal_to());
  if (start == column.end()) {
    return true;
  }
  const auto again = std::find(start + 1, column.end(), column.front());
  return 4 * (again - column.begin()) <= std::ssize(column) &&
         std::equal(again, column.end(), column.begin());
}

// Rows that are sorted, or form a grid, are no chain. A sampler may overshoot the mean at each draw
// and still keep its distance from it, so the distances are tested too. Independent rows pass the
// test 199 times in 200; the others get error bars that are as valid, with fewer units.
bool is_autocorrelated(Columns columns) {
  constexpr std::size_t fewest_rows = 2 * error_blocks;
  constexpr double tests_per_column = 16;
  if (columns.empty() || columns[0].size() < fewest_rows ||
      std::ranges::any_of(columns, is_sorted_by)) {
    return false;
  }
  const double bound =
      -mp::normal_quantile(0.005 / tests_per_column / static_cast<double>(columns.size()));
  return std::ranges::any_of(columns, [&](std::vector<double>& column) {
    if (repeats(column)) {
      return false;
    }
    const double of_values = excess_of_blocks(column);
    std::ranges::transform(column, column.begin(),
                           [mean = mean_of(column)](double x) { return mp::abs(x - mean); });
    return std::max(of_values, excess_of_blocks(column)) > bound;
  });
}

Columns parameter_columns(const Plan& plan) {
  const ParameterTable& given = *plan.inputs.path_parameters;
  const std::uint64_t first = plan.sampling.first_path / plan.sampling.replicates;
  const std::uint64_t rows =
      tested_rows(plan.sampling.paths / plan.sampling.replicates, given.names.size());
  Columns columns(given.names.size());
  for (std::uint64_t row = first; row < first + rows; ++row) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      columns[i].push_back(given.row(row)[i]);
    }
  }
  return columns;
}

// Returns the initial states of the first scenario, without the paths that have failed.
Columns state_columns(const Plan& plan) {
  std::vector<std::uint64_t> paths(tested_rows(plan.sampling.paths, plan.state_rows()));
  std::iota(paths.begin(), paths.end(), plan.sampling.first_path);
  const StateBlock states = plan.inputs.initial->read(0, paths);
  Columns columns(plan.state_rows());
  for (std::size_t i = 0; i < states.numbers.size(); ++i) {
    if (states.status[i % paths.size()] != MP_FAILED) {
      columns[i / paths.size()].push_back(states.numbers[i]);
    }
  }
  return columns;
}

}  // namespace

void choose_blocks(const InitialFile& initial, Plan& plan) {
  const bool is_as_saved = initial.earlier && !initial.resampled;
  // A block is a whole number of these paths.
  std::uint64_t unit = 0;
  if (is_as_saved && initial.earlier->plan.sampling.islands > 0) {
    unit = initial.earlier->plan.sampling.leaf();
  } else if (is_as_saved && initial.earlier->plan.sampling.block_paths > 0) {
    unit = initial.earlier->plan.sampling.block_paths;
  } else if ((plan.inputs.path_parameters && is_autocorrelated(parameter_columns(plan))) ||
             (plan.inputs.initial && !is_as_saved && is_autocorrelated(state_columns(plan)))) {
    unit = plan.unit();
    plan.notes.note("correlated_rows",
                    "neighbouring rows are alike, as the draws of a Markov chain are, so the "
                    "error bars come from blocks of consecutive rows");
  }
  if (unit > 0) {
    plan.sampling.block_paths =
        unit * divide_up(divide_up(plan.sampling.paths, unit), error_blocks);
  }
}

}  // namespace manypaths
