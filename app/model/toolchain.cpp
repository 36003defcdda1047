#include "model/toolchain.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "core/errors.hpp"
#include "core/process.hpp"
#include "core/text.hpp"
#include "model/catalog.hpp"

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

// Returns nothing if the variable is unset; a name that leads nowhere is an error.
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
  // pip puts NVIDIA's wheels beside the Python package.
  const fs::path from_wheel = installation_folder().parent_path() / "nvidia/cu13/bin/nvcc";
  if (auto program = find_program(from_wheel, "")) {
    return program;
  }
  const std::string home = environment("CUDA_HOME");
  return find_program("nvcc", environment("PATH") + (home.empty() ? "" : ":" + home + "/bin") +
                                  ":/usr/local/cuda/bin");
}

bool is_gnu(const fs::path& cxx) {
  const std::string macros = execute({cxx, "-dM", "-E", "-x", "c++", "/dev/null"}).out;
  const auto defines = [&](const std::string& name) {
    return macros.find("#define " + name + " ") != std::string::npos;
  };
  if (!defines("__GNUC__") || defines("__INTEL_COMPILER") || defines("__INTEL_LLVM_COMPILER") ||
      defines("__NVCOMPILER")) {
    refuse(
        "{} is neither g++ nor clang++, so a model's bits cannot be vouched for; set MANYPATHS_CXX "
        "to one of those",
        quote(cxx.string()));
  }
  return !defines("__clang__");
}

NvccAbilities::NvccAbilities(const fs::path& nvcc) {
  const std::string codes = execute({nvcc, "--list-gpu-code"}).out;
  for (const std::string_view code : split(codes, '\n')) {
    if (code.starts_with("sm_")) {
      known_.insert(std::atoi(code.data() + 3));
    }
  }
}

std::vector<std::string> NvccAbilities::supported(const std::vector<std::string>& wanted) const {
  std::vector<std::string> supported;
  for (std::string architecture : wanted) {
    const int number = std::atoi(architecture.c_str());
    if (!known_.contains(number) && known_.lower_bound(number) == known_.begin()) {
      continue;
    }
    if (!known_.contains(number)) {
      architecture = fmt::format("{}-virtual", *std::prev(known_.lower_bound(number)));
    }
    if (std::ranges::count(supported, architecture) == 0) {
      supported.push_back(architecture);
    }
  }
  return supported;
}

}  // namespace manypaths
