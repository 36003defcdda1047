// Sobol indices by Jansen's (1999) estimators, which take only differences, so that a large mean
// costs no accuracy.
//
// A path's output is f(A), where A is its parameters and its noise. B is a second sample of both,
// and C is A with one input taken from B. Then these are unbiased:
//
//   v = (f(A) - f(B))^2 / 2        for the variance
//   v - (f(B) - f(C))^2 / 2        for the part of it that the input explains alone
//   (f(A) - f(C))^2 / 2            for the part that it has any hand in
//
// An index is the ratio r of the mean of such a part x to that of v. Its error is that of the mean
// of x - r v, which needs 2 Cov(x, v) = Var(x) + Var(v) - Var(v - x). So v has one series, and each
// part has two.
//
// In some models, a change of one rate hands the random numbers to other draws or events, which
// changes even an output that the rate cannot reach. In such a model, a total index is that of
// the output's mean over the noise. With N for A under the noise of B, its part is p - q, where
//
//   p = (f(N) - f(C))^2 / 2   and   q = (f(N) - f(A))^2 / 2, which is the noise's own part.
//
// Its covariance with v is that of p less that of q, so it has the series p - q, v - p and p.
#include <cmath>

#include "methods/draws/method.hpp"
#include "report/csv_writer.hpp"
#include "stats/estimates.hpp"
#include "stats/rounding.hpp"
#include "stats/skew_allowance.hpp"
#include "stats/warnings.hpp"

namespace manypaths {
namespace {

// The names of the arrays of an index, between their stage and their ending.
const std::string first_order = "_sobol_first";
const std::string total_order = "_sobol_total";
const std::string noise_share = "_noise_share";

std::string stage_of(const Place& place) { return place.size() == 2 ? "final" : "time"; }

Place with_index(Place place, std::size_t index) {
  place.push_back(index);
  return place;
}

// The numbers of the series x and v - x, which together give the covariance of x with v.
struct Part {
  std::size_t own;
  std::size_t rest;
};

// Numbers an output's series in the order in which SobolIndices::series lists them.
struct SeriesNumbers {
  static constexpr std::size_t whole = 0;

  explicit SeriesNumbers(const Plan& plan)
      : draws(plan.methods.get<Draws>()), parameters(plan.inputs.drawn.size()) {}

  [[nodiscard]] static Part first(std::size_t input) { return {1 + 4 * input, 2 + 4 * input}; }
  [[nodiscard]] static Part total(std::size_t input) { return {3 + 4 * input, 4 + 4 * input}; }
  [[nodiscard]] Part noise() const { return first(parameters); }
  // This is p, for a total index of the mean.
  [[nodiscard]] Part total_with_noise(std::size_t input) const {
    return {noise().rest + 1 + input, total(input).rest};
  }
  [[nodiscard]] std::size_t count() const {
    return noise().own + (draws.has_noise ? 2 : 0) + (draws.has_totals_of_mean ? parameters : 0);
  }

  const Draws& draws;
  std::size_t parameters;
};

// One index of an output.
struct IndexEntry {
  std::string kind;  // its arrays' names, less their endings
  Place place;
  std::vector<std::string> key;
  std::string column;
  Part part;
  std::optional<Part> with_noise{};  // only for a total index of the mean
};

// Lists the indices at {scenario, output} or {scenario, output, time}.
std::vector<IndexEntry> indices_at(const Plan& plan, const Place& place) {
  const SeriesNumbers numbers(plan);
  std::vector<IndexEntry> entries;
  for (std::size_t input = 0; input < numbers.parameters; ++input) {
    const std::string& name = plan.inputs.drawn[input];
    entries.push_back({stage_of(place) + first_order,
                       with_index(place, input),
                       {"sobol_indices", name, "first"},
                       "sobol_first_" + name,
                       SeriesNumbers::first(input)});
    entries.push_back({stage_of(place) + total_order,
                       with_index(place, input),
                       {"sobol_indices", name, "total"},
                       "sobol_total_" + name,
                       SeriesNumbers::total(input)});
    if (numbers.draws.has_totals_of_mean) {
      entries.back().with_noise = numbers.total_with_noise(input);
    }
  }
  if (numbers.draws.has_noise) {
    entries.push_back(
        {stage_of(place) + noise_share, place, {"noise_share"}, "noise_share", numbers.noise()});
  }
  return entries;
}

// Rounding errors grow about as the root of the count of steps.
bool varies_beyond_rounding(const Plan& plan, double variance, double mean) {
  const double unit = plan.model.precision == Precision::float32 ? 0x1p-24 : 0x1p-53;
  return std::sqrt(variance) >
         4 * unit * std::sqrt(static_cast<double>(plan.grid.steps) + 4) * std::abs(mean);
}

// Squares have long tails, of which a small sample tends to hold too little. A ratio suffers less
// from that than a mean does, since the same paths rule both its sides. The constants were fitted
// to lognormal outputs and rare events.
double ratio_allowance(std::initializer_list<const Moments*> terms) {
  double factor = 1;
  for (const Moments* term : terms) {
    const double own = skew_allowance(*term);
    factor = std::isnan(own) || own > factor ? own : factor;
  }
  return std::max(std::sqrt(factor), factor / 1.5);
}

class SobolIndices : public Statistic {
 public:
  [[nodiscard]] bool is_wanted(const Plan& plan) const override {
    return plan.methods.get<Draws>().has_indices;
  }

  [[nodiscard]] Sums sums(const Plan& plan) const override {
    return {Sums::Site::slot, SeriesNumbers(plan).count(), true};
  }

  [[nodiscard]] std::vector<Series> series(const BatchValues& batch, SumSite site) const override {
    const auto of = [&](std::size_t program) {
      return batch.at(program, site.scenario, site.column);
    };
    const double* const a = of(index_programs::own);
    const double* const b = of(index_programs::other);
    std::vector<Series> all;
    const auto add = [&](const double* p, const double* q, const double* r, const double* s) {
      all.push_back({.a = p,
                     .b = q,
                     .inner_a = r,
                     .inner_b = s,
                     .scale = 0.5,
                     .kind = Series::Kind::square_gap});
    };
    add(a, b, a, a);
    const std::size_t parameters = batch.plan.inputs.drawn.size();
    const auto& draws = batch.plan.methods.get<Draws>();
    const double* const n = draws.has_noise ? of(index_programs::mixed + parameters) : nullptr;
    const double* const base = draws.has_totals_of_mean ? n : a;
    for (std::size_t input = 0; input < parameters; ++input) {
      const double* const c = of(index_programs::mixed + input);
      add(a, b, c, b);
      add(c, b, c, c);
      add(base, c, base, a);
      add(a, b, base, c);
    }
    if (draws.has_noise) {
      add(a, n, a, a);
      add(a, b, a, n);
    }
    for (std::size_t input = 0; draws.has_totals_of_mean && input < parameters; ++input) {
      add(n, of(index_programs::mixed + input), n, n);
    }
    return all;
  }

  [[nodiscard]] Schema schema(const Plan& plan) const override {
    if (!is_wanted(plan)) {
      return {};
    }
    Schema schema{{}, {{"drawn_parameter", {plan.inputs.drawn.size(), plan.inputs.drawn}}}};
    for (const std::string stage : {"final", "time"}) {
      const std::vector<std::string> own = stage == "time" ? by_output({"time"}) : by_output();
      std::vector<std::string> each = own;
      each.emplace_back("drawn_parameter");
      const auto add = [&](const std::string& kind, const auto& axes, const char* description) {
        schema.arrays.push_back({stage + kind + "_mean", axes, description});
        schema.arrays.push_back({stage + kind + "_std_error", axes, "its standard error"});
      };
      add(first_order, each, "share of the variance that this parameter explains alone");
      add(total_order, each, "share of the variance that this parameter has any part in");
      if (plan.methods.get<Draws>().has_noise) {
        add(noise_share, own, "share of the variance that is left once all parameters are known");
      }
      schema.arrays.push_back({stage + "_sobol_count", own,
                               "paths with a value in the sample that has the fewest", true});
    }
    return schema;
  }

  void finish(const Estimates& estimates, Results& results) const override {
    estimates.for_each_slot(
        [&](const std::string& /*stage*/, const Place& place, std::size_t slot) {
          finish_slot(estimates, place, slot, results);
        });
  }

  void warn(const Results& results, Diagnostics& warnings) const override {
    const OutputWarning warn{results, warnings};
    const auto lacks_values = [&](const Place& place) {
      return results.at("final_sobol_count", place) < static_cast<double>(results.paths());
    };
    const auto has_nan = [&](const Place& place, const char* ending) {
      return std::ranges::any_of(indices_at(results.plan, place), [&](const IndexEntry& entry) {
        return std::isnan(results.at(entry.kind + ending, entry.place));
      });
    };
    warn("indices_withheld",
         "the Sobol indices of {} are withheld: some paths, or those beside them with other "
         "draws, failed or have no finite value, and the rest would be a biased sample",
         lacks_values);
    warn("indices_undefined",
         "{} has no Sobol indices, since it does not vary beyond rounding, or its fourth power is "
         "beyond the range of a double",
         [&](const Place& place) { return !lacks_values(place) && has_nan(place, "_mean"); });
    warn(
        "few_hits",
        "few hits: some Sobol indices of {} rest on so few paths that they have no error bar; take "
        "more paths",
        [&](const Place& place) {
          return !has_nan(place, "_mean") && has_nan(place, "_std_error");
        });
  }

  [[nodiscard]] std::vector<Figure> figures(const Results& results,
                                            std::span<const ArraySchema> /*arrays*/,
                                            const Place& place) const override {
    std::vector<Figure> found;
    for (const IndexEntry& entry : indices_at(results.plan, place)) {
      const auto add = [&](const char* name, const std::string& column, auto value) {
        found.push_back({entry.key, column, value, true});
        found.back().key.emplace_back(name);
      };
      const double mean = results.at(entry.kind + "_mean", entry.place);
      const double error = results.at(entry.kind + "_std_error", entry.place);
      add("mean", entry.column, mean);
      add("std_error", entry.column + "_std_error", error);
      if (place.size() == by_output().size()) {
        const double margin = margin_95(error, results.at("final_units", place));
        add("ci95", "", std::array{mean - margin, mean + margin});
      }
    }
    return found;
  }

  [[nodiscard]] std::vector<TextTable> tables(const Results& results) const override {
    constexpr std::size_t max_rows = 200;
    const std::vector<std::string>& names = results.plan.inputs.drawn;
    const bool is_of_mean = results.plan.methods.get<Draws>().has_totals_of_mean;
    TextTable table{
        "Sobol indices: shares of each output's variance",
        "llrr",
        {{"output", "input", "first order", is_of_mean ? "total, of the mean" : "total"}}};
    for (std::size_t i = 0; i < results.output_count() * results.scenarios(); ++i) {
      if (table.rows.size() > max_rows) {
        table.title += " (the first rows; export gives all)";
        break;
      }
      const Place place{i % results.scenarios(), i / results.scenarios()};
      std::string label = results.output(place[1]);
      label += results.scenarios() > 1 ? ", " + results.scenario_name(place[0]) : "";
      for (std::size_t k = 0; k < names.size(); ++k) {
        table.rows.push_back({std::exchange(label, ""), names[k],
                              with_error(results, "final" + first_order, with_index(place, k)),
                              with_error(results, "final" + total_order, with_index(place, k))});
      }
      if (results.has("final" + noise_share + "_mean")) {
        table.rows.push_back(
            {"", "(noise)", "", with_error(results, "final" + noise_share, place)});
      }
    }
    return {table};
  }

 private:
  void finish_slot(const Estimates& estimates, const Place& place, std::size_t slot,
                   Results& results) const {
    const auto series = [&](std::size_t i) { return estimates.layout().index(*this, slot, i); };
    const SeriesNumbers numbers(results.plan);
    std::uint64_t count = results.paths();
    for (std::size_t i = 0; i < numbers.count(); ++i) {
      count = std::min(count, estimates.moments(series(i)).count);
    }
    results.set(stage_of(place) + "_sobol_count", place, static_cast<double>(count));
    const Moments& spread = estimates.moments(series(SeriesNumbers::whole));
    const Estimate whole = estimates.as_sampled(series(SeriesNumbers::whole));
    const double mean = estimates.summary(estimates.layout().values(slot)).mean;
    if (count < results.paths() || !varies_beyond_rounding(results.plan, whole.mean, mean) ||
        !std::isnormal(spread.squares)) {
      return;
    }
    // These two are of the series' means, in units of the output's variance.
    const auto variance_of = [&](std::size_t i) {
      const double error = estimates.as_sampled(series(i)).std_error / whole.mean;
      return error * error;
    };
    const double whole_variance = variance_of(SeriesNumbers::whole);
    const auto covariance_with_whole = [&](Part part) {
      return (variance_of(part.own) + whole_variance - variance_of(part.rest)) / 2;
    };
    // An output that often repeats a value may by chance show no effect of an input, or an exact
    // one. The count of the pairs that differ is then still unsure by one or two.
    const double step = spread.nonzero < count ? 1 / static_cast<double>(spread.nonzero) : 0;
    for (const IndexEntry& entry : indices_at(results.plan, place)) {
      const auto [own, rest] = entry.part;
      const double share = estimates.as_sampled(series(own)).mean / whole.mean;
      const double covariance = entry.with_noise ? covariance_with_whole(*entry.with_noise) -
                                                       covariance_with_whole(numbers.noise())
                                                 : covariance_with_whole(entry.part);
      const double variance =
          variance_of(own) - 2 * share * covariance + share * share * whole_variance;
      const double factor = ratio_allowance(
          {&spread, &estimates.moments(series(own)), &estimates.moments(series(rest))});
      results.set(entry.kind + "_mean", entry.place, share);
      results.set(entry.kind + "_std_error", entry.place,
                  factor * std::sqrt((variance < 0 ? 0 : variance) + 2 * step * step));
    }
  }
};

}  // namespace

const Statistic* sobol_indices_statistic() {
  static const SobolIndices statistic;
  return &statistic;
}

void export_sobol_indices(const Results& results, CsvWriter& csv) {
  const std::vector<std::string>& names = results.plan.inputs.drawn;
  csv.header({"output", "input", "first", "first_std_error", "total", "total_std_error"});
  const auto add = [&](const std::string& kind, const Place& place) {
    csv.cell(results.at("final" + kind + "_mean", place));
    csv.cell(results.at("final" + kind + "_std_error", place));
  };
  for_each_output(results, [&](const Place& place) {
    const bool has_noise = results.has("final" + noise_share + "_mean");
    for (std::size_t k = 0; k < names.size() + (has_noise ? 1 : 0); ++k) {
      csv.begin(place[0]);
      csv.cell(results.output(place[1]));
      if (k < names.size()) {
        csv.cell(names[k]);
        add(first_order, with_index(place, k));
        add(total_order, with_index(place, k));
      } else {
        csv.cell("(noise)");
        csv.cell(std::array{mp::not_a_number(), mp::not_a_number()});
        add(noise_share, place);
      }
      csv.end();
    }
  });
}

}  // namespace manypaths
