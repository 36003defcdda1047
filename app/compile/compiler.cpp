#include "compile/compiler.hpp"

#include <array>
#include <optional>

#include "compile/reports.hpp"
#include "compile/toolchain.hpp"
#include "core/config.hpp"
#include "core/errors.hpp"
#include "core/files.hpp"
#include "core/process.hpp"
#include "core/text.hpp"
#include "plugin/catalog.hpp"
#include "plugin/elf_check.hpp"

namespace manypaths {
namespace {

namespace fs = std::filesystem;
using Command = std::vector<std::string>;

// nvcc hands its arguments to a shell, so it sees the user's files only through links of these
// names.
constexpr const char* source_link = "linked_model.cu";
constexpr const char* source_folder_link = "linked_folder";
constexpr const char* sdk_link = "linked_sdk";

// The search paths and flags that compilers take from the environment.
constexpr std::array compiler_variables{"CPATH",      "CPLUS_INCLUDE_PATH", "LIBRARY_PATH",
                                        "NVCC_CCBIN", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"};

void add(Command& command, std::string_view flags) {
  for (const std::string_view flag : split(flags, ';')) {
    command.emplace_back(flag);
  }
}

Command host_command(const fs::path& source, const BuildOptions& options) {
  unsigned levels = 0;
  for (const int level : options.simd_levels) {
    levels |= options.debug ? 0 : 1U << level;
  }
  Command command{find_cxx(), "-I" + (installation_folder() / "include").string()};
  add(command, cxx_flags);
  add(command, options.fused ? cxx_fused_flags : cxx_exact_flags);
  add(command, options.debug ? "-O0;-g" : cxx_vector_flags);
  add(command, fmt::format("-DMP_VECTOR_LEVELS={}", levels));
  if (options.derivatives) {
    add(command, "-DMP_DERIVATIVES");
  }
  // These catch a missing return, a value read before it is set, and an index out of range.
  add(command, "-Werror=return-type;-Wuninitialized;-Warray-bounds");
  // A mistake in a declaration would otherwise come with hundreds of lines of macros.
  add(command, "-ftrack-macro-expansion=0");
  if (options.reports) {
    add(command, "-fopt-info-vec-optimized");
  }
  add(command, "-fPIC;-fvisibility=hidden;-MD;-MF;host.d;-o;host.o;-c;-x;c++");
  command.push_back(source);
  return command;
}

Command kernel_command(const BuildOptions& options) {
  const std::optional<fs::path> nvcc = find_nvcc();
  if (!nvcc) {
    refuse("cannot compile for the GPU: {}", no_nvcc);
  }
  Command command{*nvcc};
  add(command, fmt::format("-I{};-I{};-DMP_ONLY_KERNEL={}", source_folder_link, sdk_link,
                           options.only_kernel));
  add(command, cuda_flags);
  add(command, options.fused ? cuda_fused_flags : cuda_exact_flags);
  if (options.derivatives) {
    add(command, "-DMP_DERIVATIVES");
  }
  for (const std::string& architecture : options.architectures) {
    add(command, fmt::format("-gencode=arch=compute_{0},code={1}_{0}", split(architecture, '-')[0],
                             architecture.ends_with("virtual") ? "compute" : "sm"));
  }
  add(command, options.debug ? "-g;-G" : "-O1");
  if (options.reports) {
    add(command, "-Xptxas=-v");
  }
  add(command, "-Xcompiler=-fPIC,-fvisibility=hidden;-MD;-MF;kernels.d;-o;kernels.o;-c");
  command.emplace_back(source_link);
  return command;
}

Command link_command(const Command& host, const Command& kernels) {
  Command command{kernels.empty() ? host[0] : kernels[0]};
  add(command, "-shared;-o;plugin.so;host.o;-Xlinker;--version-script=plugin.map");
  if (!kernels.empty()) {
    add(command, "kernels.o;-nodlink;-Wno-deprecated-gpu-targets");
  }
  return command;
}

}  // namespace

Compiler::Compiler(const fs::path& source, const BuildOptions& options)
    : name_(source), source_(fs::absolute(source)) {
  if (!try_read_file(source, 16 << 20)) {
    refuse("cannot read {}: {}", quote(name_), system_reason());
  }
  host_command_ = host_command(source_, options);
  if (!options.architectures.empty()) {
    kernel_command_ = kernel_command(options);
  }
  link_command_ = link_command(host_command_, kernel_command_);
}

std::string Compiler::fingerprint() const {
  std::string text = program_version;
  for (const Command* command : {&host_command_, &kernel_command_, &link_command_}) {
    if (!command->empty()) {
      const fs::path program = fs::canonical(command->front());
      text += fmt::format("\n{} {} {} {}", shell_command(*command), program.string(),
                          fs::file_size(program),
                          fs::last_write_time(program).time_since_epoch().count());
    }
  }
  for (const char* variable : compiler_variables) {
    text += "\n" + environment(variable);
  }
  return text;
}

Built Compiler::build(const fs::path& folder) const {
  fs::create_symlink(source_, folder / source_link);
  fs::create_directory_symlink(source_.parent_path(), folder / source_folder_link);
  fs::create_directory_symlink(installation_folder() / "include", folder / sdk_link);
  fs::copy_file(installation_folder() / "lib/cmake/manypaths/plugin.map", folder / "plugin.map");

  Built built{folder / "plugin.so", {}, ""};
  const auto accept = [&](const Finished& finished) {
    const std::string messages = replace_all(finished.out + finished.err, source_link, name_);
    if (finished.status != 0) {
      throw InputError(fmt::format("{} does not compile: {}", name_, first_error(messages)),
                       without_remarks(messages));
    }
    built.messages += messages;
  };
  Process host(host_command_, folder);
  const Finished kernels = kernel_command_.empty() ? Finished{} : execute(kernel_command_, folder);
  // g++ checks the model's form, so its errors come first.
  accept(host.wait());
  accept(kernels);
  accept(execute(link_command_, folder));

  built.inputs = read_dependencies(read_file(folder / "host.d"));
  if (!kernel_command_.empty()) {
    for (const fs::path& input : read_dependencies(read_file(folder / "kernels.d"))) {
      built.inputs.push_back(fs::weakly_canonical(folder / input));
    }
  }
  try {
    check_plugin_file(built.library);
  } catch (const InputError&) {
    refuse(R"({} exports no model: end it with MP_EXPORT(YourStruct, "name");)", name_);
  }
  return built;
}

}  // namespace manypaths
