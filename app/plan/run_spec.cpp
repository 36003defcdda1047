#include "plan/run_spec.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "plan/option_table.hpp"
#include "stats/statistic.hpp"

namespace manypaths {

namespace {

// Refuses the first given option that the leading method does not take, and a second leader.
void check_exclusions(const RunSpec& spec) {
  const Method& leader = spec.methods.leader();
  for (const RunOption& option : run_options()) {
    const std::string reason = why_refused(leader, option);
    const bool only_names_default =
        !reason.empty() && !option.codec.choices.empty() && option.is_default(spec);
    if (!reason.empty() && !only_names_default && spec.has(option.name)) {
      refuse("{} --{}: {}",
             leader.is_command || !option.commands.empty()
                 ? spec.methods.command() + " cannot take"
                 : fmt::format("{} cannot go with", leader.leader_name()),
             option.name, reason);
    }
  }
  for (const Method* method : spec.methods.used()) {
    if (method != &leader && method->leader_name() != nullptr) {
      refuse("{} cannot go with {}: both decide which paths run", leader.leader_name(),
             method->leader_name());
    }
  }
}

}  // namespace

RunSpec& RunSpec::set(std::string_view option, const std::string& text) {
  const bool is_flag = run_option(option).codec.kind == OptionCodec::Kind::flag;
  return set(option, is_flag && text.empty() ? OptionValue{} : OptionValue{{text}});
}

RunSpec& RunSpec::set(std::string_view option, const OptionValue& value) {
  const RunOption& field = run_option(option);
  field.codec.set(*this, value, "--" + field.name);
  given.insert(field.name);
  return *this;
}

bool RunSpec::has(std::string_view option) const {
  return given.contains(option) || !run_option(option).is_default(*this);
}

void complete_methods(RunSpec& spec) {
  check_exclusions(spec);
  for (Method* method : spec.methods.all()) {
    method->complete(spec);
  }
}

void require_statistics(const RunSpec& spec) {
  if (!spec.outputs.reduces) {
    refuse(
        "--no-reduce leaves out the statistics that the other options ask for; drop one or the "
        "other");
  }
}

void complete_spec(RunSpec& spec) {
  // A count that was assigned directly must lie in its option's range too.
  for (const RunOption& field : run_options()) {
    if (field.codec.kind == OptionCodec::Kind::count && !field.is_default(spec)) {
      field.codec.set(spec, field.codec.get(spec).front(), "--" + field.name);
    }
  }
  if (spec.fast && (spec.noise.generator != Generator::fast || !spec.fused)) {
    refuse("--fast means --generator fast --fused; for another generator, give that and --fused");
  }
  complete_methods(spec);
  const auto refuse_twice = [](const std::string& option) {
    refuse("--{} is given both as a file and as an array; keep one", option);
  };
  for (const auto& [option, rows] : spec.arrays) {
    if (!run_option(option).is_default(spec)) {
      refuse_twice(option);
    }
  }
  for (const std::string& table : spec.table_files) {
    if (spec.tables.contains(table.substr(0, table.find('=')))) {
      refuse_twice("table");
    }
  }
  for (const Statistic* statistic : all_statistics()) {
    if (const auto option = statistic->option(); spec.sampling.islands == 0 &&
                                                 statistic->pilot() == Pilot::counts && option &&
                                                 spec.outputs.statistics.contains(option->name)) {
      spec.outputs.statistics["histograms"];
    }
  }
  if (!spec.outputs.weight.empty() && !spec.outputs.statistics.contains("histograms")) {
    refuse(
        "--weight applies to --quantiles, --tail-means and --histograms, which are missing; for a "
        "weighted mean, let the model output the product");
  }
  if (spec.outputs.likelihood_ratio && spec.outputs.weight.empty()) {
    refuse("--likelihood-ratio describes the output of --weight, which is missing");
  }
  if (!spec.outputs.statistics.empty() || !spec.controls.empty() || spec.outputs.check_step) {
    require_statistics(spec);
  }
  if (spec.grid.observe_every != 0 && !spec.observe_at.empty()) {
    refuse("--observe-every and --observe-at both say when to observe; keep one");
  }
  if (spec.grid.observe_every == 0 && spec.observe_at.empty() && spec.outputs.kept_paths > 0) {
    spec.grid.observe_every = 1;
  }
  if (spec.grid.observe_every == 0 && spec.observe_at.empty() && !spec.observed_names.empty()) {
    refuse("--observe names the outputs for --observe-every or --observe-at, which is missing");
  }
  for (const char* option : {"steps", "horizon", "dt"}) {
    if (!spec.times.empty() && spec.has(option)) {
      refuse("--times fixes the steps and the horizon, so --{} cannot; --max-dt makes more steps",
             option);
    }
  }
  if (spec.has("replicates") && !spec.has_path_parameters() && !spec.methods.traits().makes_rows) {
    refuse(
        "--replicates is the number of paths for each --draw or row of --path-params, which is "
        "missing");
  }
  // Rate equations have no noise, so paths with the same inputs are all alike.
  if (spec.kinetics == Kinetics::ode && spec.default_paths == Sampling().paths &&
      !spec.methods.traits().makes_rows) {
    spec.default_paths = MP_TILE_LANES;
  }
  if (spec.restart_stopped && !spec.has_initial_states()) {
    refuse("--restart-stopped applies to the states of --initial, which is missing");
  }
}

RunSpec spec_of(const Plan& plan) {
  RunSpec spec;
  spec.grid = plan.grid;
  spec.noise = plan.noise;
  spec.sampling = plan.sampling;
  spec.outputs = plan.outputs;
  spec.methods = plan.methods;
  spec.precision = plan.model.precision;
  spec.output_names = plan.outputs.column_names();
  spec.observed_names = plan.outputs.observed_names();
  spec.controls = control_texts(plan);
  return spec;
}

}  // namespace manypaths
