// The derivatives of the means by every node of a table: from an adjoint pass, or by differences.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "methods/derivatives/node_differences.hpp"
#include "methods/derivatives/sensitivities.hpp"
#include "stats/group_estimates.hpp"
#include "stats/rounding.hpp"
#include "stats/warnings.hpp"

namespace manypaths {
namespace {

void add_table_schema(const NamedTable& named, Schema& schema) {
  std::vector<std::string> nodes = by_output();
  for (std::size_t i = 0; i < named.axes.size(); ++i) {
    const std::string& axis = nodes.emplace_back(named.name + "." + named.axes[i]);
    const std::vector<double>& values = named.table.axes[i].nodes;
    schema.axes[axis] = {values.size(), {}, values};
    schema.arrays.push_back({axis, {axis}, "the table's nodes"});
  }
  const std::string key = "outputs/*/sensitivities/" + named.name + "/";
  const auto add = [&](const std::string& suffix, std::vector<std::string> axes,
                       const char* description, const std::string& in_json) {
    schema.arrays.push_back({.name = node_arrays_of(named.name) + suffix,
                             .axes = std::move(axes),
                             .description = description,
                             .is_count = in_json.empty(),
                             .scenario_key = in_json.empty() ? "" : key + in_json});
  };
  add("_mean", nodes, "derivative of the mean by the value at each node", "mean");
  add("_std_error", nodes, "its standard error", "std_error");
  add("_hits", nodes, "groups of paths that the node moves; with few, the error bar is wide or NaN",
      "");
  add("_total_mean", by_output(), "derivative of the mean by a shift of all nodes", "total");
  add("_total_std_error", by_output(), "its standard error", "total_std_error");
  add("_rounded", by_output(), "terms that lost over a thousandth to rounding, or may have", "");
  add("_not_finite", by_output(), "terms that were NaN or infinite", "");
}

// Whether rounding the terms to whole units could have moved the largest derivative by this share.
bool is_rounded_by(double share, const Results& results, const std::string& kind,
                   const Place& place, double quantum) {
  const auto [least, most] = std::ranges::minmax(results.part(kind + "_mean", place));
  return results.at(kind + "_rounded", place) * quantum >
         share * std::max(-least, most) * static_cast<double>(results.paths());
}

void finish_nodes(const NodeSums& own, std::size_t scenario, const ScenarioSums& sums,
                  const GroupSizes& sizes, Results& results) {
  const std::string kind = node_arrays_of(results.plan.inputs.tables[own.table].name);
  const Place place{scenario, own.column};
  // Failed paths have added nothing.
  const auto paths = static_cast<double>(results.paths());
  const double quantum = own.quantum * (paths / (paths - results.at("failed", {scenario})));
  const std::array arrays{results.part(kind + "_mean", place),
                          results.part(kind + "_std_error", place),
                          results.part(kind + "_hits", place)};
  for (std::size_t node = 0; node < own.nodes; ++node) {
    const Estimate estimate = estimate_to_report(sums.at(own.first_sum + node), sizes, quantum);
    arrays[0][node] = estimate.mean;
    arrays[1][node] = estimate.std_error;
    arrays[2][node] = estimate.hits;
  }
  store_estimate(results, kind + "_total", place,
                 estimate_to_report(sums.at(own.first_sum, own.nodes), sizes, quantum));
  results.set(kind + "_rounded", place, sums.total(own.first_sum + own.nodes + MP_SUM_ROUNDED));
  results.set(kind + "_not_finite", place,
              sums.total(own.first_sum + own.nodes + MP_SUM_NOT_FINITE));
}

// Returns the unit of the adjoint pass's sums, or 0 for differences.
double quantum_of(const Plan& plan, std::size_t index, std::size_t column) {
  const std::vector<double>& quanta = derivatives_of(plan).node_quanta;
  return quanta.empty() ? 0 : quanta[index * plan.outputs.columns.size() + column];
}

void withhold_if_unsound(Results& results, std::size_t index, const Place& place) {
  const Derivatives& derivatives = derivatives_of(results.plan);
  const std::string& name = derivatives.table_sensitivities[index];
  const std::string kind = node_arrays_of(name);
  if (results.at(kind + "_not_finite", place) > 0 ||
      is_rounded_by(1e-3, results, kind, place, quantum_of(results.plan, index, place[1])) ||
      derivatives.flaws.contains({name, results.output(place[1])})) {
    withhold(results, kind, place);
    withhold(results, kind + "_total", place);
  }
}

const char* describe_scheme(const Plan& plan) {
  constexpr std::array schemes{"an adjoint pass", "forward differences on shared random numbers",
                               "central differences on shared random numbers"};
  return schemes.at(static_cast<std::size_t>(derivatives_of(plan).node_scheme()));
}

void warn_of_table(const Results& results, std::size_t index, Diagnostics& warnings) {
  const Plan& plan = results.plan;
  const std::string& name = derivatives_of(plan).table_sensitivities[index];
  const std::string kind = node_arrays_of(name);
  const OutputWarning warn{results, warnings};
  warn("derivative_not_finite",
       "some paths have no finite derivative by " + name + ", so those of {} are withheld",
       [&](const Place& place) { return results.at(kind + "_not_finite", place) > 0; });
  warn("node_rounding",
       "the derivatives of {} by " + name +
           " are so far below the ratio of their sizes that they were rounded, and are withheld if "
           "that matters; rescale one of the two",
       [&](const Place& place) {
         const double quantum = quantum_of(plan, index, place[1]);
         const bool is_withheld_for_it =
             std::isnan(results.at(kind + "_total_mean", place)) &&
             results.at(kind + "_rounded", place) > 0 &&
             results.at(kind + "_not_finite", place) == 0 &&
             !derivatives_of(plan).flaws.contains({name, results.output(place[1])});
         return is_withheld_for_it || is_rounded_by(1e-6, results, kind, place, quantum);
       });
  const auto is_thin = [](double hits) { return hits < enough_groups; };
  warn("few_hits",
       "few hits: every derivative of {} by " + name +
           " rests on few paths, so its error bar is wide, or there is none",
       [&](const Place& place) {
         const double most = std::ranges::max(results.part(kind + "_hits", place));
         return most > 0 && is_thin(most);
       });
  if (std::ranges::any_of(results.arrays.at(kind + "_hits"), is_thin)) {
    warnings.note("node_few_hits",
                  fmt::format("few or no paths depend on some nodes of {}, whose error bars are "
                              "wide or missing; {}_hits shows which",
                              name, kind),
                  {name});
  }
}

class TableSensitivities : public Statistic {
 public:
  [[nodiscard]] bool is_wanted(const Plan& plan) const override {
    return !derivatives_of(plan).table_sensitivities.empty();
  }

  [[nodiscard]] Sums sums(const Plan& plan) const override {
    return {Sums::Site::scenario,
            derivatives_of(plan).has_adjoint_tables() ? 0 : node_series_count(plan), true};
  }

  [[nodiscard]] std::vector<Series> series(const BatchValues& batch, SumSite site) const override {
    return derivatives_of(batch.plan).has_adjoint_tables() ? std::vector<Series>{}
                                                           : node_series(batch, site.scenario);
  }

  [[nodiscard]] Schema schema(const Plan& plan) const override {
    Schema schema;
    for (const std::string& name : derivatives_of(plan).table_sensitivities) {
      add_table_schema(*std::ranges::find(plan.inputs.tables, name, &NamedTable::name), schema);
    }
    return schema;
  }

  void finish(const Estimates& estimates, Results& results) const override {
    const Derivatives& derivatives = derivatives_of(results.plan);
    if (derivatives.has_adjoint_tables()) {
      const GroupSizes sizes = group_sizes(results);
      for (std::size_t scenario = 0; scenario < results.scenarios(); ++scenario) {
        const ScenarioSums sums(results.plan, estimates.scores(), scenario);
        for (const NodeSums& own : node_sums(results.plan)) {
          finish_nodes(own, scenario, sums, sizes, results);
        }
      }
    } else {
      finish_node_differences(*this, estimates, results);
    }
    for (std::size_t index = 0; index < derivatives.table_sensitivities.size(); ++index) {
      for_each_output(results,
                      [&](const Place& place) { withhold_if_unsound(results, index, place); });
    }
  }

  void warn(const Results& results, Diagnostics& warnings) const override {
    for (std::size_t index = 0; index < derivatives_of(results.plan).table_sensitivities.size();
         ++index) {
      warn_of_table(results, index, warnings);
    }
  }

  [[nodiscard]] std::vector<Figure> figures(const Results& results,
                                            std::span<const ArraySchema> /*arrays*/,
                                            const Place& place) const override {
    std::vector<Figure> found;
    for (const std::string& name : derivatives_of(results.plan).table_sensitivities) {
      if (place.size() == by_output().size()) {
        found.push_back(
            {{"sensitivities", name, "method"},
             "",
             derivatives_of(results.plan).has_adjoint_tables() ? "adjoint" : "differences"});
      }
    }
    return found;
  }

  [[nodiscard]] std::vector<TextColumn> text(const Results& results) const override {
    std::vector<TextColumn> columns;
    for (const std::string& name : derivatives_of(results.plan).table_sensitivities) {
      const auto cell = [&results, kind = node_arrays_of(name) + "_total"](const Place& place) {
        return with_error(results, kind, place);
      };
      columns.push_back({name, cell,
                         fmt::format("Derivatives of the means by all nodes together, by {}; "
                                     "--json and -o give each node's",
                                     describe_scheme(results.plan))});
    }
    return columns;
  }
};

}  // namespace

const Statistic* table_sensitivities_statistic() {
  static const TableSensitivities statistic;
  return &statistic;
}

}  // namespace manypaths
