#include "device/cuda/gpu_module.hpp"

#include "device/cuda/gpu.hpp"
#include "device/cuda/runtime.hpp"
#include "model/compiler.hpp"

namespace manypaths {
namespace {

// It may use all the shared memory that a block can have.
GpuFunction load_function(CUmodule module, int id, int device) {
  const CudaDriver& driver = CudaDriver::get();
  GpuFunction function;
  driver.check(
      driver.find_function(&function.handle, module, fmt::format(MP_KERNEL_SYMBOL, id).c_str()),
      "load a model's kernel");
  const auto attribute = [&](CUfunction_attribute name) {
    int value = 0;
    driver.check(driver.get_attribute(&value, name, function.handle), "describe a kernel");
    return static_cast<unsigned>(value);
  };
  function.registers = attribute(CU_FUNC_ATTRIBUTE_NUM_REGS);
  function.local_bytes = attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  function.max_threads = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  function.static_shared_bytes = attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  int limit = 0;
  check_cuda(cudaDeviceGetAttribute(&limit, cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
             "describe a GPU");
  function.max_dynamic_shared_bytes = limit - function.static_shared_bytes;
  driver.check(
      driver.set_attribute(function.handle, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                           static_cast<int>(function.max_dynamic_shared_bytes)),
      "give a kernel its shared memory");
  return function;
}

}  // namespace

unsigned GpuFunction::active_blocks(unsigned threads, std::size_t dynamic_shared_bytes) const {
  const CudaDriver& driver = CudaDriver::get();
  int blocks = 0;
  if (threads <= max_threads && dynamic_shared_bytes <= max_dynamic_shared_bytes) {
    driver.check(driver.count_active_blocks(&blocks, handle, static_cast<int>(threads),
                                            dynamic_shared_bytes),
                 "fit a kernel to the GPU");
  }
  return blocks;
}

std::shared_ptr<GpuModule> GpuModule::of(GpuBinary& binary, int device) {
  const std::scoped_lock lock(binary.mutex);
  std::shared_ptr<GpuModule>& module = binary.modules[device];
  if (!module) {
    module = std::make_shared<GpuModule>(
        binary.carried != nullptr ? binary.carried : binary.bytes.data(), device);
  }
  return module;
}

GpuModule::GpuModule(const void* binary, int device) {
  const CudaDriver& driver = CudaDriver::get();
  CUmodule module = nullptr;
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
  CUresult result = driver.load_module(&module, binary);
  if (result == CUDA_SUCCESS) {
    result = driver.find_global(&address, &bytes, module, MP_GPU_CODES);
  }
  if (result != CUDA_SUCCESS || bytes != sizeof codes_) {
    throw GpuToolchainError(fmt::format("the kernel does not load on the {} ({})",
                                        find_gpus().gpus[device].name, driver.explain(result)));
  }
  driver.check(driver.copy_to_host(codes_.data(), address, bytes), "read a model's GPU code");
  for (int id = 0; id < MP_CODES * MP_KINDS; ++id) {
    if ((codes_[id / MP_KINDS].kinds >> id % MP_KINDS & 1) != 0) {
      functions_[id / MP_KINDS][id % MP_KINDS] = load_function(module, id, device);
    }
  }
}

}  // namespace manypaths
