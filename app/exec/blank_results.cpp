#include "exec/blank_results.hpp"

#include <algorithm>

#include "core/config.hpp"
#include "core/digest.hpp"
#include "exec/path_sample.hpp"

namespace manypaths {
namespace {

void describe_scenarios(const Simulation& simulation, Results& results) {
  const Plugin& plugin = simulation.plugin;
  const Variation& scenarios = simulation.scenarios;
  for (std::size_t i = 0; i < plugin.parameters().size(); ++i) {
    const Field& field = plugin.parameters()[i];
    const Shape shape = field.shape(simulation.parameters.lengths);
    results.parameters.push_back({field.name,
                                  {shape.begin(), shape.begin() + field.rank},
                                  {},
                                  plugin.table().parameters[i].help});
  }
  const Varier varier(plugin, simulation.parameters.lengths, scenarios);
  Parameters parameters = simulation.parameters;
  for (std::size_t scenario = 0; scenario < scenarios.rows; ++scenario) {
    varier.apply(scenario, parameters);
    for (std::size_t i = 0; i < plugin.parameters().size(); ++i) {
      std::ranges::copy(parameters.of(plugin.parameters()[i]),
                        std::back_inserter(results.parameters[i].values));
    }
  }
}

}  // namespace

Results blank_results(const Simulation& simulation, bool with_model_check) {
  const Plugin& plugin = simulation.plugin;
  const std::string exemption = simulation.exemption();
  Results results;
  results.design = simulation;
  results.texts = {{"model", plugin.name()},
                   {"same_bits", exemption.empty() ? "on" : "off: " + exemption},
                   {"program_version", program_version},
                   {"model_sha256", sha256(plugin.source())},
                   {"model_check", with_model_check ? model_check(simulation) : ""},
                   {"model_source", std::string(plugin.source())}};
  results.counts = {{"noise_version", MP_NOISE_VERSION}, {"fused", plugin.is_fused() ? 1 : 0}};
  results.headers = plugin.headers();
  results.matching_sources = simulation.notices.matching_sources();
  describe_scenarios(simulation, results);
  results.reset_arrays();
  return results;
}

}  // namespace manypaths
