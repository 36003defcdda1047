// Batches on the GPU. Each slot has a stream, so one batch's kernel fills the card while another's
// drains, is reduced or is copied.
#include <algorithm>
#include <cstring>

#include "backend/cuda/devices.hpp"
#include "backend/cuda/kernels.hpp"
#include "backend/cuda/runtime.hpp"
#include "core/errors.hpp"
#include "core/numbers.hpp"

namespace manypaths {
namespace {

constexpr unsigned batches_at_once = 2;

// A launch takes about this many path-steps, which keeps it short enough for a display's watchdog.
// Fewer paths than a card holds take as long as a full card.
constexpr std::uint64_t launch_path_steps = std::uint64_t{1} << 32;
constexpr std::uint64_t full_card_paths = 1 << 17;

// The room for each path's normals from cuRAND.
constexpr std::uint64_t buffered_normals = 768;

// The sizes that a run's buffers are made for.
struct Sizing {
  std::uint64_t batch = 0;
  std::uint64_t buffered_steps = 0;  // 0 unless the normals come from cuRAND
  bool keeps_state = false;

  [[nodiscard]] std::uint64_t launch_steps(std::uint64_t running_paths) const {
    const std::uint64_t steps = launch_path_steps / std::max(running_paths, full_card_paths);
    const std::uint64_t whole_checks = steps / MP_FINITE_CHECK_STEPS * MP_FINITE_CHECK_STEPS;
    return buffered_steps != 0 ? buffered_steps : whole_checks;
  }
};

Sizing size_run(const Simulation& simulation, const Resources& resources,
                std::uint64_t free_bytes) {
  Sizing sizing;
  const std::uint64_t normals = simulation.plugin.table().normals_per_step;
  if (simulation.generator == Generator::curand && normals > 0) {
    sizing.buffered_steps =
        std::clamp<std::uint64_t>(buffered_normals / normals, 1, simulation.steps);
  }
  const std::uint64_t device_bytes =
      8 * (simulation.state_rows() + simulation.output_rows() + sizing.buffered_steps * normals) +
      10;
  // A queue of paths that stop needs many for each thread. Pinning host memory takes time.
  std::uint64_t preferred = simulation.plugin.can_stop() ? 1 << 22 : 1 << 20;
  if (simulation.stores_paths) {
    constexpr std::uint64_t pinned_bytes = 48 << 20;
    preferred = std::min(preferred, pinned_bytes / (8 * simulation.columns.size() + 9));
  }
  if (sizing.buffered_steps != 0) {
    preferred = std::min(preferred, 2 * full_card_paths);
  }
  const std::uint64_t slot_bytes = free_bytes / 10 * 8 / (batches_at_once + 1);
  sizing.batch =
      choose_batch_size(simulation, resources.batch, preferred, slot_bytes / device_bytes);
  sizing.keeps_state = simulation.steps > sizing.launch_steps(sizing.batch) ||
                       std::ranges::any_of(simulation.columns, &Column::from_state);
  return sizing;
}

// The constants, where --params-memory asks for them.
class PlacedConstants {
 public:
  PlacedConstants(const Constants& constants, ParamsMemory where) : address_(constants.data()) {
    const std::size_t bytes = constants.size() * sizeof(ConstantsPiece);
    if (where == ParamsMemory::global) {
      memory_ = device_array<ConstantsPiece>(constants.size());
      const Stream stream;
      stream.copy(memory_.get(), constants.data(), constants.size());
      stream.wait();
      address_ = memory_.get();
    } else if (where == ParamsMemory::zero_copy) {
      memory_ = pinned_array<ConstantsPiece>(constants.size(),
                                             cudaHostAllocMapped | cudaHostAllocWriteCombined);
      std::memcpy(memory_.get(), constants.data(), bytes);
      void* mapped = nullptr;
      check_cuda(cudaHostGetDevicePointer(&mapped, memory_.get(), 0), "map host memory");
      address_ = mapped;
    }
  }

  [[nodiscard]] const void* address() const { return address_; }

 private:
  CudaArray<ConstantsPiece> memory_{nullptr, cudaFree};
  const void* address_;
};

// The stream and memory of one batch.
struct Slot {
  Slot(const Simulation& simulation, const Sizing& sizing)
      : stride(sizing.batch),
        column_count(simulation.columns.size()),
        state(device_array<double>(sizing.keeps_state ? simulation.state_rows() * stride : 0)),
        outputs(device_array<double>(simulation.output_rows() * stride)),
        normals(device_array<double>(sizing.buffered_steps *
                                     simulation.plugin.table().normals_per_step * stride)),
        host_columns(pinned_array<double>(simulation.stores_paths ? column_count * stride : 0)) {
    mp_job job{};
    attach(job);
    std::vector<const double*> addresses;
    addresses.reserve(column_count);
    for (const Column& column : simulation.columns) {
      addresses.push_back(column_of(job, column));
    }
    stream.copy(columns.get(), addresses.data(), column_count);
    stream.wait();
  }

  void attach(mp_job& job) const {
    job.stride = stride;
    job.state = state.get();
    job.outputs = outputs.get();
    job.status = status.get();
    job.steps_taken = steps_taken.get();
  }

  std::uint64_t stride;
  std::size_t column_count;
  Stream stream;
  CudaArray<double> state;
  CudaArray<double> outputs;
  CudaArray<double> normals;
  CudaArray<double> host_columns;
  CudaArray<std::uint8_t> status = device_array<std::uint8_t>(stride);
  CudaArray<std::int64_t> steps_taken = device_array<std::int64_t>(stride);
  CudaArray<std::uint64_t> queue = device_array<std::uint64_t>(1);
  CudaArray<Tally> tally = device_array<Tally>(1);
  CudaArray<const double*> columns = device_array<const double*>(column_count);
  CudaArray<Moments> subtrees = device_array<Moments>(column_count * reduction_blocks(stride));
  CudaArray<Moments> roots = device_array<Moments>(column_count);
  std::vector<std::uint8_t> host_status;
  std::vector<std::int64_t> host_steps_taken;
};

class CudaBackend : public Backend {
 public:
  CudaBackend(const Simulation& simulation, const Resources& resources, const KernelReport& kernel,
              const Sizing& sizing)
      : simulation_(simulation),
        resources_(resources),
        device_name_(kernel.gpu.name),
        sizing_(sizing),
        constants_(simulation.constants, resources.params_memory) {
    const std::uint64_t batches = divide_up(simulation.paths, sizing.batch);
    while (slots_.size() < std::min<std::uint64_t>(batches, batches_at_once + 1)) {
      slots_.emplace_back(simulation, sizing);
    }
  }

  [[nodiscard]] std::string name() const override { return "cuda"; }
  [[nodiscard]] std::string device() const override { return device_name_; }
  [[nodiscard]] std::uint64_t batch_size() const override { return sizing_.batch; }
  [[nodiscard]] unsigned concurrency() const override { return batches_at_once; }

  BatchResult run(unsigned slot_index, Batch batch, Control& control) override {
    check_cuda(cudaSetDevice(resources_.device), "select the GPU");
    Slot& slot = slots_[slot_index];
    mp_job job = make_job(simulation_, batch, kernel_features(resources_, simulation_.generator));
    job.constants = constants_.address();
    slot.attach(job);

    BatchResult result;
    for (std::uint64_t running = batch.count; job.first_step < job.last_step && !control.cancelled;
         job.first_step = job.end_step) {
      job.end_step = job.last_step;
      if (running > 0) {
        job.end_step = std::min(job.last_step, job.first_step + sizing_.launch_steps(running));
        result.tally = advance(slot, job, running);
        running = batch.count - result.tally.stopped - result.tally.failed;
      }
      control.settled_steps += (job.end_step - job.first_step) * batch.count;
    }
    collect(slot, job, result);
    return result;
  }

 private:
  Tally advance(const Slot& slot, const mp_job& job, std::uint64_t running) const {
    mp_launch launch = make_launch(resources_);
    launch.stream = slot.stream.get();
    launch.running_paths = running;
    launch.queue = slot.queue.get();
    launch.normals = slot.normals.get();
    const Plugin& plugin = simulation_.plugin;
    if (slot.normals) {
      check_cuda(queue_curand_normals(job, plugin.table().normals_per_step, slot.normals.get(),
                                      slot.stream.get()),
                 "draw cuRAND's normals");
    }
    mp_message message{};
    plugin.check(plugin.table().cuda->launch(&job, &launch, &message), message);
    check_cuda(queue_tally(job, slot.tally.get(), slot.stream.get()), "count the paths");
    slot.stream.wait();
    Tally tally;
    slot.stream.copy(&tally, slot.tally.get(), 1);
    slot.stream.wait();
    return tally;
  }

  void collect(Slot& slot, const mp_job& job, BatchResult& result) const {
    if (simulation_.reduces) {
      check_cuda(queue_reduction(slot.columns.get(), slot.column_count, job.paths,
                                 slot.subtrees.get(), slot.roots.get(), slot.stream.get()),
                 "reduce the outputs");
    }
    if (simulation_.stores_paths) {
      for (const Column& column : simulation_.columns) {
        double* host = slot.host_columns.get() + result.columns.size() * slot.stride;
        slot.stream.copy(host, column_of(job, column), job.paths);
        result.columns.push_back(host);
      }
    }
    // A copy to pageable memory holds up other streams' calls while it waits, so wait here instead.
    slot.stream.wait();
    if (simulation_.reduces) {
      result.moments.resize(slot.column_count);
      slot.stream.copy(result.moments.data(), slot.roots.get(), slot.column_count);
    }
    if (simulation_.stores_paths || result.tally.failed > 0) {
      slot.host_status.resize(job.paths);
      slot.host_steps_taken.resize(job.paths);
      slot.stream.copy(slot.host_status.data(), job.status, job.paths);
      slot.stream.copy(slot.host_steps_taken.data(), job.steps_taken, job.paths);
      result.status = slot.host_status.data();
      result.steps_taken = slot.host_steps_taken.data();
    }
    slot.stream.wait();
  }

  const Simulation& simulation_;
  Resources resources_;
  std::string device_name_;
  Sizing sizing_;
  PlacedConstants constants_;
  std::vector<Slot> slots_;
};

}  // namespace

std::unique_ptr<Backend> make_cuda_backend(const Simulation& simulation,
                                           const Resources& resources) {
  const KernelReport kernel = inspect_kernel(simulation.plugin, resources, simulation.generator);
  const std::uint64_t free_bytes = free_device_bytes(resources.device);
  if (kernel.reserved_bytes() > free_bytes) {
    refuse(
        "the local memory of {} does not fit the card: {} a thread x {} threads x {} "
        "multiprocessors "
        "= {}, and {} are free; make the state smaller, or use --backend cpu",
        simulation.plugin.name(), counted(kernel.info.local_bytes, "byte"),
        kernel.gpu.threads_per_multiprocessor, kernel.gpu.multiprocessors,
        byte_size(static_cast<double>(kernel.reserved_bytes())),
        byte_size(static_cast<double>(free_bytes)));
  }
  const Sizing sizing = size_run(simulation, resources, free_bytes - kernel.reserved_bytes());
  return std::make_unique<CudaBackend>(simulation, resources, kernel, sizing);
}

}  // namespace manypaths
