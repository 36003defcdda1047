#include "plan/restore.hpp"

#include <algorithm>

#include "core/digest.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "input/initial_file.hpp"
#include "model/earlier_sources.hpp"
#include "plan/planning.hpp"
#include "plan/tables.hpp"
#include "run/blank_results.hpp"
#include "run/pilot.hpp"
#include "store/identity.hpp"

namespace manypaths {
namespace {

// Reads the parameters of the first scenario; the variations put back what differs. One that a
// later source has added takes its default.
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

Plan restore_plan(const StoredResult& stored, const Plugin& model, const Resources& resources) {
  const Results& results = stored.results();
  Plan plan = results.plan;
  plan.model = PlannedModel::of(model);
  for (Method* method : plan.methods.all()) {
    method->adopt(plan, [&] { return restore_parameters(stored, model).lengths; });
  }
  const Plugin plugin = plan.model.plugin;
  warn_of_unknown_headers(results, plan.notes);
  plan.model.parameters = restore_parameters(stored, plugin);
  if (plan.inputs.tables.size() != plugin.tables().size()) {
    stored.reader().damaged("tables");
  }
  for (std::size_t i = 0; i < plan.inputs.tables.size(); ++i) {
    plan.inputs.tables[i].axes = axis_names(plugin.tables()[i]);
    if (plan.inputs.tables[i].table.axes.size() != plugin.tables()[i].rank) {
      stored.reader().damaged("tables");
    }
  }
  restore_tables(stored.reader().name(), plan);
  for (Method* method : plan.methods.all()) {
    method->restore(stored.reader(), plan);
  }
  if (plan.inputs.path_parameters &&
      !Range{0, plan.inputs.path_parameters->rows * plan.sampling.replicates}.holds(
          {plan.sampling.first_path, plan.sampling.paths})) {
    stored.reader().damaged("path_parameters");
  }
  if (plan.inputs.initial_scenarios > 0) {
    plan.inputs.initial = open_stored_initial(stored.reader().name(), results, plugin);
  }
  plan = completed(std::move(plan));
  const Results now = blank_results(plan, &resources);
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
  return plan;
}

Plan lengthened(Plan plan, std::uint64_t paths) {
  for (Method* method : plan.methods.used()) {
    method->extend(paths, plan);
  }
  if (paths < plan.sampling.paths) {
    refuse("--paths is {}, but the run already has {}; it can only grow", with_commas(paths),
           with_commas(plan.sampling.paths));
  }
  if (plan.sampling.shards > 1) {
    refuse("a shard cannot take more paths; merge the shards, and extend the merged file");
  }
  if (plan.inputs.path_parameters || plan.inputs.initial) {
    refuse(
        "the paths of this run are the rows of its --path-params or --initial, so it cannot take "
        "more");
  }
  plan.sampling.paths = paths;
  plan.outputs.pilot_paths = std::max(plan.outputs.pilot_paths, pilot_size(plan));
  plan.sampling.searching = std::exchange(plan.sampling.has_missed_goal, false);
  plan.sampling.cap = plan.sampling.searching ? paths : 0;
  return completed(std::move(plan));
}

}  // namespace manypaths
