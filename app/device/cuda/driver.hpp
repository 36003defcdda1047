// The few functions of NVIDIA's driver that load and launch a model's kernels. CUDA 12's runtime
// cannot load a fat binary, and linking to the driver would keep the program from starting without
// one.
#pragma once

#include <cuda.h>

namespace manypaths {

struct CudaDriver {
  // Only where a GPU has been found.
  static const CudaDriver& get();

  void check(CUresult code, const char* action) const;
  [[nodiscard]] const char* explain(CUresult code) const;

  decltype(&cuGetErrorString) error_text;
  decltype(&cuModuleLoadData) load_module;
  decltype(&cuModuleGetGlobal) find_global;
  decltype(&cuModuleGetFunction) find_function;
  decltype(&cuMemcpyDtoH) copy_to_host;
  decltype(&cuFuncGetAttribute) get_attribute;
  decltype(&cuFuncSetAttribute) set_attribute;
  decltype(&cuOccupancyMaxActiveBlocksPerMultiprocessor) count_active_blocks;
  decltype(&cuLaunchKernel) launch;
};

}  // namespace manypaths
