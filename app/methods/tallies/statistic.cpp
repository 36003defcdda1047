// Each tally's mean score a path in each cell, with an error bar from the spread of its groups.
#include <fmt/format.h>

#include <cmath>
#include <manypaths/detail/model/tally.hpp>

#include "core/text.hpp"
#include "methods/tallies/method.hpp"
#include "stats/estimates.hpp"
#include "stats/group_estimates.hpp"
#include "stats/rounding.hpp"

namespace manypaths {
namespace {

std::string array_of(const Mesh& mesh, const char* suffix) { return "tally_" + mesh.name + suffix; }

void add_mesh_schema(const Mesh& mesh, Schema& schema) {
  const std::string key = "tallies/" + mesh.name + "/";
  const auto add = [&](const std::string& name, std::vector<std::string> axes,
                       const char* description, const std::string& in_json, bool is_count = false) {
    schema.arrays.push_back({.name = name,
                             .axes = std::move(axes),
                             .description = description,
                             .is_count = is_count,
                             .scenario_key = in_json.empty() ? "" : key + in_json});
  };
  std::vector<std::string> cells{"scenario"};
  for (const MeshAxis& axis : mesh.axes) {
    const std::string name = cells.emplace_back(mesh.name + "." + axis.name);
    std::vector<double> centres;
    for (std::size_t bin = 0; bin < axis.bins(); ++bin) {
      const double centre = axis.edges[bin] / 2 + axis.edges[bin + 1] / 2;
      centres.push_back(std::isnan(centre) ? 0 : centre);
    }
    schema.axes[name] = {centres.size(), {}, centres};
    schema.axes[name + ".edge"] = {axis.edges.size(), {}, axis.edges};
    add(name, {name}, "middle of each bin", "");
    add(name + ".edge", {name + ".edge"}, "bounds of the bins", "edges/" + axis.name);
  }
  add(array_of(mesh, "_mean"), cells, "weight scored in each cell, per path", "mean");
  add(array_of(mesh, "_std_error"), cells, "its standard error", "std_error");
  add(array_of(mesh, "_hits"), cells,
      "groups of paths that scored there; with few, the error bar is wide or NaN", "", true);
  add(array_of(mesh, "_total"), {"scenario"}, "weight scored in all cells, per path", "total");
  add(array_of(mesh, "_total_std_error"), {"scenario"}, "its standard error", "total_std_error");
  add(array_of(mesh, "_outside"), {"scenario"},
      "weight that fell outside the mesh, per path; weights of both signs count by their size",
      "outside");
  add(array_of(mesh, "_outside_std_error"), {"scenario"}, "its standard error",
      "outside_std_error");
  add(array_of(mesh, "_units"), {"scenario"}, "independent groups behind the standard errors",
      "units", true);
  add(array_of(mesh, "_rounded"), {"scenario"},
      "scores that lost over a thousandth to rounding, or may have", "rounded", true);
  add(array_of(mesh, "_not_finite"), {"scenario"}, "scores left out for a NaN or an infinity",
      "not_finite", true);
}

// Parts the count of scores that were not finite from the size of the negative weights outside the
// mesh, which shares its sum. Leaves that size in `shared`, in the tally's units.
double take_count(GroupSums& shared) {
  using mp::detail::count_bits;
  std::uint64_t count = 0;
  for (WideSum& sum : shared) {
    count += sum.low & ((std::uint64_t{1} << count_bits) - 1);
    const __uint128_t size = ((__uint128_t{sum.high} << 64 | sum.low) >> count_bits) *
                             static_cast<std::uint64_t>(mp::detail::negative_unit);
    sum = {static_cast<std::uint64_t>(size), static_cast<std::uint64_t>(size >> 64)};
  }
  return static_cast<double>(count);
}

// The weights outside a mesh, summed by their size so that they cannot cancel. The sum is negative
// if all of them are.
GroupSums outside_by_size(GroupSums net, const GroupSums& negative) {
  GroupSums sizes = net;
  bool has_positive = false;
  for (std::size_t group = 0; group < net.size(); ++group) {
    has_positive |= (sizes[group] += negative[group]).value() > 0;
    sizes[group] += negative[group];
  }
  return has_positive ? sizes : net;
}

// The most that rounding the weights to whole units can have moved any mean of a scenario.
double rounding_bound(const Mesh& mesh, const Results& results, std::size_t scenario) {
  return results.at(array_of(mesh, "_rounded"), {scenario}) * mesh.quantum / 2 /
         static_cast<double>(results.paths());
}

// A score that is not finite leaves every sum unknown, unless its path has failed anyway. Rounding
// leaves a sum unknown that it could have moved by a thousandth, and beyond its error bar.
void withhold_unknown(const Mesh& mesh, std::size_t scenario, Results& results) {
  const auto part = [&](const char* suffix) {
    return results.part(array_of(mesh, suffix), {scenario});
  };
  const double bound = rounding_bound(mesh, results, scenario);
  const auto is_blurred = [&](double mean, double error) {
    return bound > std::max(1e-3 * std::abs(mean), error);
  };
  const bool is_all_unknown =
      (part("_not_finite")[0] > 0 && results.at("failed", {scenario}) == 0) ||
      (is_blurred(part("_total")[0], part("_total_std_error")[0]) &&
       std::ranges::equal(part("_mean"), part("_std_error"), is_blurred) &&
       is_blurred(part("_outside")[0], part("_outside_std_error")[0]));
  for (const auto& [means, errors] : {std::pair(part("_mean"), part("_std_error")),
                                      {part("_total"), part("_total_std_error")},
                                      {part("_outside"), part("_outside_std_error")}}) {
    for (std::size_t i = 0; i < means.size(); ++i) {
      if (is_all_unknown || (means[i] != 0 && is_blurred(means[i], errors[i]))) {
        means[i] = errors[i] = mp::not_a_number();
      }
    }
  }
}

void finish_mesh(const Mesh& mesh, std::size_t scenario, std::span<const WideSum> all,
                 const GroupSizes& sizes, Results& results) {
  const ScenarioSums sums(results.plan, all, scenario);
  const auto part = [&](const char* suffix) {
    return results.part(array_of(mesh, suffix), {scenario});
  };
  const std::array arrays{part("_mean"), part("_std_error"), part("_hits")};
  for (std::size_t cell = 0; cell < mesh.cells(); ++cell) {
    const Estimate estimate =
        estimate_to_report(sums.at(mesh.first_sum + cell), sizes, mesh.quantum);
    arrays[0][cell] = estimate.mean;
    arrays[1][cell] = estimate.std_error;
    arrays[2][cell] = estimate.hits;
  }
  const std::size_t extra = mesh.first_sum + mesh.cells();
  const Estimate total =
      estimate_to_report(sums.at(mesh.first_sum, mesh.cells()), sizes, mesh.quantum);
  GroupSums negative = sums.at(extra + MP_SUM_NOT_FINITE);
  part("_not_finite")[0] = take_count(negative);
  const Estimate outside = estimate_to_report(
      outside_by_size(sums.at(extra + MP_SUM_OUTSIDE), negative), sizes, mesh.quantum);
  part("_total")[0] = total.mean;
  part("_total_std_error")[0] = total.std_error;
  part("_outside")[0] = outside.mean;
  part("_outside_std_error")[0] = outside.std_error;
  part("_units")[0] = total.units;
  part("_rounded")[0] = sums.total(extra + MP_SUM_ROUNDED);
  withhold_unknown(mesh, scenario, results);
}

// Each warning is given once, for the first scenario that needs it.
void warn_of_mesh(const Mesh& mesh, const Results& results, std::size_t scenario,
                  Diagnostics& warnings) {
  const auto part = [&](const char* suffix) {
    return results.part(array_of(mesh, suffix), {scenario});
  };
  const auto say = [&](const char* code, bool is_warning, const std::string& text) {
    const std::string message = fmt::format("the tally {}: {}", mesh.name, text);
    if (!warnings.has(code, mesh.name)) {
      is_warning ? warnings.warn(code, message, {mesh.name})
                 : warnings.note(code, message, {mesh.name});
    }
  };
  double inside = 0;
  double least = mp::infinity;
  for (const double mean : part("_mean")) {
    inside += std::isnan(mean) ? 0 : std::abs(mean);
    least = std::isnan(mean) ? 0 : mean != 0 ? std::min(least, std::abs(mean)) : least;
  }
  if (const double outside = std::abs(part("_outside")[0]); outside > 0.01 * inside) {
    say("tally_outside", true,
        fmt::format("{:.3g}% of its weight fell outside the mesh",
                    100 * outside / (inside + outside)));
  }
  const auto small = static_cast<std::uint64_t>(part("_rounded")[0]);
  if (const double bound = rounding_bound(mesh, results, scenario);
      small > 0 && (inside == 0 || bound > 1e-3 * least)) {
    say("tally_rounding", true,
        fmt::format("weights below {:.2g} were rounded in {}, by up to {:.2g} a path in all, and a "
                    "sum that this blurs is withheld; give "
                    "their size as --tally-scale {}=WEIGHT",
                    mp::detail::fewest_ordinary_units * mesh.quantum, counted(small, "score"),
                    bound, mesh.name));
  }
  if (const auto count = static_cast<std::uint64_t>(part("_not_finite")[0]); count > 0) {
    say("tally_not_finite", true,
        fmt::format("{} {} with a weight or a coordinate that is not finite",
                    results.at("failed", {scenario}) > 0 ? "left out" : "it is withheld, for",
                    counted(count, "score")));
  }
  if (results.at("failed", {scenario}) > 0) {
    say("tally_failed_paths", true,
        "it includes what failed paths scored before they failed, and counts them as paths");
  }
  const auto few =
      std::ranges::count_if(part("_hits"), [](double hits) { return hits < enough_groups; });
  if (few > 0) {
    say("tally_few_hits", static_cast<std::size_t>(few) == mesh.cells(),
        fmt::format("few or no paths scored in {} of {}, whose error bars are wide or missing; {} "
                    "shows which",
                    with_commas(few), counted(mesh.cells(), "cell"), array_of(mesh, "_hits")));
  }
}

// The first scenario's cells, if they are few and lie along one axis.
std::optional<TextTable> profile_of(const Mesh& mesh, const Results& results) {
  const auto axis = std::ranges::find(mesh.axes, mesh.cells(), &MeshAxis::bins);
  if (axis == mesh.axes.end() || mesh.cells() > 30 || mesh.cells() == 1 ||
      results.scenarios() > 1) {
    return std::nullopt;
  }
  TextTable table{"Tally " + mesh.name + ", per path",
                  "rrrr",
                  {{axis->name + " from", "to", "mean", "std error"}}};
  for (std::size_t bin = 0; bin < axis->bins(); ++bin) {
    const double error = results.arrays.at(array_of(mesh, "_std_error"))[bin];
    table.rows.push_back({fmt::format("{:.6g}", axis->edges[bin]),
                          fmt::format("{:.6g}", axis->edges[bin + 1]),
                          rounded(results.arrays.at(array_of(mesh, "_mean"))[bin], error, 2),
                          rounded(error, error, 2)});
  }
  return table;
}

class TallyStatistic : public Statistic {
 public:
  [[nodiscard]] bool is_wanted(const Plan& plan) const override {
    return !plan.outputs.meshes.empty();
  }

  [[nodiscard]] Schema schema(const Plan& plan) const override {
    Schema schema;
    for (const Mesh& mesh : plan.outputs.meshes) {
      add_mesh_schema(mesh, schema);
    }
    return schema;
  }

  void finish(const Estimates& estimates, Results& results) const override {
    const GroupSizes sizes = group_sizes(results);
    for (const Mesh& mesh : results.plan.outputs.meshes) {
      for (std::size_t scenario = 0; scenario < results.scenarios(); ++scenario) {
        finish_mesh(mesh, scenario, estimates.scores(), sizes, results);
      }
    }
  }

  void warn(const Results& results, Diagnostics& warnings) const override {
    for (const Mesh& mesh : results.plan.outputs.meshes) {
      for (std::size_t scenario = 0; scenario < results.scenarios(); ++scenario) {
        warn_of_mesh(mesh, results, scenario, warnings);
      }
    }
  }

  [[nodiscard]] std::vector<TextTable> tables(const Results& results) const override {
    std::vector<TextTable> all{
        {"Tallies, per path",
         "llrrrr",
         {{"tally", "bins", "inside", "std error", "outside", "std error"}}}};
    for (const Mesh& mesh : results.plan.outputs.meshes) {
      std::vector<std::string> bins;
      bins.reserve(mesh.axes.size());
      for (const MeshAxis& axis : mesh.axes) {
        bins.push_back(fmt::format("{} {}", axis.bins(), axis.name));
      }
      for (const std::size_t scenario : spread_evenly(results.scenarios(), 40)) {
        std::vector<std::string>& row =
            all[0].rows.emplace_back(std::vector{mesh.name, join(bins, " x ")});
        row[0] += results.scenarios() > 1 ? ", " + results.scenario_name(scenario) : "";
        for (const std::string& array : {array_of(mesh, "_total"), array_of(mesh, "_outside")}) {
          const double error = results.at(array + "_std_error", {scenario});
          row.insert(row.end(),
                     {rounded(results.at(array, {scenario}), error, 2), rounded(error, error, 2)});
        }
      }
      if (std::optional<TextTable> profile = profile_of(mesh, results)) {
        all.push_back(std::move(*profile));
      }
    }
    return all;
  }
};

}  // namespace

std::vector<const Statistic*> Tallies::statistics() const {
  static const TallyStatistic statistic;
  return {&statistic};
}

}  // namespace manypaths
