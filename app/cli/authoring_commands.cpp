// new and build: a model's first source, and the plugin to hand to others.
#include <fcntl.h>
#include <manypaths/kernels.h>

#include <algorithm>

#include "api/model_loader.hpp"
#include "cli/commands.hpp"
#include "cli/run_options.hpp"
#include "core/config.hpp"
#include "core/descriptor.hpp"
#include "core/errors.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "model/builds.hpp"
#include "model/catalog.hpp"
#include "model/elf_check.hpp"

namespace manypaths {
namespace {

namespace fs = std::filesystem;

ExitStatus write_new_model(const Arguments& arguments) {
  const std::string& given = arguments.operands()[0];
  const fs::path file = is_source(given) && !is_sbml(given) ? given : given + ".cpp";
  const std::string name = file.stem();
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-';
  };
  if (!std::ranges::all_of(name, is_plain) || name.starts_with('-')) {
    refuse("the name {} must be letters, digits, _ and -, and not start with -", quote(given));
  }
  const std::optional<std::string> from = arguments.text("from");
  if (arguments.has("kinetics") && !from) {
    refuse("--kinetics applies to an SBML file; name one with --from");
  }
  const std::string source =
      from ? translate_sbml(*from, read_spec(arguments).kinetics, name)
           : replace_all(read_file(installation_folder() / "share/manypaths/new_model.cpp"),
                         "my_model", name);
  if (!Descriptor(open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666))) {
    refuse("cannot create {}: {}", quote(file.string()), system_reason());
  }
  write_file(file, source);
  fmt::print("Wrote {}. Edit it, and run it with: {}\n", printable(file.string()),
             shell_command({arguments.words()[0], "run", file}));
  return ExitStatus::done;
}

// An earlier build is replaced without asking, and anything else only with --force.
void check_replaceable(const fs::path& output, bool force) {
  if (!fs::exists(output)) {
    return;
  }
  try {
    check_plugin_file(output);
  } catch (const InputError&) {
    if (!force || !fs::is_regular_file(output)) {
      refuse("{} exists and is no plugin; choose another name{}", quote(output.string()),
             fs::is_regular_file(output) ? ", or replace it with --force" : "");
    }
  }
}

std::vector<std::string> architectures_for_others() {
  std::vector<std::string> architectures;
  for (const std::string_view architecture : split(default_cuda_architectures, ';')) {
    architectures.emplace_back(architecture);
  }
  for (const Gpu& gpu : find_gpus().gpus) {
    if (std::ranges::count(architectures, architecture_of(gpu)) == 0) {
      architectures.push_back(architecture_of(gpu));
    }
  }
  return architectures;
}

ExitStatus build(const Arguments& arguments) {
  const fs::path source = arguments.operands()[0];
  if (!is_source(source)) {
    refuse("{} is not a model's source, whose name ends in .cpp, or for SBML in .xml",
           quote(source.string()));
  }
  const fs::path output = arguments.text("output").value_or(source.stem().string() + ".so");
  if (output.extension() != ".so") {
    refuse("-o is {}, but a plugin's name ends in .so", quote(output.string()));
  }
  check_replaceable(output, arguments.has("force"));
  const RunSpec spec = read_spec(arguments);
  BuildOptions options = build_options_for(source, spec);
  options.instruction_sets = {MP_SIMD_AVX2, MP_SIMD_AVX512};
  options.derivatives = arguments.has("derivatives");
  options.single = arguments.has("single") ? 1 : 0;
  options.is_cpu_only = arguments.has("cpu-only");
  std::optional<KernelShape> carried;
  if (!options.is_cpu_only) {
    carried = {MP_KERNEL_ABILITIES, ~0U, 1, architectures_for_others()};
  }

  const TemporaryFolder work(fs::absolute(output).parent_path());
  const Built built = build_as_far_as_possible(source_of(source, spec.kinetics), options, carried,
                                               work.path(), printed_events(false));
  std::fputs(built.messages.c_str(), stderr);
  move_into_place(built.file, output);
  fmt::print(
      "Wrote {}: CPU code{}\n", printable(output.string()),
      built.architectures.empty() ? "" : ", GPU code and PTX (" + join(built.architectures) + ")");
  return ExitStatus::done;
}

}  // namespace

Command new_command() {
  const RunOption& kinetics = run_option("kinetics");
  const OptionGroup start{"What to start from",
                          {{"from", "FILE", "an SBML model (default: a small example)"},
                           {kinetics.name, kinetics.value, kinetics.help}}};
  return {"new",   "NAME",         "Write NAME.cpp, a working model to edit", "manypaths new decay",
          {start}, write_new_model};
}

Command build_command() {
  const OptionGroup plugin{"The plugin",
                           {{"output,o", "FILE", "its name (default: the source's, ending in .so)"},
                            {"force", "", "replace FILE even if it is no plugin"},
                            {"cpu-only", "", "leave out the GPU code"},
                            {"derivatives", "", "add code for pathwise --sensitivity"},
                            {"single", "", "add code for --precision single"}}};
  return {"build",
          "SOURCE",
          "Make a plugin that others can run without a compiler",
          "manypaths build decay.cpp -o decay.so",
          {plugin, options_of(OptionTopic::build)},
          build};
}

}  // namespace manypaths
