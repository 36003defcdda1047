// What the two compilers have in common.
#include "model/compiler.hpp"

#include <array>

#include "core/config.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "model/catalog.hpp"
#include "model/compiler_reports.hpp"

namespace manypaths {

Compiler::Compiler(ModelSource source, BuildOptions options)
    : source_(std::move(source)), options_(std::move(options)) {
  if (!try_read_file(source_.file, 16 << 20)) {
    refuse("cannot read {}: {}", quote(source_.name), system_reason());
  }
  source_.file = std::filesystem::absolute(source_.file);
}

// Asking a compiler what it is would slow every run from the cache. Its answers follow from its
// file.
std::string Compiler::fingerprint() const {
  const Words command = usual_command();
  const std::filesystem::path program = std::filesystem::canonical(command.front());
  std::string text = fmt::format(
      "{}\n{}\n{}\n{} {} {}\n{}", program_version, source_.file.string(), shell_command(command),
      program.string(), std::filesystem::file_size(program),
      std::filesystem::last_write_time(program).time_since_epoch().count(), shape_header());
  // nvcc finds the SDK through a link, so its command does not tell two installations apart.
  text += "\n" + installation_folder().string();
  // These are the search paths and flags that compilers take from the environment.
  for (const char* variable : {"CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "NVCC_CCBIN",
                               "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
    text += "\n" + environment(variable);
  }
  return text;
}

std::string Compiler::shape_header() const {
  std::string text = source_.definitions + options_.adjoint;
  text += options_.derivatives ? "#define MP_DERIVATIVES\n" : "";
  text += options_.single > 0 ? fmt::format("#define MP_SINGLE {}\n", options_.single) : "";
  for (const auto& [axis, length] : options_.fixed_axes) {
    text += fmt::format("#define MP_FIXED_{} ~, {}, MP_FIXED_LENGTH\n", axis, length);
  }
  return text;
}

void Compiler::add(Words& command, std::string_view flags) {
  for (const std::string_view flag : split(flags, ';')) {
    command.emplace_back(flag);
  }
}

void Compiler::add_fused_level(Words& command) const {
  if (options_.fused != 0) {
    command.push_back(fmt::format("-DMP_FUSED={}", options_.fused));
  }
}

void Compiler::accept(const Finished& finished, Built& built, const std::string& alias) const {
  const std::string messages = replace_all(finished.out + finished.err, alias, source_.name);
  if (finished.status != 0) {
    throw CompileError(fmt::format("{} does not compile: {}", source_.name, first_error(messages)),
                       without_remarks(messages));
  }
  built.messages += messages;
}

}  // namespace manypaths
