#include "device/early_compile.hpp"

#include <unistd.h>

#include <array>

#include "device/cpu/processor.hpp"
#include "device/cuda/gpu.hpp"
#include "model/cache.hpp"
#include "model/toolchain.hpp"

namespace manypaths {
namespace {

// The hosts of a cluster may share a cache.
std::string name_of_card(int device) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("GPU {} of {} among {}", device, host.data(),
                     environment("CUDA_VISIBLE_DEVICES"));
}

}  // namespace

BuildOptions for_this_run(BuildOptions options, const ResourceChoices& resources) {
  options.instruction_sets = {instruction_set(resources)};
  options.is_for_one_run = true;
  return options;
}

// CUDA takes some tenths of a second to say what the card is, so nvcc starts on the card that was
// there last time. A wrong guess only wastes that compile.
LikelyKernels on_expected_gpu(std::vector<KernelShape> kernels, const ResourceChoices& resources) {
  return [kernels = std::move(kernels), resources](const KernelStarter& start) {
    if (resources.kind == BackendKind::cpu || !find_nvcc()) {
      return;
    }
    const auto start_all = [&](const std::string& architecture) {
      for (KernelShape kernel : architecture.empty() ? std::vector<KernelShape>{} : kernels) {
        kernel.architectures = {architecture};
        start(kernel);
      }
    };
    const std::string card = name_of_card(resources.device);
    const std::string expected = recall(card);
    start_all(expected);
    const std::vector<Gpu>& gpus = find_gpus().gpus;
    const bool is_there = resources.device < std::ssize(gpus);
    if (const std::string found = is_there ? architecture_of(gpus[resources.device]) : "";
        found != expected) {
      start_all(found);
      remember(card, found);
    }
    if (is_there) {
      start_gpu(resources.device);
    }
  };
}

}  // namespace manypaths
