// From the roots of the reduction to means and their errors, by the run's estimator.
#pragma once

#include "stats/series_layout.hpp"
#include "stats/summary.hpp"
#include "stats/totals.hpp"

namespace manypaths {

struct Estimate {
  double mean;
  double std_error;
  double units;                        // independent ones, less one for each control in use
  double hits = 0;                     // about how many paths carry the variance
  std::vector<double> coefficients{};  // of the controls
};

// The pairs of columns that meet among an output and its controls, sorted and with the lower column
// first. The difference of each pair is one of the sums of variance_reduction_statistic().
using Contrasts = std::vector<std::pair<std::size_t, std::size_t>>;
Contrasts contrasts_of(const Plan& plan);
const Statistic* variance_reduction_statistic();
const Statistic* means_statistic();

class Estimates {
 public:
  // It keeps references to all three. A finished file no longer has the grids.
  Estimates(const Plan& plan, const Totals& totals, std::span<const HistogramGrid> grids = {});

  [[nodiscard]] const SeriesLayout& layout() const { return layout_; }
  [[nodiscard]] const Moments& moments(std::size_t series) const { return roots_[series]; }
  [[nodiscard]] std::size_t final_series(std::size_t scenario, std::size_t column) const {
    return layout_.values(layout_.slot(layout_.final_stage(), scenario, column));
  }

  [[nodiscard]] Summary summary(std::size_t series) const {
    return summarise(roots_[series], roots_[series]);
  }
  [[nodiscard]] const HistogramGrid& grid(std::size_t slot) const { return grids_[slot]; }
  [[nodiscard]] std::span<const WideSum> scores() const { return scores_; }
  // One number of one scenario's records, from each island.
  [[nodiscard]] std::vector<double> of_islands(std::size_t scenario, std::size_t place) const;
  [[nodiscard]] Distribution distribution(std::size_t slot) const;

  // A final output's plain mean, less the pilot's.
  [[nodiscard]] double offset_from_centre(std::size_t scenario, std::size_t column) const;

  // Calls visit(stage, place, slot) for each slot. The stage is "final" or "time", and the place
  // is that in the arrays whose names start so.
  void for_each_slot(
      const std::function<void(const std::string&, const Place&, std::size_t)>& visit) const;

  // Fills in a series' mean, standard error and counts, in whichever of the arrays KIND_mean,
  // KIND_std_error, KIND_count, KIND_units, KIND_nonzero and KIND_effective_hits there are.
  void store(Results& results, const std::string& kind, const Place& place,
             std::size_t series) const;

  // The estimate from a series that has sample units, with the error that their spread shows.
  [[nodiscard]] Estimate as_sampled(std::size_t series) const;

  // The factor on that error for the skew of Sobol's replicates; 1 under other generators.
  [[nodiscard]] double sobol_allowance(std::size_t series) const;

  // The estimate with an allowance for rare values that the sample has too few of.
  [[nodiscard]] Estimate of_series(std::size_t series) const;

  // Returns the estimate that `store` reports, which includes any shared error of this column.
  [[nodiscard]] Estimate to_report(std::size_t series, std::size_t column) const {
    return with_shared_error(of_series(series), series, column);
  }

  // By how many standard errors a control's mean is above the stated one.
  [[nodiscard]] double control_error(const ControlVariate& control, std::size_t scenario) const;

  // The largest error that a method says all paths of a column's series to share.
  [[nodiscard]] double shared_error(std::size_t series, std::size_t column) const;

  // The estimate of a final output, with its controls and any shared error.
  [[nodiscard]] Estimate of_output(std::size_t scenario, std::size_t column) const;

 private:
  [[nodiscard]] std::span<const Moments> unit_series(std::size_t series) const {
    return std::span(roots_).subspan(series + 1, layout_.unit_series());
  }
  [[nodiscard]] Moments units(std::size_t series) const;
  [[nodiscard]] Estimate with_blocks(Estimate estimate, std::size_t series) const;
  [[nodiscard]] Estimate with_shared_error(Estimate estimate, std::size_t series,
                                           std::size_t column) const;
  [[nodiscard]] Estimate with_controls(std::size_t scenario, std::size_t column) const;
  [[nodiscard]] std::size_t contrast(std::size_t scenario, std::size_t column,
                                     std::size_t other) const;
  // The sums of products of these columns' deviations, over the sample units or over the paths.
  [[nodiscard]] std::vector<std::vector<double>> products(std::size_t scenario,
                                                          const std::vector<std::size_t>& columns,
                                                          bool over_units) const;
  [[nodiscard]] double residual_hits(std::size_t scenario,
                                     const std::vector<std::size_t>& columns) const;

  const Plan& plan_;
  std::vector<const Method*> methods_ = plan_.methods.used();
  SeriesLayout layout_;
  std::vector<Moments> roots_;
  std::span<const HistogramGrid> grids_;
  std::span<const std::uint64_t> cells_;
  std::span<const WideSum> scores_;
  std::span<const IslandRecord> islands_;
  Contrasts contrasts_;
};

// The array KIND_effective_hits.
ArraySchema effective_hits_schema(const std::string& kind, std::vector<std::string> axes);

// Fills in whichever of the arrays KIND_mean, KIND_std_error, KIND_units and KIND_effective_hits
// there are.
void store_estimate(Results& results, const std::string& kind, const Place& place,
                    const Estimate& estimate);

// Calls visit({scenario, output}) for all of them.
void for_each_output(const Results& results, const std::function<void(const Place&)>& visit);

// Fills in all arrays but `timing`. Without grids, those that need a pilot stay as they are.
void fill_arrays(const Totals& totals, std::span<const HistogramGrid> grids, Results& results);

}  // namespace manypaths
