#include <chrono>
#include <optional>

#include "backend/choose.hpp"
#include "cli/commands.hpp"
#include "cli/model_loader.hpp"
#include "cli/progress_bar.hpp"
#include "cli/report.hpp"
#include "cli/run_options.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

#include "run/warnings.hpp"

namespace manypaths {
namespace {

Outcome run_with_progress(const Simulation& simulation, Backend& backend, ResultFile* file,
                          bool quiet) {
  ProgressBar bar(static_cast<double>(simulation.paths * simulation.steps), !quiet);
  return run_simulation(simulation, backend, file, [&](double share) { bar.draw(share); });
}

ExitStatus run(const Arguments& arguments) {
  const auto start = std::chrono::steady_clock::now();
  const bool quiet = arguments.has("quiet");
  const bool replace = arguments.has("force");
  const std::optional<std::string> output = arguments.text("output");
  Request request = read_request(arguments);
  request.stores_paths = output && !arguments.has("no-paths");
  request.reduces = !arguments.has("no-reduce");
  const Resources resources = read_resources(arguments);
  if (output) {
    OutputFile::check_name(*output, replace);
  }

  const Simulation simulation =
      plan_simulation(load_model(arguments, resources, request.generator), request);
  const auto [backend, why_not_gpu] = choose_backend(simulation, resources);
  const Provenance provenance{shell_command(arguments.words()), backend->name(), backend->device()};
  std::optional<ResultFile> file;
  if (output) {
    file.emplace(*output, replace, simulation, provenance);
  }
  if (!quiet && !why_not_gpu.empty()) {
    tell("running on the CPU, since " + why_not_gpu);
  }
  const Outcome outcome = run_with_progress(simulation, *backend, file ? &*file : nullptr, quiet);

  const Report report{
      simulation, provenance, outcome, find_warnings(simulation, outcome),
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()};
  fmt::print("{}", arguments.has("json") ? json_report(report) : text_report(report));
  if (!quiet) {
    for (const std::string& warning : report.warnings) {
      tell("warning: " + warning);
    }
    if (output) {
      tell("wrote " + *output);
    }
  }
  if (outcome.tally.failed > 0) {
    tell(describe_failures(simulation, outcome));
    tell("replay the first with: " +
         trace_command_line(arguments, simulation.seed, outcome.first_failures[0].path));
    return ExitStatus::some_paths_failed;
  }
  return ExitStatus::done;
}

}  // namespace

Command run_command() {
  const OptionGroup results{"Results",
                            {{"output,o", "FILE", "write an HDF5 file"},
                             {"force", "", "replace FILE, once the new one is whole"},
                             {"no-paths", "", "leave each path's outputs out of the file"},
                             {"no-reduce", "", "compute no statistics"},
                             json_option,
                             {"quiet", "", "no progress, notes or warnings"}}};
  return {"run",
          "MODEL",
          "Simulate a model: a name from 'manypaths list', a plugin or a .cpp source",
          "manypaths run basket --paths 1e6 --set strike=110 -o basket.h5",
          {simulation_options(), results, resource_options(), gpu_options(), build_options()},
          run};
}

}  // namespace manypaths
