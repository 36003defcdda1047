#include "model/compiler.hpp"

#include <array>
#include <optional>

#include "core/config.hpp"
#include "core/errors.hpp"
#include "core/files.hpp"
#include "core/process.hpp"
#include "core/text.hpp"
#include "model/catalog.hpp"
#include "model/compiler_reports.hpp"
#include "model/elf_check.hpp"
#include "model/own_headers.hpp"
#include "model/toolchain.hpp"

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

void add_kinds_of_real(Command& command, const BuildOptions& options) {
  if (options.derivatives) {
    add(command, "-DMP_DERIVATIVES");
  }
  if (!options.adjoint.empty()) {
    add(command, options.adjoint);
  }
  if (options.single > 0) {
    add(command, fmt::format("-DMP_SINGLE={}", options.single));
  }
  if (options.single > 0 && options.only_single) {
    add(command, "-DMP_ONLY_SINGLE");
  }
}

// What decides which headers the model includes.
Command preprocessor_command(const fs::path& cxx, const BuildOptions& options) {
  Command command{cxx, "-I" + (installation_folder() / "include").string()};
  add(command, cxx_flags);
  add(command, options.fused ? cxx_fused_flags : cxx_exact_flags);
  add_kinds_of_real(command, options);
  return command;
}

Command host_command(const fs::path& cxx, bool is_gnu, const fs::path& source,
                     const BuildOptions& options) {
  unsigned levels = 0;
  for (const int level : options.simd_levels) {
    levels |= options.debug ? 0 : 1U << level;
  }
  Command command = preprocessor_command(cxx, options);
  add(command, options.debug ? "-O0;-g" : cxx_optimise_flags);
  add(command, fmt::format("-DMP_VECTOR_LEVELS={}", levels));
  // These catch a missing return, a value read before it is set, and an index out of range.
  add(command, "-Werror=return-type;-Wuninitialized;-Warray-bounds");
  if (is_gnu) {
    // A mistake in a declaration would otherwise come with hundreds of lines of macros.
    add(command, "-ftrack-macro-expansion=0");
  }
  if (is_gnu && !options.debug) {
    add(command, gnu_vector_flags);
  }
  if (is_gnu && !options.adjoint.empty()) {
    // The dead stores of a large step would otherwise stay, and keep its loop from being
    // vectorised.
    add(command, "--param=dse-max-alias-queries-per-store=4096;--param=dse-max-object-size=4096");
  }
  if (is_gnu && options.reports) {
    add(command, "-fopt-info-vec-optimized-missed-internals");
  }
  add(command, "-fPIC;-fvisibility=hidden;-MD;-MF;host.d;-o;host.o;-c;-x;c++");
  command.push_back(source);
  return command;
}

// Unless MANYPATHS_CXX names one, nvcc chooses its own host compiler.
Command nvcc_command(const fs::path& nvcc, const fs::path& cxx) {
  return environment("MANYPATHS_CXX").empty() ? Command{nvcc} : Command{nvcc, "-ccbin", cxx};
}

Command kernel_command(Command command, const std::vector<std::string>& architectures,
                       const BuildOptions& options) {
  add(command, fmt::format("-I{};-I{};-DMP_ONLY_KERNEL={}", source_folder_link, sdk_link,
                           options.only_kernel));
  add(command, cuda_flags);
  add(command, options.fused ? cuda_fused_flags : cuda_exact_flags);
  add_kinds_of_real(command, options);
  if (options.large_blocks) {
    add(command, "-DMP_LARGE_BLOCKS=1");
  }
  for (const std::string& architecture : architectures) {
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

Command link_command(Command command, bool has_kernels) {
  add(command, "-shared;-o;plugin.so;host.o;headers.o;-Xlinker;--version-script=plugin.map");
  if (has_kernels) {
    add(command, "kernels.o;-nodlink;-Wno-deprecated-gpu-targets");
  }
  return command;
}

// After nvcc has failed on a model: throws if it fails on the SDK alone too.
void check_nvcc_works(Command command, const fs::path& folder) {
  write_file(folder / "empty.cu", "#include <manypaths/model.hpp>\n");
  command.back() = "empty.cu";
  if (const Finished finished = execute(command, folder); finished.status != 0) {
    throw GpuToolchainError(
        fmt::format("nvcc does not work with this machine's compiler or C library; MANYPATHS_NVCC "
                    "and MANYPATHS_CXX name others ({})",
                    first_error(finished.out + finished.err)),
        finished.err);
  }
}

// Writes headers.o. If the model does not compile, the main command says so.
Finished compile_headers(const fs::path& cxx, const fs::path& source, const BuildOptions& options,
                         const fs::path& folder) {
  // -MM leaves out system headers, and would count those of CPLUS_INCLUDE_PATH among them.
  Command list = preprocessor_command(cxx, options);
  list.insert(list.begin(), {"env", "-u", "CPLUS_INCLUDE_PATH",
                             fmt::format("CPATH={}:{}", environment("CPATH"),
                                         environment("CPLUS_INCLUDE_PATH"))});
  add(list, "-MM;-x;c++");
  list.push_back(source);
  Finished listed = execute(list, folder);
  if (listed.status != 0) {
    return listed;
  }
  write_file(folder / "headers.c", embed_headers(source, listed.out));
  return execute({cxx, std::string("-I") + sdk_link, "-fPIC", "-c", "-x", "c", "headers.c"},
                 folder);
}

}  // namespace

Compiler::Compiler(const fs::path& source, const BuildOptions& options)
    : name_(source), source_(fs::absolute(source)), options_(options) {
  if (!try_read_file(source, 16 << 20)) {
    refuse("cannot read {}: {}", quote(name_), system_reason());
  }
  cxx_ = find_cxx();
  if (!options.architectures.empty()) {
    nvcc_ = find_nvcc().value_or("");
    if (nvcc_.empty()) {
      refuse("cannot compile for the GPU: {}", no_nvcc);
    }
  }
}

// Asking the compilers what they are would slow every run from the cache. Their answers follow from
// their files, so the commands here are those for g++ and for an nvcc that knows every card.
std::string Compiler::fingerprint() const {
  std::vector<Command> commands{host_command(cxx_, true, source_, options_),
                                link_command({cxx_}, !nvcc_.empty())};
  if (!nvcc_.empty()) {
    commands.push_back(kernel_command(nvcc_command(nvcc_, cxx_), options_.architectures, options_));
  }
  std::string text = program_version;
  for (const Command& command : commands) {
    const fs::path program = fs::canonical(command.front());
    text += fmt::format("\n{} {} {} {}", shell_command(command), program.string(),
                        fs::file_size(program),
                        fs::last_write_time(program).time_since_epoch().count());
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

  Built built{folder / "plugin.so", {}, "", {}};
  const auto accept = [&](const Finished& finished) {
    const std::string messages = replace_all(finished.out + finished.err, source_link, name_);
    if (finished.status != 0) {
      throw CompileError(fmt::format("{} does not compile: {}", name_, first_error(messages)),
                         without_remarks(messages));
    }
    built.messages += messages;
  };
  Process host(host_command(cxx_, is_gnu(cxx_), source_, options_), folder);
  Command kernels;
  std::optional<Process> device;
  if (!nvcc_.empty()) {
    built.architectures = supported_architectures(nvcc_, options_.architectures);
    if (built.architectures.empty()) {
      throw GpuToolchainError(fmt::format("{} cannot compile for {}; MANYPATHS_NVCC names another",
                                          quote(nvcc_.string()), join(options_.architectures)));
    }
    kernels = kernel_command(nvcc_command(nvcc_, cxx_), built.architectures, options_);
    device.emplace(kernels, folder);
  }
  const Finished headers = compile_headers(cxx_, source_, options_, folder);
  const Finished from_nvcc = device ? device->wait() : Finished{};
  // g++ checks the model's form, so its errors come first.
  accept(host.wait());
  accept({headers.status, "", headers.status == 0 ? "" : headers.err});
  if (from_nvcc.status != 0) {
    check_nvcc_works(kernels, folder);
  }
  accept(from_nvcc);
  accept(
      execute(link_command(device ? nvcc_command(nvcc_, cxx_) : Command{cxx_}, device.has_value()),
              folder));
  built.inputs = read_dependencies(read_file(folder / "host.d"));
  if (device) {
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
