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
  double hits = effective_hits(roots_[series]);
  // Mirroring may cancel all but what a few pairs hold. An exact cancellation has its own warning.
  if (plan_.unit_series() == 1 && independent.min < independent.max) {
    hits = std::min(hits, effective_hits(roots_[series + 1]));
  }
  return {summary.mean, summary.std_error, static_cast<double>(independent.count), hits};
}

// The sum of products of two columns' deviations comes from the sums of squares of each and of
// their difference, so that no pilot has to find a centre.
std::vector<std::vector<double>> Estimates::products(std::size_t scenario,
                                                     const std::vector<std::size_t>& columns,
                                                     bool over_units) const {
  const auto squares_of = [&](std::size_t series) {
    return over_units ? units(series).squares : roots_[series].squares;
  };
  const auto own = [&](std::size_t which) { return squares_of(final_series(scenario, which)); };
  std::vector<std::vector<double>> squares;
  for (const std::size_t a : columns) {
    std::vector<double>& row = squares.emplace_back();
    for (const std::size_t b : columns) {
      row.push_back(a == b ? own(a)
                           : (own(a) + own(b) - squares_of(plan_.contrast(scenario, a, b))) / 2);
    }
  }
  return squares;
}

// The paths' own residuals are not known, since the coefficients come last. Two cases give a count
// all the same. If the output less one control varies little more than the residual does, it stands
// for the residual. If the controls match the output on nearly every trial path, each of the others
// is taken to miss by half the output's standard deviation.
double Estimates::residual_hits(std::size_t scenario,
                                const std::vector<std::size_t>& columns) const {
  const std::size_t output = columns.back();
  const Moments& values = roots_[final_series(scenario, output)];
  const auto count = static_cast<double>(values.count);
  const Regression fit =
      regress(products(scenario, columns, false), std::vector<double>(columns.size() - 1), count);
  const double residual_squares = fit.std_error * fit.std_error * count * count;
  double hits = count;
  if (design_.notes.has(codes::near_exact_control, design_.columns[output].name)) {
    hits = std::min(hits, 4 * count * residual_squares / values.squares);
  }
  for (const std::size_t control : std::span(columns).first(columns.size() - 1)) {
    if (const Moments& contrast = roots_[plan_.contrast(scenario, control, output)];
        contrast.squares <= 2 * residual_squares) {
      hits = std::min(hits, effective_hits(contrast));
    }
  }
  return hits;
}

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
  Regression fit = regress(products(scenario, columns, true), errors, sampled.units);
  return {sampled.mean - fit.correction, fit.std_error, fit.units,
          std::min(sampled.hits, residual_hits(scenario, columns)), std::move(fit.coefficients)};
}

}  // namespace manypaths
