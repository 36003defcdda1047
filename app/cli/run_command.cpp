#include "cli/run_options.hpp"
#include "cli/running.hpp"
#include "model/catalog.hpp"
#include "spec/method_options.hpp"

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
    communicator.send_to_others(Seed{spec.seed});
  } else {
    spec.seed = communicator.expect<Seed>().second.value;
  }
}

ExitStatus carry_out_run(const Arguments& arguments, Communicator& communicator) {
  const std::string& model = arguments.operands()[0];
  const std::string file = arguments.text("output").value_or("");
  RunSpec spec = read_spec(arguments, communicator);
  spec.method = arguments.words()[1];
  complete_method(spec);
  check_output_options(arguments, file);
  spec.stores_paths &= !file.empty();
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

// A method is given every option of a run, so that it can say why it does not take one. `first`
// are those that a newcomer needs, with any help of the method's own.
Command method_command(Command command, const std::vector<Option>& first) {
  const OptionGroup results{"Results",
                            {{"output,o", "FILE", "write an HDF5 file"},
                             {"force", "", "replace FILE, once the new one is whole"},
                             checkpoint_option,
                             json_option,
                             quiet_option}};
  using enum FieldGroup;
  command.options = {
      options_of(simulation), options_of(islands),    options_of(inputs),     options_of(calendar),
      options_of(scenarios),  options_of(statistics), options_of(estimators), results,
      options_of(storage),    options_of(resources),  options_of(gpu),        options_of(build)};
  OptionGroup opening{"Start with these", first};
  for (OptionGroup& group : command.options) {
    for (Option& option : group.options) {
      option.is_hidden = group.title != results.title &&
                         (!why_method_refuses(command.name, spec_field(option.name)).empty() ||
                          (command.name != "run" && option.name == "no-paths"));
      if (const auto own = std::ranges::find(opening.options, option.name, &Option::name);
          own != opening.options.end()) {
        option.help = own->help.empty() ? option.help : own->help;
        *own = option;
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

Option named(const char* name, const char* help = "") { return {name, "", help}; }

}  // namespace

Command run_command() {
  return method_command(
      {"run",
       "MODEL",
       "Simulate a model: a name from 'manypaths list', a plugin or a .cpp source",
       "manypaths run basket --paths 1e6 --set strike=110 -o basket.h5",
       {},
       nullptr},
      {named("paths"), named("steps"), named("set"), named("sweep"), named("output,o")});
}

Command filter_command() {
  return method_command(
      {"filter",
       "MODEL",
       "Find the likelihood of data, and the states behind it, by a particle filter",
       "manypaths filter influenza --data data/influenza_1978.csv --dt 1/12",
       {},
       nullptr},
      {named("data"), named("dt", "the longest step between two observations"),
       named("paths", "particles of one island (default 4096)"), named("islands"), named("set"),
       named("output,o")});
}

Command split_command() {
  return method_command(
      {"split",
       "MODEL",
       "Find the chance of a rare event by multilevel splitting on the model's score",
       "manypaths split double_well --set diffusion=0.05 --horizon 2 --steps 200 --level 1",
       {},
       nullptr},
      {named("level"), named("paths", "paths of one island (default 4096)"), named("islands"),
       named("steps"), named("set"), named("output,o")});
}

}  // namespace manypaths
