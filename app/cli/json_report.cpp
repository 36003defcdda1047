#include "cli/json.hpp"
#include "cli/report.hpp"

namespace manypaths {
namespace {

Json summary_json(const Summary& summary) {
  return {{"mean", summary.mean},
          {"std_error", summary.std_error},
          {"ci95", {summary.ci95_low, summary.ci95_high}},
          {"variance", summary.variance},
          {"min", summary.min},
          {"max", summary.max},
          {"count", summary.count}};
}

Json scenario_json(const Simulation& simulation, const Outcome& outcome) {
  Json parameters = Json::object();
  for (const Field& field : simulation.plugin.parameters()) {
    parameters[field.name] = parameter_json(field, simulation.parameters);
  }
  Json outputs = Json::object();
  for (std::size_t i = 0; i < outcome.summaries.size(); ++i) {
    outputs[simulation.columns[i].name] = summary_json(outcome.summaries[i]);
  }
  return {{"parameters", parameters}, {"outputs", outputs}};
}

}  // namespace

std::string json_report(const Report& report) {
  const Simulation& simulation = report.simulation;
  const Outcome& outcome = report.outcome;
  Json failures = Json::array();
  for (const FailedPath& failure : outcome.first_failures) {
    failures.push_back({{"path", failure.path}, {"step", failure.step}});
  }
  return to_text({{"model", simulation.plugin.name()},
                  {"backend", report.provenance.backend},
                  {"device", report.provenance.device},
                  {"paths", simulation.paths},
                  {"first_path", simulation.first_path},
                  {"steps", simulation.steps},
                  {"dt", simulation.dt},
                  {"seed", simulation.seed},
                  {"generator", name_of(simulation.generator)},
                  {"same_bits", simulation.exemption().empty()},
                  {"stopped", outcome.tally.stopped},
                  {"failed", outcome.tally.failed},
                  {"failed_paths", failures},
                  {"warnings", report.warnings},
                  {"simulate_seconds", outcome.simulate_seconds},
                  {"wall_seconds", report.wall_seconds},
                  {"path_steps_per_second", report.path_steps_per_second()},
                  {"scenarios", Json::array({scenario_json(simulation, outcome)})}});
}

}  // namespace manypaths
