// Finding GPUs.
#include <unistd.h>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "device/cuda/gpu.hpp"
#include "device/cuda/runtime.hpp"

namespace manypaths {
namespace {

std::string explain_no_gpu(cudaError_t code) {
  int driver = 0;
  if (code == cudaErrorInsufficientDriver && cudaDriverGetVersion(&driver) == cudaSuccess) {
    return driver == 0
               ? "no NVIDIA driver is installed"
               : fmt::format("the NVIDIA driver supports CUDA {}, and this build needs CUDA {}",
                             driver / 1000, CUDART_VERSION / 1000);
  }
  if (code == cudaSuccess || code == cudaErrorNoDevice) {
    return "no GPU is visible";
  }
  return fmt::format("CUDA did not start ({})", cudaGetErrorString(code));
}

GpuList list_gpus() {
  int count = 0;
  const cudaError_t code = cudaGetDeviceCount(&count);
  if (code != cudaSuccess || count == 0) {
    return {{}, explain_no_gpu(code)};
  }
  GpuList list;
  for (int device = 0; device < count; ++device) {
    cudaDeviceProp found{};
    check_cuda(cudaGetDeviceProperties(&found, device), "describe a GPU");
    list.gpus.push_back({found.name, found.major, found.minor, found.totalGlobalMem,
                         found.multiProcessorCount, found.maxThreadsPerMultiProcessor});
  }
  return list;
}

}  // namespace

bool built_with_cuda() { return true; }

const GpuList& find_gpus() {
  static const GpuList list = list_gpus();
  static const pid_t finder = getpid();
  static const GpuList after_fork{{},
                                  "this process was forked from one that had started CUDA, which "
                                  "does not survive a fork; start processes by 'spawn'"};
  return list.gpus.empty() || getpid() == finder ? list : after_fork;
}

void start_gpu(int device) { check_cuda(cudaSetDevice(device), "select the GPU"); }

std::string gpu_obstacle(const Plugin& plugin, const Resources& resources) {
  const GpuList& list = find_gpus();
  if (list.gpus.empty()) {
    return list.why_none;
  }
  if (resources.device >= std::ssize(list.gpus)) {
    refuse("--device is {}, but this machine has {}, counted from 0", resources.device,
           counted(list.gpus.size(), "GPU"));
  }
  return (plugin.table().traits & MP_TRAIT_CPU_ONLY) != 0 ? "the plugin was built without GPU code"
                                                          : "";
}

}  // namespace manypaths
