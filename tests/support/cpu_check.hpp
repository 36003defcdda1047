#pragma once

#include <string>

#include "support/program.hpp"

namespace manypaths::test {

// `manypaths check ARGUMENTS`, for its findings about the CPU. About half of a check's time is
// nvcc's, so a script that makes an empty kernel stands in for it, and the GPUs are hidden.
inline Finished check_on_cpu(const std::string& arguments) {
  const TemporaryFolder folder(std::filesystem::temp_directory_path());
  const std::filesystem::path nvcc = folder.path() / "nvcc";
  write_file(nvcc, R"sh(#!/bin/sh
[ "$1" = --list-gpu-code ] && exec echo sm_90
: > kernels.fatbin
echo kernels.fatbin: > kernels.d
)sh");
  std::filesystem::permissions(nvcc, std::filesystem::perms::owner_all);
  return execute(
      Words{"env", "MANYPATHS_NVCC=" + nvcc.string(), "CUDA_VISIBLE_DEVICES=", program(), "check"} +
      words(arguments));
}

}  // namespace manypaths::test
