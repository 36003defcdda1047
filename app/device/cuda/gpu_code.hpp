// Finds a program's GPU code: in its plugin, among what is loaded, in the cache, or from nvcc.
#pragma once

#include "device/cuda/path_kernel.hpp"

namespace manypaths {

struct GpuCode {
  std::shared_ptr<GpuModule> module;
  int number;  // an MP_CODE_ number
  PathKernel steps;

  [[nodiscard]] const mp_gpu_code& description() const { return module->code(number); }
  [[nodiscard]] const GpuFunction& function(int kind) const {
    return module->function(number, kind);
  }
};

// Refuses a block that does not fit, and throws CompileError or GpuToolchainError if there can be
// no code. Whether every table has its index for the GPU only shows once the tables are placed.
GpuCode find_gpu_code(const PathProgram& program, const Resources& resources,
                      bool has_gpu_index = true);

}  // namespace manypaths
