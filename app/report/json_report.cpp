#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "report/json.hpp"
#include "report/report.hpp"
#include "stats/failures.hpp"
#include "stats/statistic.hpp"
#include "stats/warnings.hpp"

namespace manypaths {
namespace {

Json output_json(const std::vector<Figure>& figures) {
  Json json;
  for (const Figure& figure : figures) {
    Json* entry = &json;
    for (const std::string& key : figure.key) {
      entry = &(*entry)[key];
    }
    if (!figure.key.empty()) {
      std::visit([&](const auto& value) { *entry = value; }, figure.value);
    }
  }
  return json;
}

Json table_json(const NamedTable& named) {
  Json json{{"axes", Json::array()},
            {"min", named.table.least},
            {"max", named.table.most},
            {"missing", named.table.missing}};
  for (const std::string& axis : named.axes) {
    const std::vector<double>& nodes = named.table.axes[json["axes"].size()].nodes;
    json["axes"].push_back(
        {{"name", axis}, {"min", nodes.front()}, {"max", nodes.back()}, {"nodes", nodes.size()}});
  }
  return json;
}

void add_diagnostics(const Results& results, Json& json) {
  json["warnings"] = Json::array();
  json["diagnostics"] = Json::array();
  for (const Diagnostic& diagnostic : find_diagnostics(results)) {
    if (diagnostic.is_warning) {
      json["warnings"].push_back(diagnostic.message);
    }
    json["diagnostics"].push_back({{"code", diagnostic.code},
                                   {"level", diagnostic.level()},
                                   {"message", diagnostic.message},
                                   {"subjects", diagnostic.subjects}});
  }
}

Json array_json(const Results& results, const ArraySchema& array, const Place& place) {
  const std::span<const double> values = results.part(array.name, place);
  const auto shape = std::span(results.shape(array)).subspan(place.size());
  if (!array.is_count || shape.size() > 1) {
    return nested(values, shape);
  }
  const std::vector<std::uint64_t> counts(values.begin(), values.end());
  return shape.empty() ? Json(counts[0]) : Json(counts);
}

void add_array(const Results& results, const ArraySchema& array, std::size_t scenario, Json& json) {
  const auto entry = [&](const std::string& output) -> Json& {
    return json[Json::json_pointer("/" + replace_all(array.scenario_key, "*", output))];
  };
  if (array.scenario_key.find('*') == std::string::npos) {
    entry("") = array_json(results, array, Place(array.axes[0] == "scenario" ? 1 : 0, scenario));
    return;
  }
  for (std::size_t output = 0; output < results.output_count(); ++output) {
    entry(results.output(output)) = array_json(results, array, {scenario, output});
  }
}

Json scenario_json(const Results& results, const auto& figures_at, std::size_t scenario) {
  Json json{{"parameters", Json::object()}, {"outputs", Json::object()}};
  if (!results.plan.inputs.scenarios.labels.empty()) {
    json["label"] = results.plan.inputs.scenarios.labels[scenario];
  }
  for (const NamedValues& parameter : results.parameters) {
    const std::size_t size = parameter.values.size() / results.scenarios();
    json["parameters"][parameter.name] =
        nested(std::span(parameter.values).subspan(scenario * size, size), parameter.shape);
  }
  const std::vector<std::string>& labels = results.plan.outputs.labels;
  auto& outputs = json["outputs"].get_ref<Json::object_t&>();
  outputs.reserve(results.output_count());
  for (std::size_t output = 0; results.has("final_mean") && output < results.output_count();
       ++output) {
    Json entry = output_json(figures_at(Place{scenario, output}));
    if (!labels.empty() && !labels[output].empty()) {
      entry["label"] = labels[output];
    }
    // The names differ, so this spares a search through all the earlier ones.
    outputs.emplace_back(results.output(output), std::move(entry));
  }
  for (const ArraySchema& array : results.schema.arrays) {
    if (!array.scenario_key.empty()) {
      add_array(results, array, scenario, json);
    }
  }
  for (const char* name : {"stopped", "failed"}) {
    json[name] = static_cast<std::uint64_t>(results.at(name, {scenario}));
  }
  return json;
}

}  // namespace

std::string json_report(const Results& results) {
  const Plan& plan = results.plan;
  Json json{{"model", results.texts.at("model")},
            {"program_version", results.texts.at("program_version")},
            {"backend", results.texts.at("backend")},
            {"device", results.texts.at("device")},
            {"ranks", results.counts.at("ranks")},
            {"generator", name_of(plan.noise.generator)},
            {"precision", name_of(plan.model.precision)},
            {"estimator", plan.estimator_name()},
            {"paths", results.paths()},
            {"first_path", results.first_path()},
            {"replicates", plan.sampling.replicates},
            {"steps", plan.grid.steps},
            {"first_step", plan.grid.first_step},
            {"seed", plan.noise.seed},
            {"dt", plan.grid.dt},
            {"horizon", plan.grid.horizon()}};
  for (const auto& [key, value] : summary_of(results).json) {
    std::visit([&entry = json[Json::json_pointer("/" + key)]](const auto& own) { entry = own; },
               value);
  }
  for (const auto& [name, times] : plan.grid.calendar.events()) {
    json["events"][name] = times;
  }
  if (const auto& [axis, labels] = plan.inputs.book; !labels.empty()) {
    json["book"] = {{"axis", axis}, {"labels", labels}};
  }
  if (plan.sampling.shards > 1) {
    json["shard"] = plan.sampling.shard;
    json["shards"] = plan.sampling.shards;
  }
  if (results.resumed_path_steps) {
    json["resumed_path_steps"] = *results.resumed_path_steps;
  }
  json["same_bits"] = results.texts.at("same_bits") == "on";
  json["stopped"] = total_of(results, "stopped");
  json["failed"] = total_of(results, "failed");
  json["failed_paths"] = Json::array();
  json["failure_reasons"] = Json::array();
  for (const auto& [position, scenario, step] : first_failures(results)) {
    const std::string reason = failure_reason(results, json["failed_paths"].size());
    json["failed_paths"].push_back(
        {{"path", results.first_path() + position}, {"scenario", scenario}, {"step", step}});
    json["failure_reasons"].push_back(reason.empty() ? Json() : Json(reason));
  }
  add_diagnostics(results, json);
  for (const NamedTable& table : plan.inputs.tables) {
    json["tables"][table.name] = table_json(table);
  }
  const std::vector<double>& timing = results.arrays.at("timing");
  json["simulate_seconds"] = timing[0];
  json["wall_seconds"] = timing[1];
  json["path_steps"] = static_cast<std::uint64_t>(timing[2]);
  json["path_steps_per_second"] = timing[2] / timing[0];
  const auto figures_at = figures_of(results);
  for (std::size_t scenario = 0; scenario < results.scenarios(); ++scenario) {
    json["scenarios"].push_back(scenario_json(results, figures_at, scenario));
  }
  return to_text(json);
}

}  // namespace manypaths
