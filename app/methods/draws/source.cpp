#include "methods/draws/source.hpp"

#include "core/numbers.hpp"
#include "core/text.hpp"
#include "device/preparer.hpp"
#include "methods/draws/batch_draws.hpp"
#include "methods/draws/written_law.hpp"

namespace manypaths {

double DrawSet::quantile(std::size_t parameter, double probability) const {
  return quantile_of(draws[parameter].law, tables.data() + draws[parameter].table, probability);
}

DrawSource::DrawSource(DrawSet drawn, const Plan& plan)
    : set(std::move(drawn)),
      design{mp::Philox(plan.noise.seed),
             static_cast<std::uint32_t>(set.draws.size()),
             plan.sampling.replicates,
             plan.sampling.replicates == 1 ? plan.noise.mirror() : 0,
             plan.noise.independent ? independent_path_step : 0,
             plan.noise.generator == Generator::sobol},
      directions(sobol_directions(design.is_sobol ? 2 * design.parameters : 0)),
      parameters_(plan.model.parameters),
      scenarios_(plan.inputs.scenarios) {
  const Varier varier(plan.model.plugin, parameters_.lengths, scenarios_);
  for (std::size_t name = 0; name < scenarios_.names.size(); ++name) {
    swept_offsets_.push_back(varier.offsets(name));
  }
}

// Each parameter has up to two samples, and the host a copy of the first for the result.
std::uint64_t DrawSource::path_bytes(std::size_t pieces, std::size_t programs) const {
  return divide_up(programs * pieces * sizeof(ConstantsPiece), paths_per_row()) +
         3 * sizeof(double) * design.parameters;
}

std::unique_ptr<BatchConstants> DrawSource::open(Backend& backend,
                                                 std::span<const PathProgram> programs,
                                                 std::uint64_t capacity) const {
  return make_batch_draws(*this, backend, programs, capacity);
}

Constants DrawSource::row_of(const PathProgram& program, std::size_t scenario,
                             std::uint64_t path) const {
  const Parameters parameters = parameters_of(scenario, path, program.row_variant);
  try {
    return Preparer(program.plugin, program.grid, program.tables)(parameters);
  } catch (const InputError& error) {
    refuse_path(parameters, path, error);
  }
}

std::shared_ptr<const ConstantsSource> DrawSource::for_pilot(Range scenarios) const {
  auto pilot = std::make_shared<DrawSource>(*this);
  pilot->design.replicates = 1;
  pilot->design.mirror = pilot->design.scenario_path_step = 0;
  pilot->design.is_sobol = false;
  pilot->first_scenario += scenarios.first;
  return pilot;
}

std::string DrawSource::description() const {
  std::string text;
  for (const DrawnParameter& parameter : set.parameters) {
    text += fmt::format(" {}={}", parameter.name, parameter.law);
  }
  return text;
}

Parameters DrawSource::parameters_of(std::size_t scenario) const {
  Parameters parameters = parameters_;
  for (std::size_t name = 0; name < swept_offsets_.size(); ++name) {
    for (const std::size_t offset : swept_offsets_[name]) {
      parameters.values[offset] = scenarios_.row(first_scenario + scenario)[name];
    }
  }
  return parameters;
}

Parameters DrawSource::parameters_of(std::size_t scenario, std::uint64_t path,
                                     std::size_t variant) const {
  Parameters parameters = parameters_of(scenario);
  const std::uint64_t first = path - path % paths_per_row() + scenario * design.scenario_path_step;
  for (std::uint32_t i = 0; i < design.parameters; ++i) {
    const std::uint32_t sample = row_variants::sample_of(variant, i);
    const std::uint32_t dimension = design.dimension(i, sample);
    const double value = set.quantile(
        i, design.is_sobol
               ? design.scrambled(design.coordinate(directions.data(), first, dimension), first,
                                  dimension)
               : design.random(first, i, sample));
    const DrawnParameter& parameter = set.parameters[i];
    if (value < set.draws[i].least || value > set.draws[i].most) {
      refuse(
          "--draw: path {} drew {} = {:.6g} from {}, but it must be {}; choose a law that stays "
          "there",
          path, parameter.name, value, parameter.law, parameter.range);
    }
    for (const std::size_t offset : parameter.offsets) {
      parameters.values[offset] = value;
    }
  }
  return parameters;
}

void DrawSource::refuse_path(const Parameters& parameters, std::uint64_t path,
                             const InputError& error) const {
  std::vector<std::string> values;
  values.reserve(set.parameters.size());
  for (const DrawnParameter& parameter : set.parameters) {
    values.push_back(
        fmt::format("{} = {:.6g}", parameter.name, parameters.values[parameter.offsets[0]]));
  }
  refuse("--draw: path {} drew {}, which the model refuses: {}", path, first_few(values),
         error.what());
}

}  // namespace manypaths
