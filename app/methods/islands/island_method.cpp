#include "methods/islands/island_method.hpp"

#include "methods/exclusions.hpp"
#include "plan/codecs.hpp"
#include "store/hdf5_reader.hpp"

namespace manypaths {

std::vector<RunOption> IslandMethod::options() const {
  using namespace codec;
  using enum OptionTopic;
  using enum OptionRole;
  return {
      {"islands", "R", "independent populations, whose spread gives the error bar (default 16)",
       islands, extent, count(&Sampling::islands, 1, 1 << 20), "islands"},
  };
}

std::string IslandMethod::why_refuses(const RunOption& option) const {
  const std::string reason = find_exclusion(
      {{"first-path", "paths are numbered by their islands; use --seed or --shard"},
       {"antithetic", "copying paths would break up the pairs"},
       {"path-params draw replicates",
        "a copy of a path would not take its parameters along; draw them in init, into the state"},
       {"initial restart-stopped", "each island starts from the model's init"},
       {"tolerance", "its error comes from a fixed count of --islands"},
       {"sensitivity adjoint pathwise differences bump second-order check-step total-error",
        "which paths are copied jumps as a parameter or the step moves; compare runs with --sweep"},
       {"keep-paths", "a path is replaced by a copy of another on the way"},
       {"bins tally-scale", "the scores of copied paths would lack their weights"},
       {"train-paths", "it applies no rule for early exercise"}},
      option);
  return reason.empty() && asks_for_estimates(option) && option.name != "quantiles"
             ? "that statistic needs independent paths"
             : reason;
}

void IslandMethod::complete(RunSpec& spec) {
  if (!is_used()) {
    return;
  }
  if (const Generator generator = spec.noise.generator;
      generator == Generator::sobol || generator == Generator::curand) {
    refuse("{} cannot take --generator {}: {}; use philox or fast", spec.methods.command(),
           name_of(generator),
           generator == Generator::sobol ? "its points span whole paths, which resampling cuts up"
                                         : "that only serves to compare plain runs with cuRAND");
  }
  spec.sampling.islands = spec.sampling.islands != 0 ? spec.sampling.islands : 16;
  spec.default_paths = 4096;
}

void IslandMethod::resolve(const RunSpec& /*spec*/, Plan& plan) {
  if (!is_used()) {
    return;
  }
  Sampling& sampling = plan.sampling;
  if (sampling.paths < 2) {
    refuse("--paths is 1, but an island needs at least 2");
  }
  if (sampling.paths > max_paths() / sampling.islands) {
    refuse("{} of {} are more than the {} paths that {} can number",
           counted(sampling.islands, "island"), counted(sampling.paths, "path"),
           with_commas(max_paths()), plan.methods.command());
  }
  sampling.paths *= sampling.islands;
  plan.outputs.stores_paths = false;
}

void IslandMethod::tune(const RunSpec& /*spec*/, const Resources& /*resources*/, Plan& plan) {
  constexpr double max_bytes = 1e9;
  const std::size_t width = record_width(plan);
  if (const double bytes = 8 * static_cast<double>(plan.sampling.islands * plan.scenarios()) *
                           static_cast<double>(width);
      bytes > max_bytes) {
    refuse(
        "the results of {} x {} x {} take {}, and the limit is {}; take fewer of those, or of "
        "--outputs and --quantiles",
        counted(plan.sampling.islands, "island"), counted(plan.scenarios(), "scenario"),
        counted(width, "number"), byte_size(bytes), byte_size(max_bytes));
  }
}

void IslandMethod::extend(std::uint64_t /*paths*/, Plan& plan) {
  refuse("the paths of an island depend on each other, so {} cannot take more; run it again",
         plan.methods.command());
}

void IslandMethod::summarise(const Results& results, RunSummary& summary) const {
  const std::uint64_t size = results.plan.sampling.leaf();
  const std::uint64_t islands = results.paths() / size;
  summary.paths = counted(islands, "island") + " of " + counted(size, "path");
  summary.json.insert(
      summary.json.end(),
      {{"method", results.plan.methods.command()}, {"paths", size}, {"islands", islands}});
}

void IslandMethod::read(const h5::Reader& reader, Plan& plan) {
  if (is_used() && plan.sampling.islands == 0) {
    reader.damaged("one of its settings");
  }
}

}  // namespace manypaths
