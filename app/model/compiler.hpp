// From a model's source to a plugin.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "core/errors.hpp"

namespace manypaths {

struct BuildOptions {
  bool debug = false;
  bool fused = false;
  bool derivatives = false;
  std::string adjoint;       // the flags that define the macros of jet.hpp, with semicolons between
  int single = 0;            // 0 for no float32 code, or else the SDK's MP_SINGLE
  bool only_single = false;  // with no float64 code but the scalar one
  bool large_blocks = false;     // also the one kernel for blocks of 1,024 threads
  bool reports = false;          // ask the compilers about vectorisation and registers
  std::vector<int> simd_levels;  // beside scalar code
  std::vector<std::string>
      architectures;              // as CMake writes them: 90-real, 75-virtual; none for the CPU
  std::uint64_t only_kernel = 0;  // the features of the one kernel to compile; 0 for all
};

// The SDK's levels of MP_SINGLE, which allow more and more conversions from float32.
inline constexpr int single_levels = 3;

struct Built {
  std::filesystem::path library;
  std::vector<std::filesystem::path> inputs;  // every file that the compilers read
  std::string messages;                       // their warnings and reports
  std::vector<std::string> architectures;     // that nvcc could make of those asked for
};

// The compiler refused the model's source.
struct CompileError : InputError {
  using InputError::InputError;
};

// nvcc cannot compile any model here, or none for this card. The CPU can still run it.
struct GpuToolchainError : InputError {
  using InputError::InputError;
};

// The commands of one build. g++ and nvcc compile side by side.
class Compiler {
 public:
  Compiler(const std::filesystem::path& source, const BuildOptions& options);

  // Differs between any two builds that could differ, given equal inputs.
  [[nodiscard]] std::string fingerprint() const;

  // Works in, and leaves the library in, an empty folder.
  [[nodiscard]] Built build(const std::filesystem::path& folder) const;

 private:
  std::string name_;  // as the user gave it
  std::filesystem::path source_;
  BuildOptions options_;
  std::filesystem::path cxx_;
  std::filesystem::path nvcc_;  // empty for the CPU alone
};

}  // namespace manypaths
