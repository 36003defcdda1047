#include <chrono>
#include <optional>

#include "cli/commands.hpp"
#include "cli/model_loader.hpp"
#include "cli/progress_bar.hpp"
#include "cli/report.hpp"
#include "cli/run_options.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "run/collect.hpp"
#include "run/pilot.hpp"
#include "run/tolerance.hpp"
#include "run/warnings.hpp"

namespace manypaths {
namespace {

Request read_run_request(const Arguments& arguments) {
  Request request = read_request(arguments);
  read_statistics(arguments, request);
  const std::string output = arguments.text("output").value_or("");
  if (output == "-" || output.ends_with(".csv")) {
    refuse("-o is {}, but run writes an HDF5 file; 'manypaths export' turns that into CSV",
           quote(output));
  }
  request.stores_paths = !output.empty() && !arguments.has("no-paths");
  request.saves_state = arguments.has("save-state");
  for (const char* option : {"save-state", "keep-paths", "observe-every"}) {
    if (arguments.has(option) && output.empty()) {
      refuse("what --{} asks for goes into the result file; add -o FILE", option);
    }
  }
  if (arguments.has("tolerance")) {
    if (request.path_parameter_file || request.initial_file) {
      refuse(
          "--tolerance chooses the number of paths, which --path-params and --initial fix; drop "
          "one");
    }
    request.default_paths = 10'000'000'000;
  }
  return request;
}

// One run, from its plan to its results and its file.
class Run {
 public:
  Run(const Arguments& arguments, Simulation simulation, const Resources& resources)
      : arguments_(arguments), resources_(resources), simulation_(std::move(simulation)) {}

  Results plain() {
    Engine engine(simulation_, resources_);
    Results results =
        outline_results(simulation_, engine.backend(), shell_command(arguments_.words()));
    std::optional<ResultFile> file;
    if (const auto output = arguments_.text("output")) {
      file.emplace(*output, arguments_.has("force"), simulation_, results);
      engine.send_trajectories_to(
          [&](const TrajectoryPiece& piece) { file->write_trajectory(piece); });
    }
    start(engine);
    Totals totals;
    ProgressBar bar(
        static_cast<double>(simulation_.paths * simulation_.steps * simulation_.scenarios.rows),
        !quiet());
    run_paths(
        simulation_, engine, simulation_.paths, file ? &*file : nullptr,
        [&](double done) { bar.draw(done); }, totals);
    finish(engine, totals, results);
    if (file) {
      file->finish(results);
    }
    return results;
  }

  // The file's size is known only at the end. So the search stores nothing of single paths, and if
  // the file is to hold them, the count that it found is run again.
  Results until(const Tolerance& tolerance) {
    const std::optional<std::string> output = arguments_.text("output");
    if (output) {
      const OutputFile can_be_written(*output, arguments_.has("force"), 0);
    }
    const bool runs_again =
        simulation_.stores_paths || simulation_.saves_state || simulation_.kept_paths > 0;
    Simulation search = simulation_;
    if (runs_again) {
      search.stores_paths = search.saves_state = false;
      search.observe_every = search.kept_paths = 0;
      search.statistics = {};
    }
    std::optional<Engine> engine(std::in_place, search, resources_);
    if (!runs_again) {
      start(*engine);
    }
    Totals totals;
    {
      ProgressBar bar(0, !quiet());
      reached_tolerance_ =
          tolerance.run(search, *engine, [&](double done) { bar.draw(done); }, totals);
    }
    simulation_.paths = totals.paths;
    simulation_.kept_paths = std::min(simulation_.kept_paths, totals.paths);
    if (!reached_tolerance_) {
      simulation_.notes.push_back(
          fmt::format("the tolerance was not reached within {}", counted(totals.paths, "path")));
    }
    if (runs_again) {
      engine.reset();
      return plain();
    }
    Results results =
        outline_results(simulation_, engine->backend(), shell_command(arguments_.words()));
    finish(*engine, totals, results);
    if (output) {
      ResultFile file(*output, arguments_.has("force"), simulation_, results);
      file.append({0, totals.paths, 0, {}, {}, nullptr, nullptr});
      file.finish(results);
    }
    return results;
  }

  [[nodiscard]] const Simulation& simulation() const { return simulation_; }
  [[nodiscard]] bool reached_tolerance() const { return reached_tolerance_; }
  void count_time_from(std::chrono::steady_clock::time_point start) { start_ = start; }

 private:
  [[nodiscard]] bool quiet() const { return arguments_.has("quiet"); }

  void start(Engine& engine) {
    if (!quiet() && !engine.why_not_gpu().empty()) {
      tell("running on the CPU, since " + engine.why_not_gpu());
    }
    outlines_ = run_pilot(simulation_, resources_);
    engine.use_outlines(outlines_);
  }

  void finish(Engine& engine, const Totals& totals, Results& results) const {
    fill_results(simulation_, engine, outlines_, totals, results);
    results.set("timing", {1},
                std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count());
  }

  const Arguments& arguments_;
  Resources resources_;
  Simulation simulation_;
  std::vector<Outline> outlines_;
  std::chrono::steady_clock::time_point start_;
  bool reached_tolerance_ = true;
};

ExitStatus carry_out_run(const Arguments& arguments) {
  const auto start = std::chrono::steady_clock::now();
  const Request request = read_run_request(arguments);
  const Resources resources = read_resources(arguments);
  const std::optional<std::string> output = arguments.text("output");
  if (output) {
    OutputFile::check_name(*output, arguments.has("force"));
  }
  Run run(arguments, plan_simulation(load_model(arguments, resources, request), request),
          resources);
  run.count_time_from(start);
  const Results results = arguments.has("tolerance")
                              ? run.until(Tolerance(arguments.all("tolerance"), run.simulation()))
                              : run.plain();

  fmt::print("{}", arguments.has("json") ? json_report(results) : text_report(results));
  if (!arguments.has("quiet")) {
    for (const std::string& warning : find_warnings(results)) {
      tell("warning: " + warning);
    }
    if (output) {
      tell("wrote " + *output);
    }
  }
  if (const std::vector<FailedPath> failures = first_failures(results); !failures.empty()) {
    tell(describe_failures(results));
    tell("replay the first with: " +
         trace_command_line(arguments, run.simulation().seed,
                            run.simulation().first_path + failures[0].position,
                            failures[0].scenario));
    return ExitStatus::some_paths_failed;
  }
  return run.reached_tolerance() ? ExitStatus::done : ExitStatus::tolerance_not_reached;
}

}  // namespace

Command run_command() {
  const OptionGroup results{"Results",
                            {{"output,o", "FILE", "write an HDF5 file"},
                             {"force", "", "replace FILE, once the new one is whole"},
                             {"no-paths", "", "leave each path's outputs out of the file"},
                             {"save-state", "", "store each path's final state, for --initial"},
                             json_option,
                             {"quiet", "", "no progress, notes or warnings"}}};
  return {"run",
          "MODEL",
          "Simulate a model: a name from 'manypaths list', a plugin or a .cpp source",
          "manypaths run basket --paths 1e6 --set strike=110 -o basket.h5",
          {simulation_options(), input_options(), scenario_options(), statistics_options(), results,
           resource_options(), gpu_options(), build_options()},
          carry_out_run};
}

}  // namespace manypaths
