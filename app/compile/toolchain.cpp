#include "compile/toolchain.hpp"

#include <unistd.h>

#include "core/errors.hpp"
#include "core/process.hpp"
#include "core/text.hpp"

namespace manypaths {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> find_program(const std::string& name, const std::string& folders) {
  for (const std::string_view folder :
       split(name.find('/') == std::string::npos ? folders : std::string_view("."), ':')) {
    const fs::path file = fs::path(folder) / name;
    if (!folder.empty() && access(file.c_str(), X_OK) == 0 && !fs::is_directory(file)) {
      return fs::absolute(file);
    }
  }
  return std::nullopt;
}

// Nothing if the variable is unset; a name that leads nowhere is an error.
std::optional<fs::path> named_by(const char* variable) {
  const std::string name = environment(variable);
  if (name.empty()) {
    return std::nullopt;
  }
  auto program = find_program(name, environment("PATH"));
  if (!program) {
    refuse("{} is {}, which is not a program", variable, quote(name));
  }
  return program;
}

}  // namespace

fs::path find_cxx() {
  auto program = named_by("MANYPATHS_CXX");
  program = program ? program : find_program("g++", environment("PATH"));
  if (!program) {
    refuse("compiling a model needs g++ 12 or later: install it, or set MANYPATHS_CXX");
  }
  return *program;
}

std::optional<fs::path> find_nvcc() {
  if (auto program = named_by("MANYPATHS_NVCC")) {
    return program;
  }
  const std::string home = environment("CUDA_HOME");
  return find_program("nvcc", environment("PATH") + (home.empty() ? "" : ":" + home + "/bin") +
                                  ":/usr/local/cuda/bin");
}

}  // namespace manypaths
