#include <fmt/format.h>

#include <algorithm>

#include "cli/json.hpp"
#include "cli/report.hpp"
#include "run/failures.hpp"
#include "run/warnings.hpp"
#include "stats/summary.hpp"

namespace manypaths {
namespace {

// `kind` starts the arrays' names.
Json estimate_json(const Results& results, const std::string& kind,
                   const std::vector<std::size_t>& place) {
  const double mean = results.at(kind + "_mean", place);
  const double error = results.at(kind + "_std_error", place);
  const double margin = margin_95(error, results.at(kind + "_units", place));
  return {{"mean", mean}, {"std_error", error}, {"ci95", {mean - margin, mean + margin}}};
}

void add_estimators(const Results& results, const std::vector<std::size_t>& place, Json& json) {
  const Estimator& estimator = results.design.estimator;
  if (results.has("final_plain_mean")) {
    json["plain"] = {{"mean", results.at("final_plain_mean", place)},
                     {"std_error", results.at("final_plain_std_error", place)}};
  }
  if (results.has("final_sampling_gain")) {
    json["gains"][sampling_name(results.design)] = results.at("final_sampling_gain", place);
  }
  for (const std::size_t i : results.has("final_control_gain") ? estimator.controls_of(place[1])
                                                               : std::vector<std::size_t>{}) {
    json["gains"]["control"] = results.at("final_control_gain", place);
    json["control_coefficients"][results.output(estimator.controls[i].control)] =
        results.at("control_coefficient", {place[0], i});
  }
  for (std::size_t i = 0; results.has("sensitivity_mean") && i < estimator.sensitivities.size();
       ++i) {
    Json& entry = json["sensitivities"][estimator.sensitivities[i]] =
        estimate_json(results, "sensitivity", {place[0], place[1], i});
    entry["method"] = estimator.method();
  }
  if (results.has("step_difference_mean")) {
    json["step_difference"] = estimate_json(results, "step_difference", place);
  }
}

Json output_json(const Results& results, const std::vector<std::size_t>& place) {
  Json json = estimate_json(results, "final", place);
  for (const std::string name : {"variance", "min", "max"}) {
    json[name] = results.at("final_" + name, place);
  }
  for (const std::string name : {"count", "units"}) {
    json[name] = static_cast<std::uint64_t>(results.at("final_" + name, place));
  }
  for (const auto& [key, array, levels] : {std::array{"quantiles", "final_quantile", "level"},
                                           {"tail_means", "final_tail_mean", "tail_level"}}) {
    for (std::size_t i = 0; results.has(array) && i < results.lengths.at(levels); ++i) {
      json[key][fmt::format("{}", results.at(levels, {i}))] = results.part(array, place)[i];
    }
  }
  for (std::size_t other = 0; results.has("final_covariance") && other < results.output_count();
       ++other) {
    json["covariance"][results.output(other)] = results.part("final_covariance", place)[other];
  }
  if (results.has("difference_mean") && place[0] > 0) {
    json["difference"] = estimate_json(results, "difference", place);
  }
  add_estimators(results, place, json);
  return json;
}

Json table_json(const NamedTable& named) {
  const auto [least, most] = std::ranges::minmax(named.table.values);
  Json json{{"axes", Json::array()}, {"min", least}, {"max", most}};
  for (const std::string& axis : named.axes) {
    const std::vector<double>& nodes =
        json["axes"].empty() ? named.table.rows : named.table.columns;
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

Json scenario_json(const Results& results, std::size_t scenario) {
  Json json{{"parameters", Json::object()}, {"outputs", Json::object()}};
  if (!results.design.scenarios.labels.empty()) {
    json["label"] = results.design.scenarios.labels[scenario];
  }
  for (const NamedValues& parameter : results.parameters) {
    const std::size_t size = parameter.values.size() / results.scenarios();
    json["parameters"][parameter.name] =
        nested(std::span(parameter.values).subspan(scenario * size, size), parameter.shape);
  }
  for (std::size_t output = 0; results.has("final_mean") && output < results.output_count();
       ++output) {
    json["outputs"][results.output(output)] = output_json(results, {scenario, output});
  }
  for (const char* name : {"stopped", "failed"}) {
    json[name] = static_cast<std::uint64_t>(results.at(name, {scenario}));
  }
  return json;
}

}  // namespace

std::string json_report(const Results& results) {
  const Design& design = results.design;
  Json json{{"model", results.texts.at("model")},
            {"program_version", results.texts.at("program_version")},
            {"backend", results.texts.at("backend")},
            {"device", results.texts.at("device")},
            {"ranks", results.counts.at("ranks")},
            {"generator", name_of(design.generator)},
            {"precision", name_of(design.precision)},
            {"estimator", design.estimator_name()},
            {"paths", results.paths()},
            {"first_path", results.first_path()},
            {"replicates", design.replicates},
            {"steps", design.steps},
            {"first_step", design.first_step},
            {"seed", design.seed},
            {"dt", design.dt}};
  if (design.shards > 1) {
    json["shard"] = design.shard;
    json["shards"] = design.shards;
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
  for (const NamedTable& table : design.tables) {
    json["tables"][table.name] = table_json(table);
  }
  const std::vector<double>& timing = results.arrays.at("timing");
  json["simulate_seconds"] = timing[0];
  json["wall_seconds"] = timing[1];
  json["path_steps_per_second"] = timing[2] / timing[0];
  for (std::size_t scenario = 0; scenario < results.scenarios(); ++scenario) {
    json["scenarios"].push_back(scenario_json(results, scenario));
  }
  return to_text(json);
}

}  // namespace manypaths
