// The compilers on this machine.
#pragma once

#include <filesystem>
#include <optional>

namespace manypaths {

// MANYPATHS_CXX, or else g++ on the PATH. Refuses if there is none.
std::filesystem::path find_cxx();

// MANYPATHS_NVCC, or else nvcc on the PATH, under CUDA_HOME or under /usr/local/cuda.
std::optional<std::filesystem::path> find_nvcc();

inline constexpr const char* no_nvcc = "nvcc was not found (set MANYPATHS_NVCC)";

}  // namespace manypaths
