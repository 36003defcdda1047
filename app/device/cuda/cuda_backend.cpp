// The GPU's memory, and the sizes of its batches.
#include <algorithm>
#include <cstring>

#include "core/errors.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"
#include "device/cuda/cuda_worker.hpp"
#include "device/cuda/gpu.hpp"
#include "device/cuda/pool.hpp"
#include "device/kernel_shape.hpp"
#include "device/packing.hpp"
#include "device/placement.hpp"

namespace manypaths {
namespace {

constexpr unsigned batches_at_once = 2;

class CudaBackend : public Backend {
 public:
  CudaBackend(const Workload& work, Resources resources, std::string device_name,
              std::uint64_t free_bytes)
      : work_(work),
        resources_(std::move(resources)),
        device_name_(std::move(device_name)),
        free_bytes_(free_bytes) {
    resources_.events = nullptr;  // workers have threads of their own, and may outlast the call
  }

  [[nodiscard]] std::string name() const override { return "cuda"; }
  [[nodiscard]] std::string device() const override { return device_name_; }
  [[nodiscard]] bool uses_host_memory() const override { return false; }
  [[nodiscard]] std::uint64_t features(const PathProgram& program) const override {
    return kernel_shape(program, resources_).features;
  }

  [[nodiscard]] DeviceLimits limits() const override {
    // A queue of paths that stop needs many for each thread.
    const bool can_stop = program_.plugin.can_stop();
    std::uint64_t paths = can_stop || work_.has_islands ? 1 << 22 : 1 << 20;
    // The host adds up each batch's tallies, which must take less time than the batch.
    const std::uint64_t paths_for_scores =
        std::min<std::uint64_t>(32 * program_.score_sums(), 1 << 24);
    paths = std::max(paths, paths_for_scores);
    // A checkpoint holds the states of the batches that last long.
    const std::uint64_t saved_bytes = std::max<std::uint64_t>(128 << 20, 96 * paths_for_scores);
    std::uint64_t state_bytes = 0;
    for (const PathProgram& program : work_.programs) {
      state_bytes += 8 * program.state_rows() + 9;
    }
    const std::uint64_t lasting_paths = std::min(paths, saved_bytes / state_bytes);
    // Short paths need larger batches, beside which the host's turn and the longest path are brief.
    constexpr std::uint64_t max_brief_paths = 1 << 24;
    const std::uint64_t brief_paths = state_bytes < 96 ? max_brief_paths : paths;
    const bool may_be_brief = can_stop && !work_.has_islands;
    const NoiseBuffer buffer = noise_buffer(program_);
    const std::uint64_t max_paths = max_batch_paths(buffer);
    paths = std::min(
        {may_be_brief ? brief_paths : lasting_paths, host_bytes_ / 8 / state_bytes, max_paths});
    // A step that draws on demand may take any time.
    const double opening = program_.plugin.draws_on_demand() ? 0x1p17 : 0x1p28;
    const std::uint64_t slot_bytes = free_bytes_ / 10 * 7 / (batches_at_once + finishing_batches_);
    return {.concurrency = batches_at_once,
            .batch_paths = paths,
            .slot_bytes = std::min(slot_bytes, std::uint64_t{4} << 30),
            .max_slot_bytes = slot_bytes,
            .extra_path_bytes = 8 * (buffer.numbers * work_.programs.size() +
                                     (work_.has_islands ? usual_scratch_rows : 0)),
            .observations_per_job = 16,
            .launches = {0.1, opening, full_card_paths, buffer.steps, lasting_paths},
            .stateless_paths =
                may_be_brief && buffer.numbers == 0 ? std::min(max_brief_paths, max_paths) : 0,
            .finishing_batches = finishing_batches_};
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

  void share_on_host(std::uint64_t items, const std::function<void(std::uint64_t)>& work) override {
    resources_.pools->threads.share_out(resources_.thread_count(), items,
                                        [&](std::size_t /*thread*/, std::uint64_t i) { work(i); });
  }

  std::unique_ptr<Worker> make_worker(const PathProgram& program, std::uint64_t stride) override {
    return make_cuda_worker(program, resources_, stride);
  }

 private:
  // The limits on a batch that do not depend on the size of the state.
  [[nodiscard]] std::uint64_t max_batch_paths(const NoiseBuffer& buffer) const {
    std::uint64_t paths = max_job_paths;
    // Pinning host memory takes time.
    if (work_.fetched_rows > 0) {
      constexpr std::uint64_t pinned_bytes = 48 << 20;
      paths = std::min(pinned_bytes, host_bytes_ / 8) / (8 * work_.fetched_rows + 9);
    }
    if (buffer.numbers != 0 || work_.has_pass ||
        (program_.grid.steps >= 10'000 && !program_.plugin.can_stop())) {
      paths = std::min(paths, 2 * full_card_paths);
    }
    return paths;
  }

  const Workload& work_;
  const PathProgram& program_ = work_.programs[0];
  Resources resources_;
  std::string device_name_;
  std::uint64_t free_bytes_;
  // One thread can take three times as long to sort a batch's records as the GPU took to make them.
  unsigned finishing_batches_ = work_.has_records ? 3 : 1;
  std::uint64_t host_bytes_ = available_memory(batches_at_once + finishing_batches_);
  CudaPool& pool_ = CudaPool::of(resources_);
  std::shared_ptr<Stream> setup_ = pool_.stream();
};

std::uint64_t read_only_bytes(const Workload& work) {
  std::uint64_t bytes = 0;
  for (const PathProgram& program : work.programs) {
    bytes += program.constants->size() * sizeof(ConstantsPiece);
  }
  for (const NamedTable& named : work.programs[0].tables) {
    bytes += named.table.values.bytes().size();
  }
  return bytes;
}

void check_placement(const PathProgram& program, const Resources& resources) {
  const bool constant = resources.params_memory == ParamsMemory::constant;
  if (program.has_path_rows && constant) {
    refuse(
        "--params-memory constant holds one set of parameters, not those of --path-params or "
        "--draw; use global");
  }
  // In float32, the look-ups cannot do without the index.
  const PackedTables tables =
      constant ? pack_tables(program.plugin, program.tables) : PackedTables{};
  if (const std::size_t numbers =
          program.plugin.is_single() ? tables.numbers.size() : tables.plain_count;
      numbers > MP_BANK_TABLE_NUMBERS) {
    refuse("--params-memory constant holds {} numbers of tables, and these have {}; use global",
           MP_BANK_TABLE_NUMBERS, numbers);
  }
}

}  // namespace

std::unique_ptr<Backend> make_cuda_backend(const Workload& work, const Resources& resources) {
  const PathProgram& program = work.programs[0];
  check_placement(program, resources);
  // CUDA starts up while any nvcc that was begun for this run is still at work.
  const std::uint64_t free_bytes = CudaPool::of(resources).free_bytes();
  KernelReport kernel = inspect_kernel(program, resources);
  // Derivative code needs the most, and comes first among the coupled programs.
  if (work.programs.size() > 1) {
    kernel = std::max(kernel, inspect_kernel(work.programs[1], resources),
                      [](const auto& a, const auto& b) { return a.local_bytes < b.local_bytes; });
  }
  if (kernel.reserved_bytes() > free_bytes) {
    refuse(
        "the local memory of {} does not fit the card: {} a thread x {} threads x {} "
        "multiprocessors = {}, and {} are free; make the state smaller, or use --backend cpu",
        program.plugin.name(), counted(kernel.local_bytes, "byte"),
        kernel.gpu.threads_per_multiprocessor, kernel.gpu.multiprocessors,
        byte_size(static_cast<double>(kernel.reserved_bytes())),
        byte_size(static_cast<double>(free_bytes)));
  }
  const std::uint64_t room = free_bytes - kernel.reserved_bytes();
  const std::uint64_t read_only =
      resources.params_memory != ParamsMemory::zero_copy ? read_only_bytes(work) : 0;
  if (read_only > room) {
    refuse(
        "the constants and tables take {}, and the card has {} free; use --params-memory zero-copy",
        byte_size(static_cast<double>(read_only)), byte_size(static_cast<double>(room)));
  }
  return std::make_unique<CudaBackend>(work, resources, kernel.gpu.name, room - read_only);
}

}  // namespace manypaths
