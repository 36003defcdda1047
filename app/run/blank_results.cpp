#include "run/blank_results.hpp"

#include <algorithm>

#include "core/config.hpp"
#include "core/digest.hpp"
#include "run/trial.hpp"

namespace manypaths {
namespace {

void describe_scenarios(const Plan& plan, Results& results) {
  const Plugin& plugin = plan.model.plugin;
  const ParameterTable& scenarios = plan.inputs.scenarios;
  for (std::size_t i = 0; i < plugin.parameters().size(); ++i) {
    const Field& field = plugin.parameters()[i];
    const Shape shape = field.shape(plan.model.parameters.lengths);
    results.parameters.push_back({field.name,
                                  {shape.begin(), shape.begin() + field.rank},
                                  {},
                                  plugin.table().parameters[i].help});
  }
  const Varier varier(plugin, plan.model.parameters.lengths, scenarios);
  Parameters parameters = plan.model.parameters;
  for (std::size_t scenario = 0; scenario < scenarios.rows; ++scenario) {
    varier.apply(scenario, parameters);
    for (std::size_t i = 0; i < plugin.parameters().size(); ++i) {
      std::ranges::copy(parameters.of(plugin.parameters()[i]),
                        std::back_inserter(results.parameters[i].values));
    }
  }
}

}  // namespace

Results blank_results(const Plan& plan, const Resources* for_check) {
  const Plugin& plugin = plan.model.plugin;
  const std::string exemption = plan.exemption();
  Results results;
  results.plan = plan;
  results.texts = {
      {"model", plugin.name()},
      {"same_bits", exemption.empty() ? "on" : "off: " + exemption},
      {"program_version", program_version},
      {"model_sha256", sha256(plugin.source())},
      {"model_check", for_check != nullptr ? model_check(Trial(plan, *for_check)) : ""},
      {"model_source", std::string(plugin.source())}};
  results.counts = {{"noise_version", MP_NOISE_VERSION}, {"fused", plugin.is_fused() ? 1 : 0}};
  results.headers = plugin.headers();
  results.matching_sources = plan.model.notices.matching_sources();
  describe_scenarios(plan, results);
  results.reset_arrays();
  return results;
}

}  // namespace manypaths
