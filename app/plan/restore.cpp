#include "plan/restore.hpp"

#include <algorithm>

#include "core/digest.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "exec/blank_results.hpp"
#include "exec/pilot.hpp"
#include "input/initial_file.hpp"
#include "model/earlier_sources.hpp"
#include "plan/exercise.hpp"
#include "plan/islands.hpp"
#include "plan/plan.hpp"
#include "plan/tables.hpp"
#include "plan/tally_bins.hpp"
#include "store/identity.hpp"

namespace manypaths {
namespace {

// Those of the first scenario; the variations put back what differs. One that a later source has
// added takes its default.
Parameters restore_parameters(const StoredResult& stored, const Plugin& plugin) {
  const std::vector<NamedValues>& saved = stored.results().parameters;
  const bool is_other_source = sha256(plugin.source()) != stored.results().texts.at("model_sha256");
  Parameters parameters{{}, std::vector<double>(total_capacity(plugin.parameters()))};
  std::ranges::transform(plugin.axes(), std::back_inserter(parameters.lengths),
                         &mp_axis::max_length);
  for (std::size_t i = 0; i < plugin.parameters().size(); ++i) {
    const Field& field = plugin.parameters()[i];
    const auto require = [&](bool condition) {
      if (!condition) {
        stored.reader().damaged("parameters/" + field.name);
      }
    };
    const auto found = std::ranges::find(saved, field.name, &NamedValues::name);
    if (found == saved.end() && is_other_source) {
      set_default(plugin, i, parameters);
      continue;
    }
    require(found != saved.end() && found->shape.size() == field.rank);
    for (std::size_t d = 0; d < field.rank; ++d) {
      if (const int axis = field.axes[d]; axis != Field::no_axis) {
        require(found->shape[d] >= plugin.axes()[axis].min_length &&
                found->shape[d] <= field.extents[d]);
        parameters.lengths[axis] = static_cast<std::int64_t>(found->shape[d]);
      }
    }
    const std::vector<Element> places = elements(field, parameters.lengths);
    require(found->values.size() == places.size() * stored.results().scenarios());
    for (std::size_t k = 0; k < places.size(); ++k) {
      require(obeys(found->values[k], plugin.table().parameters[i]));
      parameters.values[places[k].offset] = found->values[k];
    }
  }
  return parameters;
}

}  // namespace

void check_source(const StoredResult& stored, std::string_view source, const std::string& name) {
  const Results& results = stored.results();
  if (const std::string hash = sha256(source);
      hash != sha256(stored.model_source()) &&
      !is_earlier_source(results.texts.at("model_sha256"), source) &&
      source.find(results.texts.at("model_sha256")) == std::string_view::npos) {
    refuse(
        "the model {} has changed since {} was started: the hash of its source is {:.12}, not "
        "{:.12}; 'manypaths show --source' prints the source to give to --model",
        quote(name), quote(stored.reader().name()), hash,
        printable(results.texts.at("model_sha256")));
  }
}

Simulation restore_simulation(const StoredResult& stored, const Plugin& model) {
  const Results& results = stored.results();
  const Plugin plugin = fits_exercise_rule(model, results.design)
                            ? model.narrowed_to(restore_parameters(stored, model).lengths)
                            : model;
  Simulation simulation(plugin);
  const Design of_model = simulation;
  static_cast<Design&>(simulation) = results.design;
  simulation.state_names = of_model.state_names;
  simulation.is_random = of_model.is_random;
  warn_of_unknown_headers(results, simulation.notes);
  simulation.parameters = restore_parameters(stored, plugin);
  if (simulation.tables.size() != plugin.tables().size()) {
    stored.reader().damaged("tables");
  }
  for (std::size_t i = 0; i < simulation.tables.size(); ++i) {
    simulation.tables[i].axes = axis_names(plugin.tables()[i]);
    if (simulation.tables[i].table.axes.size() != plugin.tables()[i].rank) {
      stored.reader().damaged("tables");
    }
  }
  check_model_suits_method(simulation);
  if (simulation.filters() && simulation.data.names != data_names(simulation)) {
    stored.reader().damaged("data");
  }
  restore_tables(stored.reader().name(), simulation);
  choose_meshes(simulation);
  if (simulation.path_parameters &&
      !Range{0, simulation.path_parameters->rows * simulation.replicates}.holds(
          {simulation.first_path, simulation.paths})) {
    stored.reader().damaged("path_parameters");
  }
  if (simulation.initial_scenarios > 0) {
    simulation.initial = open_stored_initial(stored.reader().name(), results, plugin);
  }
  complete_plan(simulation, results.outputs(), results.design.observed_names(),
                control_texts(results.design));
  const Results now = blank_results(simulation, true);
  if (now.texts.at("model_sha256") != results.texts.at("model_sha256") &&
      !vouches_for(now, results)) {
    refuse(
        "the model {} has been corrected since {} was started, and gives other numbers for its "
        "parameters; run it again",
        quote(plugin.name()), quote(stored.reader().name()));
  }
  if (const std::string mismatch = first_mismatch(now, results); !mismatch.empty()) {
    refuse("the model {} does not match {}: {}", quote(plugin.name()),
           quote(stored.reader().name()), mismatch);
  }
  return simulation;
}

void lengthen(Simulation& simulation, std::uint64_t paths) {
  if (simulation.islands > 0) {
    refuse("the paths of an island depend on each other, so {} cannot take more; run it again",
           simulation.method);
  }
  if (paths < simulation.paths) {
    refuse("--paths is {}, but the run already has {}; it can only grow", with_commas(paths),
           with_commas(simulation.paths));
  }
  if (simulation.is_multilevel() && !simulation.tolerance_missed) {
    refuse(
        "the run has reached its --total-error, which chose its paths; run it again with a smaller "
        "one");
  }
  if (simulation.shards > 1) {
    refuse("a shard cannot take more paths; merge the shards, and extend the merged file");
  }
  if (simulation.path_parameters || simulation.initial) {
    refuse(
        "the paths of this run are the rows of its --path-params or --initial, so it cannot take "
        "more");
  }
  // A file of format 1.1 has no sums for the bias of its differences. A short run starts again.
  constexpr double short_run = 1 << 30;
  simulation.bias_sums |= simulation.moved_count() > 0 &&
                          !fits_exercise_rule(simulation.plugin, simulation) &&
                          static_cast<double>(simulation.paths * simulation.steps) < short_run;
  simulation.paths = paths;
  simulation.pilot_paths = std::max(simulation.pilot_paths, pilot_size(simulation));
  simulation.searching = std::exchange(simulation.tolerance_missed, false);
  simulation.tolerance_cap = simulation.searching ? paths : 0;
  if (!simulation.searching) {
    simulation.tolerances.clear();
  }
  complete_plan(simulation, simulation.column_names(), simulation.observed_names(),
                control_texts(simulation));
}

}  // namespace manypaths
