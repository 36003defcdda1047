// Finding GPUs, and what a model's kernel needs of one.
#include "device/cuda/devices.hpp"

#include <unistd.h>

#include "core/errors.hpp"
#include "core/text.hpp"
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

int inspect(const Plugin& plugin, const Resources& resources, std::uint64_t features,
            mp_kernel_info& info, mp_message& message) {
  const mp_launch launch = make_launch(resources);
  info.size = sizeof info;
  return plugin.table().cuda->inspect(features, &launch, &info, &message);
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

mp_launch make_launch(const Resources& resources) {
  mp_launch launch{};
  launch.size = sizeof launch;
  launch.device = resources.device;
  launch.block_size = resources.block_size;
  return launch;
}

std::string gpu_obstacle(const Plugin& plugin, const Resources& resources) {
  const GpuList& list = find_gpus();
  if (list.gpus.empty()) {
    return list.why_none;
  }
  if (resources.device >= std::ssize(list.gpus)) {
    refuse("--device is {}, but this machine has {}, counted from 0", resources.device,
           counted(list.gpus.size(), "GPU"));
  }
  if (plugin.table().cuda == nullptr) {
    return "the plugin was built without GPU code";
  }
  mp_kernel_info info{};
  mp_message message{};
  if (inspect(plugin, resources, MP_FEATURE_CUDA, info, message) == MP_FAULT) {
    return fmt::format("the kernel does not load on the {} ({})", list.gpus[resources.device].name,
                       static_cast<const char*>(message.text));
  }
  return "";
}

KernelReport inspect_kernel(const Plugin& plugin, const Resources& resources,
                            std::uint64_t features) {
  if ((features & MP_FEATURE_CONSTANT_BANK) != 0 &&
      (plugin.table().cuda->features & MP_FEATURE_CONSTANT_BANK) == 0) {
    refuse(
        "--params-memory constant: the {} of {}'s constants do not fit the constant bank; use "
        "global",
        byte_size(static_cast<double>(plugin.table().constants_bytes)), plugin.name());
  }
  KernelReport report{find_gpus().gpus.at(resources.device), {}};
  mp_message message{};
  plugin.check(inspect(plugin, resources, features, report.info, message), message);
  const mp_kernel_info& info = report.info;
  if (info.active_blocks == 0) {
    refuse(
        "--block-size {} does not fit: the kernel of {} is compiled for {} registers a thread, of "
        "a block's 65,536, and would take {} of shared memory; the largest block that fits is {}",
        info.block_size, plugin.name(), info.registers, byte_size(info.shared_bytes),
        info.max_block_size);
  }
  return report;
}

}  // namespace manypaths
