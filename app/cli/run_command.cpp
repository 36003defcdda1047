#include "cli/model_loader.hpp"
#include "cli/repeat.hpp"
#include "cli/run_options.hpp"
#include "cli/running.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "io/table_file.hpp"
#include "plugin/catalog.hpp"

namespace manypaths {
namespace {

void read_shard(const std::string& text, const Arguments& arguments, Request& request) {
  const std::vector<std::string_view> parts = split(text, '/');
  if (parts.size() != 2) {
    refuse("--shard is {}, but must be K/N, such as 0/8", quote(text));
  }
  request.shards = parse_count(parts[1], "the N of --shard", 1);
  request.shard =
      parse_count(parts[0], "the K of --shard, which counts from 0,", 0, request.shards - 1);
  if (arguments.has("tolerance")) {
    refuse(
        "--tolerance needs the paths of all shards to know when to stop; give --paths, or use "
        "mpirun");
  }
  if (arguments.text("seed") == "random") {
    refuse("--seed random would give each shard another seed; choose one number for all");
  }
}

Request read_run_request(const Arguments& arguments) {
  Request request = read_request(arguments);
  read_statistics(arguments, request);
  read_estimator(arguments, request);
  const std::string output = arguments.text("output").value_or("");
  if (output == "-" || output.ends_with(".csv")) {
    refuse("-o is {}, but run writes an HDF5 file; 'manypaths export' turns that into CSV",
           quote(output));
  }
  request.stores_paths = !output.empty() && !arguments.has("no-paths");
  request.saves_state = arguments.has("save-state");
  for (const char* option : {"save-state", "keep-paths", "observe-every", "checkpoint"}) {
    if (arguments.has(option) && output.empty()) {
      refuse("what --{} asks for goes into the result file; add -o FILE", option);
    }
  }
  if (const auto shard = arguments.text("shard")) {
    read_shard(*shard, arguments, request);
  }
  request.tolerances = arguments.all("tolerance");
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

// --initial may be replaced: the new file holds a copy of its states.
void check_is_no_input(const std::string& output, const Arguments& arguments) {
  std::vector<std::string> inputs = arguments.operands();
  for (const char* option : {"params", "scenarios", "path-params"}) {
    std::ranges::copy(arguments.all(option), std::back_inserter(inputs));
  }
  for (const std::string& table : arguments.all("table")) {
    inputs.push_back(TableSource(table.substr(table.find('=') + 1)).file);
  }
  for (const std::string& setting : arguments.all("set")) {
    if (const std::size_t mark = setting.find("=@"); mark != std::string::npos) {
      inputs.push_back(setting.substr(mark + 2));
    }
  }
  if (find_shipped_plugin(inputs[0])) {
    inputs.erase(inputs.begin());
  }
  for (const std::string& input : inputs) {
    if (std::error_code absent; std::filesystem::equivalent(output, input, absent)) {
      refuse("{} is an input of this run; choose another name for the result", quote(output));
    }
  }
}

void check_is_no_output_name(const std::string& file, const Plugin& plugin) {
  if (std::ranges::count(plugin.outputs(), field_name_of(split(file, ',')[0]), &Field::name) > 0) {
    refuse("--output names the result file; did you mean --outputs {0}? If not, write -o {0}",
           printable(file));
  }
}

ExitStatus carry_out_run(const Arguments& arguments, Team& team) {
  const Stopwatch started;
  Request request = read_run_request(arguments);
  if (arguments.text("seed") == "random" && team.leads()) {
    team.send_to_others(Seed{*request.seed});
  } else if (arguments.text("seed") == "random") {
    request.seed = team.expect<Seed>().second.value;
  }
  const Resources resources = read_resources(arguments, team);
  const std::optional<std::string> name = arguments.text("output");
  const std::string& model = arguments.operands()[0];
  RunOptions options = read_run_options(
      arguments, name, find_shipped_plugin(model) ? std::nullopt : std::optional(model));
  if (name && team.leads()) {
    check_is_no_input(*name, arguments);
    OutputFile::check_name(*name, arguments.has("force"));
  }
  Simulation simulation = plan_simulation(
      load_model(arguments, resources, request, arguments.has("quiet") || !team.leads()), request);
  if (!team.leads()) {
    serve(team, std::move(simulation), resources);
  }
  if (name && std::ranges::count(arguments.words(), "--output") > 0) {
    check_is_no_output_name(*name, simulation.plugin);
  }
  options.resources = resources;
  options.started = started;
  options.command_line = shell_command(arguments.words());
  options.arguments = repeatable_arguments(arguments, request, simulation.seed);

  std::optional<OutputFile> output;
  if (name) {
    output.emplace(*name, arguments.has("force"));
  }
  std::optional<ProgressBar> bar(std::in_place, !arguments.has("quiet"));
  options.show_progress = [&](const Progress& progress) { bar->draw(progress); };
  const Results results =
      Run(team, std::move(simulation), output ? &*output : nullptr, options).start();
  bar.reset();
  return report_results(arguments, results, name);
}

}  // namespace

Command run_command() {
  const OptionGroup results{"Results",
                            {{"output,o", "FILE", "write an HDF5 file"},
                             {"force", "", "replace FILE, once the new one is whole"},
                             {"no-paths", "", "leave each path's outputs out of the file"},
                             {"save-state", "", "store each path's final state, for --initial"},
                             {"shard", "K/N", "run part K, from 0, of N; merge joins the parts"},
                             checkpoint_option,
                             json_option,
                             quiet_option}};
  return {"run",
          "MODEL",
          "Simulate a model: a name from 'manypaths list', a plugin or a .cpp source",
          "manypaths run basket --paths 1e6 --set strike=110 -o basket.h5",
          {simulation_options(), input_options(), scenario_options(), statistics_options(),
           estimator_options(), results, resource_options(), gpu_options(), build_options()},
          [](const Arguments& arguments) { return as_team(arguments, carry_out_run); }};
}

}  // namespace manypaths
