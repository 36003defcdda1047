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
    communicator.send_to_others(Seed{spec.seed});
  } else {
    spec.seed = communicator.expect<Seed>().second.value;
  }
}

ExitStatus carry_out_run(const Arguments& arguments, Communicator& communicator) {
  const std::string& model = arguments.operands()[0];
  const std::string file = arguments.text("output").value_or("");
  RunSpec spec = read_spec(arguments, communicator);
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

}  // namespace

Command run_command() {
  const OptionGroup results{"Results",
                            {{"output,o", "FILE", "write an HDF5 file"},
                             {"force", "", "replace FILE, once the new one is whole"},
                             checkpoint_option,
                             json_option,
                             quiet_option}};
  return {"run",
          "MODEL",
          "Simulate a model: a name from 'manypaths list', a plugin or a .cpp source",
          "manypaths run basket --paths 1e6 --set strike=110 -o basket.h5",
          {options_of(FieldGroup::simulation), options_of(FieldGroup::inputs),
           options_of(FieldGroup::calendar), options_of(FieldGroup::scenarios),
           options_of(FieldGroup::statistics), options_of(FieldGroup::estimators), results,
           options_of(FieldGroup::storage), options_of(FieldGroup::resources),
           options_of(FieldGroup::gpu), options_of(FieldGroup::build)},
          [](const Arguments& arguments) { return on_all_ranks(arguments, carry_out_run); }};
}

}  // namespace manypaths
