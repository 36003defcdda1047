#include "stats/results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <manypaths/math/basic.hpp>
#include <numeric>
#include <utility>

#include "core/text.hpp"
#include "stats/path_counts.hpp"
#include "stats/statistic.hpp"

namespace manypaths {

namespace {

// What a run has even without statistics.
Schema basic_schema(const Plan& plan) {
  Schema schema{
      {{"time", {"time"}, "time of each observation"},
       {"time_step", {"time"}, "step of each observation", true},
       {"stopped", {"scenario"}, "paths that stopped", true},
       {"failed", {"scenario"}, "paths that failed", true},
       {"first_failures",
        {"failure", "failure_field"},
        "position, scenario and step of the first failed paths; -1 for none",
        true},
       {"timing", {"timing_field"}, "seconds simulating, seconds in all, and path-steps taken"},
       {.name = "time_running",
        .axes = {"scenario", "time"},
        .description = "paths that have neither stopped nor failed",
        .is_count = true,
        .is_present = plan.counts_running()}},
      {{"scenario", {plan.scenarios()}},
       {"output", {plan.outputs.columns.size(), plan.outputs.column_names()}},
       {"time", {plan.grid.times()}},
       {"failure", {named_failures}},
       {"failure_field", {3}},
       {"timing_field", {3}}}};
  for (std::size_t time = 0; time < plan.grid.times(); ++time) {
    schema.axes["time"].values.push_back(plan.grid.time_at(plan.grid.step_at(time)));
  }
  return schema;
}

}  // namespace

Schema schema_for(const Plan& plan, bool only_present) {
  Schema schema = basic_schema(plan);
  for (const Statistic* statistic : only_present ? statistics_of(plan) : all_statistics()) {
    Schema own = statistic->schema(plan);
    for (ArraySchema& array : own.arrays) {
      array.needs_pilot = statistic->pilot() != Pilot::none;
      schema.arrays.push_back(std::move(array));
    }
    schema.axes.merge(own.axes);
  }
  std::erase_if(schema.arrays, [&](const ArraySchema& array) {
    const bool lacks_times = plan.grid.times() == 0 && std::ranges::count(array.axes, "time") > 0;
    return only_present && (!array.is_present || lacks_times);
  });
  for (const ArraySchema& array :
       only_present ? std::span(schema.arrays) : std::span<ArraySchema>()) {
    std::ranges::transform(array.axes, std::back_inserter(schema.shapes[array.name]),
                           [&](const std::string& axis) { return schema.axes.at(axis).length; });
  }
  return schema;
}

const ArraySchema& Results::schema_of(const std::string& array) const {
  return *std::ranges::find(schema.arrays, array, &ArraySchema::name);
}

void Results::reset_arrays() {
  schema = schema_for(plan);
  arrays.clear();
  for (const ArraySchema& array : schema.arrays) {
    const std::vector<std::size_t>& lengths = shape(array);
    arrays[array.name] = array.axes[0] == array.name
                             ? schema.axes.at(array.name).values
                             : std::vector(std::reduce(lengths.begin(), lengths.end(),
                                                       std::size_t{1}, std::multiplies()),
                                           array.is_count ? 0 : mp::not_a_number());
  }
  for (std::size_t time = 0; time < plan.grid.times(); ++time) {
    set("time_step", {time}, static_cast<double>(plan.grid.step_at(time)));
  }
}

std::span<const double> Results::part(const std::string& array, const Place& indices) const {
  std::span<const double> values = arrays.at(array);
  const std::vector<std::size_t>& lengths = schema.shapes.at(array);
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const std::size_t size = values.size() / lengths[i];
    values = values.subspan(indices[i] * size, size);
  }
  return values;
}

std::span<double> Results::part(const std::string& array, const Place& indices) {
  const std::span<const double> found = std::as_const(*this).part(array, indices);
  return {const_cast<double*>(found.data()), found.size()};
}

std::string Results::scenario_name(std::size_t scenario) const {
  const ParameterTable& scenarios = plan.inputs.scenarios;
  std::vector<std::string> parts;
  if (!scenarios.labels.empty()) {
    parts.push_back(scenarios.labels[scenario]);
  }
  for (std::size_t i = 0; i < scenarios.names.size(); ++i) {
    parts.push_back(fmt::format("{}={}", scenarios.names[i], scenarios.row(scenario)[i]));
  }
  return join(parts);
}

}  // namespace manypaths
