#include "stats/estimates.hpp"

#include <cmath>
#include <manypaths/math.hpp>
#include <set>

#include "stats/block_means.hpp"
#include "stats/empty_slots.hpp"
#include "stats/missing_values.hpp"
#include "stats/regression.hpp"
#include "stats/skew_allowance.hpp"
#include "stats/warnings.hpp"

namespace manypaths {

Contrasts contrasts_of(const Plan& plan) {
  std::set<std::pair<std::size_t, std::size_t>> meeting;
  for (const ControlVariate& one : plan.outputs.controls) {
    for (const std::size_t i : plan.outputs.controls_of(one.output)) {
      const std::size_t other = plan.outputs.controls[i].control;
      meeting.insert(std::minmax(one.control, other == one.control ? one.output : other));
    }
  }
  return {meeting.begin(), meeting.end()};
}

Estimates::Estimates(const Plan& plan, const Totals& totals, std::span<const HistogramGrid> grids)
    : plan_(plan),
      layout_(plan),
      roots_(totals.roots()),
      grids_(grids),
      cells_(totals.cells),
      scores_(totals.scores),
      islands_(totals.islands),
      contrasts_(contrasts_of(plan)) {}

std::size_t Estimates::contrast(std::size_t scenario, std::size_t column, std::size_t other) const {
  const std::pair<std::size_t, std::size_t> pair = std::minmax(column, other);
  return layout_.index(*variance_reduction_statistic(), scenario,
                       std::ranges::lower_bound(contrasts_, pair) - contrasts_.begin());
}

Distribution Estimates::distribution(std::size_t slot) const {
  const std::optional<std::size_t> weights = layout_.weight_slot(slot);
  return {grids_[slot], cells_.subspan(slot * layout_.slot_cells(), layout_.slot_cells()),
          roots_[layout_.values(slot)], plan_,
          weights ? &roots_[layout_.values(*weights)] : nullptr};
}

double Estimates::offset_from_centre(std::size_t scenario, std::size_t column) const {
  const Moments& values = roots_[final_series(scenario, column)];
  return (values.mean_high - grids_[layout_.slot(layout_.final_stage(), scenario, column)].centre) +
         values.mean_low;
}

void Estimates::for_each_slot(
    const std::function<void(const std::string&, const Place&, std::size_t)>& visit) const {
  for (std::size_t stage = 0; stage <= layout_.final_stage(); ++stage) {
    const bool is_final = stage == layout_.final_stage();
    const std::vector<std::size_t>& columns = layout_.columns_at(stage);
    for (std::size_t i = 0; i < plan_.scenarios() * columns.size(); ++i) {
      Place place{i / columns.size(), columns[i % columns.size()], stage};
      place.resize(is_final ? 2 : 3);
      visit(is_final ? "final" : "time", place, layout_.slot(stage, 0, i));
    }
  }
}

void Estimates::store(Results& results, const std::string& kind, const Place& place,
                      std::size_t series) const {
  store_estimate(results, kind, place, to_report(series, place[1]));
  results.set(kind + "_count", place, static_cast<double>(roots_[series].count));
  if (results.has(kind + "_nonzero")) {
    results.set(kind + "_nonzero", place, static_cast<double>(roots_[series].nonzero));
  }
}

Moments Estimates::units(std::size_t series) const {
  if (plan_.noise.generator == Generator::sobol) {
    return means_of_replicates(unit_series(series));
  }
  if (plan_.sampling.block_paths > 0) {
    return block_units(roots_[series], unit_series(series));
  }
  return layout_.unit_series() == 0 ? roots_[series]
                                    : ratio_units(roots_[series], roots_[series + 1]);
}

// An estimate that took the blocks for independent, corrected for the likeness of neighbours. If
// they amount to fewer than three independent ones, the chain has not shown its spread.
Estimate Estimates::with_blocks(Estimate estimate, std::size_t series) const {
  const double time = plan_.sampling.block_paths > 0
                          ? autocorrelation_time(roots_[series], unit_series(series))
                          : 1;
  if (time > 1) {
    const double units = estimate.units / time;
    estimate.std_error = units >= 3
                             ? estimate.std_error * std::sqrt((estimate.units - 1) / (units - 1))
                             : mp::not_a_number();
    estimate.units = std::round(units);
  }
  return estimate;
}

double Estimates::shared_error(std::size_t series, std::size_t column) const {
  double error = 0;
  for (const Method* method : methods_) {
    error = std::max(error, method->shared_error(plan_, column, summary(series).variance));
  }
  return error;
}

// An error that is small beside the paths' own changes no interval, and is left out.
Estimate Estimates::with_shared_error(Estimate estimate, std::size_t series,
                                      std::size_t column) const {
  if (const double error = shared_error(series, column); 3 * error > estimate.std_error) {
    estimate.std_error = mp::hypot(estimate.std_error, error);
  }
  return estimate;
}

std::vector<double> Estimates::of_islands(std::size_t scenario, std::size_t place) const {
  std::vector<double> values(islands_.size());
  std::ranges::transform(islands_, values.begin(), [&](const IslandRecord& record) {
    return record.values[record.values.size() / plan_.scenarios() * scenario + place];
  });
  return values;
}

Estimate Estimates::as_sampled(std::size_t series) const {
  const Moments independent = units(series);
  const Summary found = summarise(
      plan_.noise.generator == Generator::sobol ? independent : roots_[series], independent);
  double hits = effective_hits(roots_[series]);
  // Mirroring may cancel all but what a few pairs hold. An exact cancellation has its own warning.
  if (layout_.unit_series() == 1 && independent.min < independent.max) {
    hits = std::min(hits, effective_hits(roots_[series + 1]));
  }
  return with_blocks({found.mean, found.std_error, static_cast<double>(independent.count), hits},
                     series);
}

double Estimates::sobol_allowance(std::size_t series) const {
  return plan_.noise.generator == Generator::sobol
             ? replicate_allowance(roots_[series], unit_series(series))
             : 1;
}

Estimate Estimates::of_series(std::size_t series) const {
  Estimate estimate = as_sampled(series);
  const Moments& values = roots_[series];
  estimate.std_error *=
      std::max(skew_allowance(roots_[series + (layout_.unit_series() == 1 ? 1 : 0)]),
               sobol_allowance(series));
  // Sobol points and mirrored pairs can count an event so evenly that all units agree by chance.
  // The count is then still unsure by a path or two.
  const auto count = static_cast<double>(values.count);
  if (const double step = (values.max - values.min) / count;
      !plan_.noise.name().empty() && estimate.std_error < 3 * step &&
      has_two_values(values.min, values.max, values.mean_high, values.squares / values.weight)) {
    estimate.std_error = std::sqrt(estimate.std_error * estimate.std_error + 2 * step * step);
  }
  return estimate;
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
      row.push_back(a == b ? own(a) : (own(a) + own(b) - squares_of(contrast(scenario, a, b))) / 2);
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
  if (plan_.notes.has(codes::near_exact_control, plan_.outputs.columns[output].name)) {
    hits = std::min(hits, 4 * count * residual_squares / values.squares);
  }
  for (const std::size_t control : std::span(columns).first(columns.size() - 1)) {
    if (const Moments& gap = roots_[contrast(scenario, control, output)];
        gap.squares <= 2 * residual_squares) {
      hits = std::min(hits, effective_hits(gap));
    }
  }
  return hits;
}

double Estimates::control_error(const ControlVariate& control, std::size_t scenario) const {
  const Estimate found = as_sampled(final_series(scenario, control.control));
  return (found.mean - control.mean(scenario)) / found.std_error;
}

// A control that is left out has a coefficient of 0.
Estimate Estimates::with_controls(std::size_t scenario, std::size_t column) const {
  const std::size_t series = final_series(scenario, column);
  const std::vector<std::size_t> controls = plan_.outputs.controls_of(column);
  Estimate sampled = of_series(series);
  sampled.coefficients.resize(sampled.units > 0 ? controls.size() : 0);
  std::vector<std::size_t> used;
  std::vector<std::size_t> columns;
  std::vector<double> errors;
  for (std::size_t i = 0; i < sampled.coefficients.size(); ++i) {
    const ControlVariate& control = plan_.outputs.controls[controls[i]];
    if (!(std::abs(control_error(control, scenario)) > max_control_errors)) {
      used.push_back(i);
      columns.push_back(control.control);
      errors.push_back(as_sampled(final_series(scenario, control.control)).mean -
                       control.mean(scenario));
    }
  }
  if (used.empty()) {
    return sampled;
  }
  columns.push_back(column);
  const Regression fit =
      regress(products(scenario, columns, true), errors, static_cast<double>(units(series).count));
  for (std::size_t i = 0; i < used.size(); ++i) {
    sampled.coefficients[used[i]] = fit.coefficients[i];
  }
  // How uneven the residual's few hits are is not known. Exponential sizes would give this share.
  const double hits = std::min(sampled.hits, residual_hits(scenario, columns));
  const bool is_rare = hits > 0 && hits < enough_values &&
                       4 * hits < static_cast<double>(roots_[series].count) &&
                       fit.std_error * std::sqrt(total_gain) > sampled.std_error;
  return with_blocks({sampled.mean - fit.correction,
                      fit.std_error * (is_rare || std::isnan(sampled.std_error)
                                           ? skew_allowance(hits, std::min(1.0, 2 / hits))
                                           : 1),
                      fit.units, hits, std::move(sampled.coefficients)},
                     series);
}

Estimate Estimates::of_output(std::size_t scenario, std::size_t column) const {
  return with_shared_error(with_controls(scenario, column), final_series(scenario, column), column);
}

ArraySchema effective_hits_schema(const std::string& kind, std::vector<std::string> axes) {
  return {
      .name = kind + "_effective_hits",
      .axes = std::move(axes),
      .description = "about how many paths carry the variance; below 30, the error bar is widened",
      .is_optional = true};
}

void store_estimate(Results& results, const std::string& kind, const Place& place,
                    const Estimate& estimate) {
  for (const auto& [suffix, value] : {std::pair("_mean", estimate.mean),
                                      {"_std_error", estimate.std_error},
                                      {"_units", estimate.units},
                                      {"_effective_hits", estimate.hits}}) {
    if (results.has(kind + suffix)) {
      results.set(kind + suffix, place, value);
    }
  }
}

void for_each_output(const Results& results, const std::function<void(const Place&)>& visit) {
  for (std::size_t i = 0; i < results.scenarios() * results.output_count(); ++i) {
    visit({i / results.output_count(), i % results.output_count()});
  }
}

void fill_arrays(const Totals& totals, std::span<const HistogramGrid> grids, Results& results) {
  for (std::size_t scenario = 0; scenario < totals.path_counts.size(); ++scenario) {
    results.set("stopped", {scenario}, static_cast<double>(totals.path_counts[scenario].stopped));
    results.set("failed", {scenario}, static_cast<double>(totals.path_counts[scenario].failed));
  }
  std::ranges::fill(results.arrays["first_failures"], -1);
  for (std::size_t i = 0; i < totals.first_failures.size(); ++i) {
    const auto& [position, scenario, step] = totals.first_failures[i];
    std::ranges::copy(std::array{position - results.plan.sampling.window().first, scenario, step},
                      results.part("first_failures", {i}).begin());
  }
  if (results.has("time_running")) {
    results.arrays["time_running"].assign(totals.running.begin(), totals.running.end());
  }

  const Estimates estimates(results.plan, totals, grids);
  for (const Statistic* statistic : statistics_of(results.plan)) {
    if (statistic->pilot() == Pilot::none || !grids.empty()) {
      statistic->finish(estimates, results);
    }
  }
  withhold_empty_slots(results);
  withhold_times_with_missing_values(results);
  // An overflow leaves a NaN whose sign depends on the processor.
  for (auto& [name, values] : results.arrays) {
    std::ranges::replace_if(values, mp::is_nan, mp::not_a_number());
  }
}

}  // namespace manypaths
