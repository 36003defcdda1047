#include "spec/run_spec.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "spec/fields.hpp"
#include "spec/method_options.hpp"
#include "stats/statistic.hpp"

namespace manypaths {

namespace {

// Beside --second-order, --bump may be meant for that alone.
void complete_derivatives(RunSpec& spec) {
  spec.differences |= spec.has("bump") && spec.second_order.empty();
  if (spec.differences && spec.sensitivities.empty()) {
    refuse("--differences and --bump say how to take a --sensitivity, which is missing");
  }
  if ((spec.adjoint || spec.pathwise) && spec.sensitivities.empty()) {
    refuse("--adjoint and --pathwise say how to take a --sensitivity, which is missing");
  }
  if (std::ranges::count(std::array{spec.differences, spec.adjoint, spec.pathwise}, true) > 1) {
    refuse(
        "--differences or --bump, --adjoint and --pathwise are three ways to take a --sensitivity; "
        "keep one");
  }
  if (!(spec.bump > 0 && spec.bump < 1)) {
    refuse("--bump is {}, but must lie between 0 and 1", spec.bump);
  }
}

}  // namespace

RunSpec& RunSpec::set(std::string_view option, const std::string& text) {
  const SpecField& field = spec_field(option);
  field.codec.set(*this, text, "--" + field.name);
  given.insert(field.name);
  return *this;
}

bool RunSpec::has(std::string_view option) const {
  return given.contains(option) || !spec_field(option).is_default(*this);
}

void complete_spec(RunSpec& spec) {
  // A count that was assigned directly must lie in its option's range too.
  for (const SpecField& field : spec_fields()) {
    if (field.codec.kind == FieldCodec::Kind::count && !field.is_default(spec)) {
      field.codec.set(spec, field.codec.get(spec).front(), "--" + field.name);
    }
  }
  complete_method(spec);
  const auto has_array = [&](const std::string& table) {
    return spec.tables.contains(table.substr(0, table.find('=')));
  };
  for (const auto& [option, is_twice] :
       {std::pair("--scenarios", spec.scenarios && !spec.scenario_file.empty()),
        {"--path-params", spec.path_parameters && !spec.path_parameter_file.empty()},
        {"--initial", spec.initial_states && !spec.initial_file.empty()},
        {"--data", spec.data && !spec.data_file.empty()},
        {"--table", std::ranges::any_of(spec.table_files, has_array)}}) {
    if (is_twice) {
      refuse("{} is given both as a file and as an array; keep one", option);
    }
  }
  complete_derivatives(spec);
  for (const Statistic* statistic : all_statistics()) {
    if (const auto option = statistic->option(); spec.islands == 0 &&
                                                 statistic->pilot() == Pilot::counts && option &&
                                                 spec.statistics.contains(option->name)) {
      spec.statistics["histograms"];
    }
  }
  if (!spec.weight.empty() && !spec.statistics.contains("histograms")) {
    refuse(
        "--weight applies to --quantiles, --tail-means and --histograms, which are missing; for a "
        "weighted mean, let the model output the product");
  }
  if (spec.likelihood_ratio && spec.weight.empty()) {
    refuse("--likelihood-ratio describes the output of --weight, which is missing");
  }
  if (!spec.reduces &&
      (!spec.statistics.empty() || !spec.tolerances.empty() || !spec.sensitivities.empty() ||
       !spec.bins.empty() || !spec.controls.empty() || spec.variant_count() > 1)) {
    refuse(
        "--no-reduce leaves out the statistics that the other options ask for; drop one or the "
        "other");
  }
  if (spec.observe_every != 0 && !spec.observe_at.empty()) {
    refuse("--observe-every and --observe-at both say when to observe; keep one");
  }
  if (spec.observe_every == 0 && spec.observe_at.empty() && spec.kept_paths > 0) {
    spec.observe_every = 1;
  }
  if (spec.observe_every == 0 && spec.observe_at.empty() && !spec.observed.empty()) {
    refuse("--observe names the outputs for --observe-every or --observe-at, which is missing");
  }
  for (const char* option : {"steps", "horizon", "dt"}) {
    if (!spec.times.empty() && spec.has(option)) {
      refuse("--times fixes the steps and the horizon, so --{} cannot; --max-dt makes more steps",
             option);
    }
  }
  if (spec.has("replicates") && !spec.has_path_parameters()) {
    refuse("--replicates is the number of paths for each row of --path-params, which is missing");
  }
  if (spec.restart_stopped && !spec.has_initial_states()) {
    refuse("--restart-stopped applies to the states of --initial, which is missing");
  }
  if (!spec.tolerances.empty()) {
    if (spec.has("shard")) {
      refuse(
          "--tolerance needs the paths of all shards to know when to stop; give --paths, or use "
          "mpirun");
    }
    if (spec.has_path_parameters() || spec.has_initial_states()) {
      refuse(
          "--tolerance chooses the number of paths, which --path-params and --initial fix; drop "
          "one");
    }
    spec.default_paths = default_cap;
  }
}

RunSpec spec_of(const Design& design) {
  RunSpec spec;
  static_cast<Settings&>(spec) = design;
  spec.outputs = design.column_names();
  spec.observed = design.observed_names();
  spec.controls = control_texts(design);
  std::ranges::copy(design.table_sensitivities, std::back_inserter(spec.sensitivities));
  return spec;
}

}  // namespace manypaths
