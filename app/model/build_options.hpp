// What a model is compiled from, and for. None of it is a parameter's value.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace manypaths {

struct ModelSource {
  std::string name;  // in messages
  std::filesystem::path file;
  std::string definitions{};  // #define lines that come before it
  bool is_unpacked = false;   // from a plugin, so that even its <headers> lie beside it
};

// The SDK's levels of MP_SINGLE, which allow more and more conversions from float32.
inline constexpr int single_levels = 3;

// Its levels of MP_FUSED are those, and one more at which products and sums stay apart. That one
// has other bits, so a source gets the first level at which it compiles, and its later builds keep
// that.
inline constexpr int last_fused_level = 4;
inline constexpr int first_fused_level_that_compiles = -1;

struct BuildOptions {
  bool debug = false;
  int fused = 0;  // 0 for exact arithmetic
  bool derivatives = false;
  int single = 0;       // 0 for no float32 code, or else the SDK's MP_SINGLE
  std::string adjoint;  // the #define lines that the SDK's jet.hpp lists
  std::map<std::string, std::int64_t> fixed_axes;  // their lengths, in place of the declared room
  std::vector<int> instruction_sets;               // of the CPU code
  bool is_for_one_run = false;  // on this machine, and so without the code that it would not use
  bool is_cpu_only = false;     // even where nvcc could compile a kernel later
  bool path_rows = false;       // whether the CPU's lanes can each have constants of their own
  bool reports = false;         // ask the compilers about vectorisation and registers

  auto operator<=>(const BuildOptions&) const = default;
};

// The GPU code of one fat binary; see the SDK's kernels.h.
struct KernelShape {
  std::uint32_t features = 0;  // MP_FEATURE_ and MP_KERNEL_ bits
  std::uint32_t codes = 0;     // a bit for each MP_CODE_ number
  std::uint64_t bank_sets = 1;
  std::vector<std::string> architectures;  // as CMake writes them: 90-real, 75-virtual

  bool operator==(const KernelShape&) const = default;
};

}  // namespace manypaths
