#include "run/estimates.hpp"

#include "stats/regression.hpp"

namespace manypaths {

Estimates::Estimates(const Design& design, std::vector<Moments> roots)
    : design_(design), plan_(design), roots_(std::move(roots)) {}

Moments Estimates::units(std::size_t series) const {
  if (design_.generator == Generator::sobol) {
    return means_of_replicates(std::span(roots_).subspan(series + 1, plan_.unit_series()));
  }
  return plan_.unit_series() == 0 ? roots_[series]
                                  : ratio_units(roots_[series], roots_[series + 1]);
}

Estimate Estimates::of_series(std::size_t series) const {
  const Moments independent = units(series);
  const Summary summary =
      summarise(design_.generator == Generator::sobol ? independent : roots_[series], independent);
  return {summary.mean, summary.std_error, static_cast<double>(independent.count)};
}

// The sum of products of two columns' deviations comes from the sums of squares of each and of
// their difference, so that no pilot has to find a centre.
Estimate Estimates::of_output(std::size_t scenario, std::size_t column) const {
  Estimate sampled = of_series(final_series(scenario, column));
  std::vector<std::size_t> columns;
  std::vector<double> errors;
  for (const std::size_t index : design_.estimator.controls_of(column)) {
    const ControlVariate& control = design_.estimator.controls[index];
    columns.push_back(control.control);
    errors.push_back(of_series(final_series(scenario, control.control)).mean -
                     control.mean(scenario));
  }
  if (columns.empty() || sampled.units == 0) {
    return sampled;
  }
  columns.push_back(column);
  const auto own = [&](std::size_t which) { return units(final_series(scenario, which)).squares; };
  std::vector<std::vector<double>> squares;
  for (const std::size_t a : columns) {
    std::vector<double>& row = squares.emplace_back();
    for (const std::size_t b : columns) {
      row.push_back(a == b ? own(a)
                           : (own(a) + own(b) - units(plan_.contrast(scenario, a, b)).squares) / 2);
    }
  }
  Regression fit = regress(squares, errors, sampled.units);
  return {sampled.mean - fit.correction, fit.std_error, fit.units, std::move(fit.coefficients)};
}

}  // namespace manypaths
