#include "cli/run_options.hpp"
#include "cli/running.hpp"
#include "model/catalog.hpp"

namespace manypaths {
namespace {

void check_output_options(const Arguments& arguments, const std::string& file) {
  for (const char* option : {"save-state", "keep-paths", "observe-every", "checkpoint"}) {
    if (arguments.has(option) && file.empty()) {
      refuse("what --{} asks for goes into the result file; add -o FILE", option);
    }
  }
}

void check_is_no_output_name(const std::string& file, const Plugin& plugin) {
  if (std::ranges::count(plugin.outputs(), field_name_of(split(file, ',')[0]), &Field::name) > 0) {
    refuse("--output names the result file; did you mean --outputs {0}? If not, write -o {0}",
           printable(file));
  }
}

// All ranks take the leader's random seed.
void share_seed(const Arguments& arguments, Communicator& communicator, RunSpec& spec) {
  if (arguments.has("shard")) {
    refuse("--seed random would give each shard another seed; choose one number for all");
  }
  if (communicator.leads()) {
    communicator.send_to_others(Seed{spec.noise.seed});
  } else {
    spec.noise.seed = communicator.expect<Seed>().second.value;
  }
}

ExitStatus carry_out_run(const Arguments& arguments, Communicator& communicator) {
  const std::string& model = arguments.operands()[0];
  const std::string file = arguments.text("output").value_or("");
  RunSpec spec = read_spec(arguments, communicator);
  spec.methods.choose_command(arguments.words()[1]);
  complete_methods(spec);
  check_output_options(arguments, file);
  spec.outputs.stores_paths &= !file.empty();
  spec.outputs.stores_records &= !file.empty();
  if (arguments.text("seed") == "random") {
    share_seed(arguments, communicator, spec);
  }
  Session session;
  std::optional<Console> console(std::in_place, arguments, file, &communicator,
                                 find_shipped_plugin(model)
                                     ? std::vector<std::string>{}
                                     : std::vector<std::string>{"--model", model});
  if (std::ranges::count(arguments.words(), "--output") > 0) {
    complete_spec(spec);
    check_is_no_output_name(file, session.load(model, spec, console->call().events));
  }
  const RunResult result = session.run(model, std::move(spec), console->call());
  console.reset();
  return report_results(arguments, result.results, arguments.text("output"));
}

// A method is given every option of a run, so that it can say why it does not take one.
Command method_command(const MethodCommand& own) {
  Command command{own.name, "MODEL", own.summary, own.example, {}, nullptr};
  Methods methods;
  methods.choose_command(own.name);
  std::vector<Option> first;
  first.reserve(own.first_options.size());
  for (const auto& [name, help] : own.first_options) {
    first.push_back({name, "", help});
  }
  const OptionGroup results{"Results",
                            {{"output,o", "FILE", "write an HDF5 file"},
                             {"force", "", "replace FILE, once the new one is whole"},
                             checkpoint_option,
                             json_option,
                             quiet_option}};
  using enum OptionTopic;
  command.options = {
      options_of(simulation), options_of(islands),    options_of(inputs),     options_of(calendar),
      options_of(scenarios),  options_of(statistics), options_of(estimators), results,
      options_of(storage),    options_of(resources),  options_of(gpu),        options_of(build)};
  OptionGroup opening{"Start with these", first};
  for (OptionGroup& group : command.options) {
    for (Option& option : group.options) {
      option.is_hidden = group.title != results.title &&
                         (!why_refused(methods.leader(), run_option(option.name)).empty() ||
                          (command.name != "run" && option.name == "no-paths"));
      if (const auto early = std::ranges::find(opening.options, option.name, &Option::name);
          early != opening.options.end()) {
        option.help = early->help.empty() ? option.help : early->help;
        *early = option;
      }
    }
    std::erase_if(group.options, [&](const Option& option) {
      return std::ranges::count(first, option.name, &Option::name) > 0;
    });
  }
  command.options.insert(command.options.begin(), opening);
  command.carry_out = [](const Arguments& arguments) {
    return on_all_ranks(arguments, carry_out_run);
  };
  return command;
}

}  // namespace

std::vector<Command> run_commands() {
  std::vector<Command> commands{method_command(
      {"run",
       "Simulate a model: a name from 'manypaths list', a plugin or a .cpp source",
       "manypaths run basket --paths 1e6 --set strike=110 -o basket.h5",
       {{"paths", ""}, {"steps", ""}, {"set", ""}, {"sweep", ""}, {"output,o", ""}}})};
  const Methods methods;
  for (const Method* method : methods.all()) {
    if (const std::optional<MethodCommand> command = method->command()) {
      commands.push_back(method_command(*command));
    }
  }
  return commands;
}

}  // namespace manypaths
