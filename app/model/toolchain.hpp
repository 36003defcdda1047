// The compilers on this machine.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace manypaths {

// MANYPATHS_CXX, or else g++ on the PATH. Refuses if there is none.
std::filesystem::path find_cxx();

// MANYPATHS_NVCC, or else nvcc from NVIDIA's wheels, on the PATH, under CUDA_HOME or under
// /usr/local/cuda.
std::optional<std::filesystem::path> find_nvcc();

inline constexpr const char* no_nvcc = "nvcc was not found (set MANYPATHS_NVCC)";

// Whether the compiler is g++, and not clang++. Refuses any other, for which the flags that keep
// the same bits are not known.
bool is_gnu(const std::filesystem::path& cxx);

class NvccAbilities {
 public:
  explicit NvccAbilities(const std::filesystem::path& nvcc);

  // What it can make for these architectures, as CMake writes them. In place of machine code for a
  // card that is newer than nvcc, that is the newest PTX; for one that is too old, nothing.
  [[nodiscard]] std::vector<std::string> supported(const std::vector<std::string>& wanted) const;

  // Every toolkit that knows Blackwell can assemble several kernels at once.
  [[nodiscard]] bool has_parallel_ptxas() const { return known_.contains(100); }

 private:
  std::set<int> known_;  // compute capabilities, such as 90
};

}  // namespace manypaths
