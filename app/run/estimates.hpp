// From the roots of the reduction to means and their errors, by the run's estimator.
#pragma once

#include "backend/series_plan.hpp"
#include "stats/summary.hpp"

namespace manypaths {

struct Estimate {
  double mean;
  double std_error;
  double units;                        // independent ones, less one for each control in use
  double hits = 0;                     // about how many paths carry the variance
  std::vector<double> coefficients{};  // of the controls
};

class Estimates {
 public:
  // It keeps a reference to the design.
  Estimates(const Design& design, std::vector<Moments> roots);

  [[nodiscard]] const SeriesPlan& plan() const { return plan_; }
  [[nodiscard]] const Moments& moments(std::size_t series) const { return roots_[series]; }
  [[nodiscard]] std::size_t final_series(std::size_t scenario, std::size_t column) const {
    return plan_.values(plan_.probe(plan_.final_stage(), scenario, column));
  }

  // Of a series that has sample units, before any control.
  [[nodiscard]] Estimate of_series(std::size_t series) const;

  // Of an output at the end, with its controls.
  [[nodiscard]] Estimate of_output(std::size_t scenario, std::size_t column) const;

 private:
  [[nodiscard]] Moments units(std::size_t series) const;
  // The sums of products of these columns' deviations, over the sample units or over the paths.
  [[nodiscard]] std::vector<std::vector<double>> products(std::size_t scenario,
                                                          const std::vector<std::size_t>& columns,
                                                          bool over_units) const;
  [[nodiscard]] double residual_hits(std::size_t scenario,
                                     const std::vector<std::size_t>& columns) const;

  const Design& design_;
  SeriesPlan plan_;
  std::vector<Moments> roots_;
};

}  // namespace manypaths
