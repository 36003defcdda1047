// g++ makes a plugin: the model's description, its CPU code and a copy of its source.
#include <future>

#include "core/config.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "model/cache.hpp"
#include "model/catalog.hpp"
#include "model/compiler.hpp"
#include "model/compiler_reports.hpp"
#include "model/elf_check.hpp"
#include "model/lockstep.hpp"
#include "model/own_headers.hpp"
#include "model/toolchain.hpp"

namespace manypaths {

PluginCompiler::PluginCompiler(ModelSource source, BuildOptions options,
                               const std::optional<KernelShape>& carried)
    : Compiler(std::move(source), std::move(options)), cxx_(find_cxx()) {
  if (carried) {
    kernels_.emplace(source_, options_, *carried);
  }
}

// What decides which headers the model includes.
Compiler::Words PluginCompiler::preprocessor_command() const {
  Words command{cxx_, "-I" + (installation_folder() / "include").string()};
  if (!shape_header().empty()) {
    command.insert(command.end(), {"-include", shape_file});
  }
  if (source_.is_unpacked) {
    command.push_back("-I" + source_.file.parent_path().string());
  }
  add(command, cxx_flags);
  add(command, cxx_exact_flags);
  add_fused_level(command);
  return command;
}

Compiler::Words PluginCompiler::command_without_files(bool is_gnu) const {
  unsigned levels = 0;
  for (const int level : options_.instruction_sets) {
    levels |= options_.debug ? 0 : 1U << level;
  }
  Words command = preprocessor_command();
  add(command, options_.debug ? "-O0;-g" : cxx_optimise_flags);
  add(command, fmt::format("-DMP_VECTOR_LEVELS={}", levels));
  if (options_.is_for_one_run) {
    add(command, "-DMP_ONE_RUN");
  }
  if (options_.is_cpu_only) {
    add(command, "-DMP_CPU_ONLY");
  }
  if (options_.path_rows) {
    add(command, "-DMP_PATH_ROWS");
  }
  // These catch a missing return, a value read before it is set, and an index out of range.
  add(command, "-Werror=return-type;-Wuninitialized;-Warray-bounds");
  // Without its own braces, an array's values would go to other members once its length changes.
  if (!options_.fixed_axes.empty()) {
    add(command, "-Werror=missing-braces");
  }
  if (is_gnu) {
    // A mistake in a declaration would otherwise come with hundreds of lines of macros.
    add(command, "-ftrack-macro-expansion=0");
  }
  if (is_gnu && !options_.debug) {
    add(command, gnu_vector_flags);
  }
  if (is_gnu && !options_.adjoint.empty()) {
    // The dead stores of a large step would otherwise stay, and keep its loop from being
    // vectorised.
    add(command, "--param=dse-max-alias-queries-per-store=4096;--param=dse-max-object-size=4096");
  }
  if (is_gnu && options_.reports) {
    add(command,
        "-fopt-info-vec-optimized-missed-internals;-fdump-tree-ifcvt-lineno-blocks=loops.txt");
  }
  add(command, "-pipe;-fPIC;-fvisibility=hidden");
  return command;
}

// Puts the precompiled SDK where g++ looks first. If the cache lacks it, it is made meanwhile, for
// the next edit of a source. g++ passes it over if the source begins with anything else.
std::future<void> PluginCompiler::offer_precompiled_sdk(const std::filesystem::path& folder) const {
  const HeaderCompiler compiler(installation_folder() / "include/manypaths/model.hpp",
                                usual_command());
  std::filesystem::create_directories(folder / "precompiled/manypaths");
  if (find_in_cache(compiler, [&](const std::filesystem::path& file, const auto& /*inputs*/) {
        if (!std::filesystem::exists(file)) {
          refuse("{} is gone", file.string());
        }
        std::filesystem::create_symlink(std::filesystem::absolute(file),
                                        folder / "precompiled/manypaths/model.hpp.gch");
      })) {
    return {};
  }
  return std::async(std::launch::async, [compiler] {
    load_through_cache(compiler, {}, [](const auto& /*file*/, const auto& /*inputs*/) {});
  });
}

// Writes attachments.o. If the model does not compile, the main command says so.
Finished PluginCompiler::compile_attachments(const std::filesystem::path& folder) const {
  // -MM leaves out system headers, and would count those of CPLUS_INCLUDE_PATH among them.
  Words list = preprocessor_command();
  list.insert(list.begin(), {"env", "-u", "CPLUS_INCLUDE_PATH",
                             fmt::format("CPATH={}:{}", environment("CPATH"),
                                         environment("CPLUS_INCLUDE_PATH"))});
  add(list, "-MM;-x;c++");
  list.push_back(source_.file);
  Finished listed = execute(list, folder);
  if (listed.status != 0) {
    return listed;
  }
  std::vector<std::filesystem::path> included = read_dependencies(listed.out);
  std::erase_if(included, is_shape_file);
  write_file(folder / "attachments.c", attachments_source(source_, included));
  return execute({cxx_, "-I" + (installation_folder() / "include").string(), "-fPIC", "-c", "-x",
                  "c", "attachments.c"},
                 folder);
}

Built PluginCompiler::build(const std::filesystem::path& folder) const {
  write_file(folder / shape_file, shape_header());
  std::filesystem::copy_file(installation_folder() / "lib/cmake/manypaths/plugin.map",
                             folder / "plugin.map");
  Built built{folder / "plugin.so", {}, "", {}};
  const bool gnu = is_gnu(cxx_);
  Words command = command_without_files(gnu);
  std::future<void> precompiling;  // a failure there only leaves later builds slower
  if (gnu && options_.is_for_one_run && !options_.debug && !source_.is_unpacked &&
      shape_header().empty()) {
    precompiling = offer_precompiled_sdk(folder);
    command.insert(command.begin() + 1, {"-Iprecompiled", "-fpch-deps"});
  }
  add(command, "-MD;-MF;host.d;-o;host.o;-c;-x;c++");
  command.push_back(source_.file);
  const bool tries_lockstep = suits_lockstep(read_quoted_includes(source_.file));
  Words first_try = command;
  if (tries_lockstep) {
    first_try.emplace_back("-DMP_TRY_LOCKSTEP");
  }
  Process host(first_try, folder);
  std::future<Built> kernels;
  if (kernels_) {
    std::filesystem::create_directory(folder / "gpu");
    kernels = std::async(std::launch::async, [&] { return kernels_->build(folder / "gpu"); });
  }
  const Finished attached = compile_attachments(folder);
  Finished compiled = host.wait();
  // A model is free to use its Real as a double, which it cannot be in lockstep.
  if (compiled.status != 0 && tries_lockstep) {
    compiled = execute(command, folder);
  }
  // g++ checks the model's form, so its errors come first.
  accept(compiled, built, source_.file);
  accept({attached.status, "", attached.status == 0 ? "" : attached.err}, built, source_.file);
  Words link{cxx_};
  add(link, "-shared;-o;plugin.so;host.o;attachments.o;-Xlinker;--version-script=plugin.map");
  if (kernels_) {
    const Built binary = kernels.get();
    built.messages += binary.messages;
    built.architectures = binary.architectures;
    std::filesystem::rename(binary.file, folder / "kernels.fatbin");
    link.push_back(installation_folder() / "lib/cmake/manypaths/gpu_binary.cpp");
  }
  accept(execute(link, folder), built, source_.file);
  if (gnu && options_.reports && std::filesystem::exists(folder / "loops.txt")) {
    built.loop_listing = read_file(folder / "loops.txt");
  }
  built.inputs = read_dependencies(read_file(folder / "host.d"));
  // The files of this folder are all made here.
  std::erase_if(built.inputs, [&](const std::filesystem::path& input) {
    return is_shape_file(input) || input == "whole.hpp" || *input.begin() == "precompiled";
  });
  try {
    check_plugin_file(built.file);
  } catch (const InputError&) {
    refuse(R"({} exports no model: end it with MP_EXPORT(YourStruct, "name");)", source_.name);
  }
  return built;
}

}  // namespace manypaths
