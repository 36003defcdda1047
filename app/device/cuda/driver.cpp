#include "device/cuda/driver.hpp"

#include <dlfcn.h>

#include <manypaths/detail/compiler.hpp>

#include "core/errors.hpp"

namespace manypaths {
namespace {

void* find_in_driver(const char* name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr) {
    fail("the NVIDIA driver has no {}", name);
  }
  return function;
}

}  // namespace

// cuda.h defines some names as macros for their latest versions, which MP_STRING expands.
#define MP_FROM_DRIVER(name) reinterpret_cast<decltype(&(name))>(find_in_driver(MP_STRING(name)))

const CudaDriver& CudaDriver::get() {
  static const CudaDriver driver{MP_FROM_DRIVER(cuGetErrorString),
                                 MP_FROM_DRIVER(cuModuleLoadData),
                                 MP_FROM_DRIVER(cuModuleGetGlobal),
                                 MP_FROM_DRIVER(cuModuleGetFunction),
                                 MP_FROM_DRIVER(cuMemcpyDtoH),
                                 MP_FROM_DRIVER(cuFuncGetAttribute),
                                 MP_FROM_DRIVER(cuFuncSetAttribute),
                                 MP_FROM_DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor),
                                 MP_FROM_DRIVER(cuLaunchKernel)};
  return driver;
}

const char* CudaDriver::explain(CUresult code) const {
  const char* text = nullptr;
  return error_text(code, &text) == CUDA_SUCCESS ? text : "unknown error";
}

void CudaDriver::check(CUresult code, const char* action) const {
  if (code != CUDA_SUCCESS) {
    fail("CUDA could not {}: {}", action, explain(code));
  }
}

}  // namespace manypaths
