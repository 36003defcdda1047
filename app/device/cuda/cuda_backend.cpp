// The GPU's memory, and the sizes of its batches.
#include <algorithm>
#include <cstring>

#include "core/errors.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"
#include "design/packing.hpp"
#include "device/cuda/cuda_worker.hpp"
#include "device/cuda/gpu.hpp"
#include "device/cuda/pool.hpp"
#include "device/kernel_shape.hpp"

namespace manypaths {
namespace {

constexpr unsigned batches_at_once = 2;

constexpr std::uint64_t full_card_paths = 1 << 17;

class CudaBackend : public Backend {
 public:
  CudaBackend(const Simulation& simulation, Resources resources, std::string device_name,
              std::uint64_t free_bytes)
      : simulation_(simulation),
        resources_(std::move(resources)),
        device_name_(std::move(device_name)),
        free_bytes_(free_bytes) {
    resources_.events = nullptr;  // workers have threads of their own, and may outlast the call
  }

  [[nodiscard]] std::string name() const override { return "cuda"; }
  [[nodiscard]] std::string device() const override { return device_name_; }
  [[nodiscard]] bool uses_host_memory() const override { return false; }
  [[nodiscard]] std::uint64_t features(const Simulation& variant) const override {
    return kernel_shape(variant, resources_).features;
  }

  [[nodiscard]] DeviceLimits limits() const override {
    // A queue of paths that stop needs many for each thread. Pinning host memory takes time.
    std::uint64_t paths =
        simulation_.plugin.can_stop() || simulation_.islands > 0 ? 1 << 22 : 1 << 20;
    // The host adds up each batch's tallies, which must take less time than the batch.
    const std::uint64_t paths_for_tallies =
        std::min<std::uint64_t>(32 * simulation_.tally_sums(), 1 << 24);
    paths = std::max(paths, paths_for_tallies);
    if (simulation_.stores_paths || simulation_.saves_state) {
      constexpr std::uint64_t pinned_bytes = 48 << 20;
      const std::size_t rows =
          simulation_.columns.size() + (simulation_.saves_state ? simulation_.state_rows() : 0);
      paths = std::min(paths, std::min(pinned_bytes, host_bytes_ / 8) / (8 * rows + 9));
    }
    // A checkpoint holds the states of the batches that last long.
    const std::uint64_t saved_bytes = std::max<std::uint64_t>(128 << 20, 96 * paths_for_tallies);
    std::uint64_t state_bytes = 8 * simulation_.state_rows() + 9;
    for (const Simulation& variant : simulation_.further_variants) {
      state_bytes += 8 * variant.state_rows() + 9;
    }
    paths = std::min(paths, std::min(saved_bytes, host_bytes_ / 8) / state_bytes);
    const NoiseBuffer buffer = noise_buffer(simulation_);
    if (buffer.numbers != 0 || simulation_.has_adjoint_pass() ||
        (simulation_.steps >= 10'000 && !simulation_.can_stop)) {
      paths = std::min(paths, 2 * full_card_paths);
    }
    // A step that draws on demand may take any time.
    const double opening = simulation_.plugin.draws_on_demand() ? 0x1p17 : 0x1p28;
    const std::uint64_t slot_bytes = free_bytes_ / 10 * 7 / (batches_at_once + 1);
    return {batches_at_once,
            paths,
            std::min(slot_bytes, std::uint64_t{4} << 30),
            slot_bytes,
            8 * (buffer.numbers * simulation_.variants() +
                 (simulation_.islands > 0 ? Resampling::scratch_rows : 0)),
            16,
            {0.1, opening, full_card_paths, buffer.steps}};
  }

  Memory allocate(std::size_t bytes) override {
    Memory memory = pool_.on_device<std::byte>(bytes);
    check_cuda(cudaMemsetAsync(memory.get(), 0, bytes, setup_->get()), "clear device memory");
    setup_->wait();
    return memory;
  }

  Memory allocate_on_host(std::size_t bytes) override { return pool_.pinned(bytes); }

  std::shared_ptr<const void> place(std::span<const std::byte> data) override {
    if (data.empty()) {
      return {};
    }
    if (resources_.params_memory != ParamsMemory::zero_copy) {
      std::shared_ptr<std::byte> memory = pool_.on_device<std::byte>(data.size());
      setup_->copy(memory.get(), data.data(), data.size());
      setup_->wait();
      return memory;
    }
    const Memory memory =
        pinned_array<std::byte>(data.size(), cudaHostAllocMapped | cudaHostAllocWriteCombined);
    std::memcpy(memory.get(), data.data(), data.size());
    void* mapped = nullptr;
    check_cuda(cudaHostGetDevicePointer(&mapped, memory.get(), 0), "map host memory");
    return {memory, mapped};
  }

  std::unique_ptr<Worker> make_worker(const Simulation& variant, std::uint64_t stride) override {
    return make_cuda_worker(variant, resources_, stride);
  }

 private:
  const Simulation& simulation_;
  Resources resources_;
  std::string device_name_;
  std::uint64_t free_bytes_;
  std::uint64_t host_bytes_ = available_memory(batches_at_once + 1);
  CudaPool& pool_ = CudaPool::of(resources_);
  std::shared_ptr<Stream> setup_ = pool_.stream();
};

std::uint64_t read_only_bytes(const Simulation& simulation) {
  std::uint64_t bytes = 0;
  for (std::size_t variant = 0; variant < simulation.variants(); ++variant) {
    bytes += simulation.variant(variant).constants.size() * sizeof(ConstantsPiece);
  }
  for (const NamedTable& named : simulation.tables) {
    bytes += named.table.values.bytes().size();
  }
  return bytes;
}

void check_placement(const Simulation& simulation, const Resources& resources) {
  const bool constant = resources.params_memory == ParamsMemory::constant;
  if (simulation.path_parameters && constant) {
    refuse(
        "--params-memory constant holds one set of parameters, not the rows of --path-params; use "
        "global");
  }
  // In float32, the look-ups cannot do without the index.
  const PackedTables tables =
      constant ? pack_tables(simulation.plugin, simulation.tables) : PackedTables{};
  if (const std::size_t numbers =
          simulation.plugin.is_single() ? tables.numbers.size() : tables.plain_count;
      numbers > MP_BANK_TABLE_NUMBERS) {
    refuse("--params-memory constant holds {} numbers of tables, and these have {}; use global",
           MP_BANK_TABLE_NUMBERS, numbers);
  }
}

}  // namespace

std::unique_ptr<Backend> make_cuda_backend(const Simulation& simulation,
                                           const Resources& resources) {
  check_placement(simulation, resources);
  // CUDA starts up while any nvcc that was begun for this run is still at work.
  const std::uint64_t free_bytes = CudaPool::of(resources).free_bytes();
  KernelReport kernel = inspect_kernel(simulation, resources);
  // Derivative code needs the most, and comes first among the variants.
  if (simulation.variants() > 1) {
    kernel = std::max(kernel, inspect_kernel(simulation.variant(1), resources),
                      [](const auto& a, const auto& b) { return a.local_bytes < b.local_bytes; });
  }
  if (kernel.reserved_bytes() > free_bytes) {
    refuse(
        "the local memory of {} does not fit the card: {} a thread x {} threads x {} "
        "multiprocessors = {}, and {} are free; make the state smaller, or use --backend cpu",
        simulation.plugin.name(), counted(kernel.local_bytes, "byte"),
        kernel.gpu.threads_per_multiprocessor, kernel.gpu.multiprocessors,
        byte_size(static_cast<double>(kernel.reserved_bytes())),
        byte_size(static_cast<double>(free_bytes)));
  }
  const std::uint64_t room = free_bytes - kernel.reserved_bytes();
  const std::uint64_t read_only =
      resources.params_memory != ParamsMemory::zero_copy ? read_only_bytes(simulation) : 0;
  if (read_only > room) {
    refuse(
        "the constants and tables take {}, and the card has {} free; use --params-memory zero-copy",
        byte_size(static_cast<double>(read_only)), byte_size(static_cast<double>(room)));
  }
  return std::make_unique<CudaBackend>(simulation, resources, kernel.gpu.name, room - read_only);
}

}  // namespace manypaths
