// The GPU. Each worker has a stream, so one batch's kernel fills the card while another's drains,
// is reduced or is copied.
#include <algorithm>
#include <cstring>

#include "backend/cuda/devices.hpp"
#include "backend/cuda/kernels.hpp"
#include "backend/cuda/runtime.hpp"
#include "backend/jobs.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace manypaths {
namespace {

constexpr unsigned batches_at_once = 2;

constexpr std::uint64_t full_card_paths = 1 << 17;

// What the program draws for a launch: cuRAND's normals, or the bridge's offsets.
struct NoiseBuffer {
  std::uint64_t numbers = 0;           // a path
  std::uint64_t steps = MP_MAX_STEPS;  // that it lasts for, from any step
};

NoiseBuffer noise_buffer(const Simulation& simulation) {
  constexpr std::uint64_t numbers_per_path = 768;
  const std::uint64_t slots = simulation.plugin.table().normals_per_step;
  if (simulation.generator == Generator::philox || slots == 0) {
    return {};
  }
  if (simulation.generator == Generator::curand) {
    const std::uint64_t steps =
        std::clamp<std::uint64_t>(numbers_per_path / slots, 1, simulation.steps);
    return {steps * slots, steps};
  }
  const Bridge bridge = bridge_of(simulation);
  const std::uint64_t blocks = std::max<std::uint64_t>(2, numbers_per_path / slots + 1);
  return blocks >= bridge.blocks ? NoiseBuffer{bridge.blocks * slots}
                                 : NoiseBuffer{blocks * slots, (blocks - 1) * bridge.block_steps};
}

std::uint64_t features_of(const Simulation& leg, const Resources& resources) {
  return leg.plugin.doubles_per_number() > 1
             ? MP_FEATURE_SHAPED_NOISE
             : kernel_features(resources, leg.generator, leg.estimator,
                               leg.path_parameters.has_value());
}

// Device memory that grows to the largest size asked of it.
template <class Item>
class Scratch {
 public:
  Item* reserve(std::size_t count) {
    if (count > capacity_) {
      items_ = device_array<Item>(count);
      capacity_ = count;
    }
    return items_.get();
  }

  const Item* upload(std::span<const Item> items, const Stream& stream) {
    stream.copy(reserve(items.size()), items.data(), items.size());
    return items_.get();
  }

  // A copy to pageable memory holds up other streams' calls while it waits, so this waits first.
  [[nodiscard]] std::vector<Item> download(std::size_t count, const Stream& stream) const {
    std::vector<Item> items(count);
    stream.wait();
    stream.copy(items.data(), items_.get(), count);
    stream.wait();
    return items;
  }

 private:
  CudaArray<Item> items_{nullptr, cudaFree};
  std::size_t capacity_ = 0;
};

class CudaWorker : public Worker {
 public:
  CudaWorker(const Simulation& simulation, const Resources& resources, std::uint64_t stride)
      : simulation_(simulation),
        resources_(resources),
        normals_(device_array<double>(noise_buffer(simulation).numbers * stride)),
        queue_(device_array<std::uint64_t>(simulation.scenarios.rows)) {
    // Growing later would free memory, which waits for every stream.
    constexpr std::size_t usual_series = 1024;
    tallies_.reserve(simulation.scenarios.rows);
    series_.reserve(usual_series);
    roots_.reserve(usual_series);
    subtrees_.reserve(64 * usual_series);
    check_cuda(load_counting_kernels(), "load the kernels");
    check_cuda(load_reduction_kernels(), "load the kernels");
    if (simulation.generator == Generator::sobol) {
      check_cuda(load_bridge_kernels(), "load the kernels");
      bridge_ = bridge_of(simulation);
      bridge_->directions =
          directions_.upload(sobol_directions(bridge_->sobol_nodes * bridge_->slots), stream_);
      stream_.wait();
    }
  }

  void copy(const Copy& copy) override {
    select_device();
    check_cuda(
        copy.rows == 1
            ? cudaMemcpyAsync(copy.to, copy.from, copy.bytes, cudaMemcpyDefault, stream_.get())
            : cudaMemcpy2DAsync(copy.to, copy.to_pitch, copy.from, copy.from_pitch, copy.bytes,
                                copy.rows, cudaMemcpyDefault, stream_.get()),
        "copy");
    stream_.wait();
  }

  void clear(void* memory, std::size_t bytes) override {
    select_device();
    check_cuda(cudaMemsetAsync(memory, 0, bytes, stream_.get()), "clear device memory");
  }

  std::vector<Tally> advance(const mp_job& job, std::uint64_t running, Control& control) override {
    select_device();
    if (bridge_ && running > 0) {
      check_cuda(queue_bridge(job, *bridge_, normals_.get(), stream_.get()),
                 "build the Brownian bridge");
    } else if (normals_ && running > 0) {
      check_cuda(queue_curand_normals(job, simulation_.plugin.table().normals_per_step,
                                      normals_.get(), stream_.get()),
                 "draw cuRAND's normals");
    }
    if (running > 0 && (job.features & MP_FEATURE_CONSTANT_BANK) != 0) {
      for (std::uint64_t scenario = 0; scenario < job.scenarios; ++scenario) {
        launch(part_of(simulation_, job, scenario, 0, job.paths), running,
               scenario * job.scenario_stride);
      }
    } else if (running > 0) {
      launch(job, running, 0);
    }
    if (inner_times(job) > 0) {
      check_cuda(queue_ended_paths(job, inner_times(job), simulation_.output_rows(),
                                   simulation_.state_rows(), stream_.get()),
                 "observe the paths that have ended");
    }
    check_cuda(queue_tally(job, tallies_.reserve(job.scenarios), stream_.get()), "count the paths");
    std::vector<Tally> tallies = tallies_.download(job.scenarios, stream_);
    control.settled_steps += (job.end_step - job.first_step) * job.paths * job.scenarios;
    return tallies;
  }

  std::vector<Moments> reduce(std::span<const Series> series, std::uint64_t paths) override {
    const Reduction reduction{series_.upload(series, stream_), static_cast<unsigned>(series.size()),
                              paths, simulation_.leaf()};
    check_cuda(queue_reduction(reduction, subtrees_.reserve(series.size() * reduction.blocks()),
                               roots_.reserve(series.size()), stream_.get()),
               "reduce the outputs");
    return roots_.download(series.size(), stream_);
  }

  void count(std::span<const HistogramTask> tasks, std::uint64_t paths) override {
    check_cuda(queue_histograms(tasks_.upload(tasks, stream_), tasks.size(), paths, stream_.get()),
               "count the histograms");
    stream_.wait();
  }

 private:
  void select_device() const { check_cuda(cudaSetDevice(resources_.device), "select the GPU"); }

  void launch(const mp_job& job, std::uint64_t running, std::uint64_t first_entry) const {
    mp_launch launch = make_launch(resources_);
    launch.stream = stream_.get();
    // Enough threads to pass quickly over the paths that have ended.
    launch.running_paths = std::max(running, job.paths / 256);
    launch.queue = queue_.get();
    launch.normals = normals_ ? normals_.get() + first_entry : nullptr;
    mp_message message{};
    simulation_.plugin.check(simulation_.plugin.table().cuda->launch(&job, &launch, &message),
                             message);
  }

  const Simulation& simulation_;
  Resources resources_;
  Stream stream_;
  CudaArray<double> normals_;
  CudaArray<std::uint64_t> queue_;
  std::optional<Bridge> bridge_;
  Scratch<std::uint32_t> directions_;
  Scratch<Tally> tallies_;
  Scratch<Series> series_;
  Scratch<Moments> subtrees_;
  Scratch<Moments> roots_;
  Scratch<HistogramTask> tasks_;
};

class CudaBackend : public Backend {
 public:
  CudaBackend(const Simulation& simulation, const Resources& resources, std::string device_name,
              std::uint64_t free_bytes)
      : simulation_(simulation),
        resources_(resources),
        device_name_(std::move(device_name)),
        free_bytes_(free_bytes) {}

  [[nodiscard]] std::string name() const override { return "cuda"; }
  [[nodiscard]] std::string device() const override { return device_name_; }
  [[nodiscard]] bool uses_host_memory() const override { return false; }
  [[nodiscard]] std::uint64_t features(const Simulation& leg) const override {
    return features_of(leg, resources_);
  }

  [[nodiscard]] Appetite appetite() const override {
    // A queue of paths that stop needs many for each thread. Pinning host memory takes time.
    std::uint64_t paths = simulation_.plugin.can_stop() ? 1 << 22 : 1 << 20;
    if (simulation_.stores_paths || simulation_.saves_state) {
      constexpr std::uint64_t pinned_bytes = 48 << 20;
      const std::size_t rows =
          simulation_.columns.size() + (simulation_.saves_state ? simulation_.state_rows() : 0);
      paths = std::min(paths, pinned_bytes / (8 * rows + 9));
    }
    // A checkpoint holds the states of the batches that last long.
    constexpr std::uint64_t saved_bytes = 128 << 20;
    std::uint64_t state_bytes = 0;
    for (std::size_t leg = 0; leg < simulation_.legs(); ++leg) {
      state_bytes += 8 * simulation_.leg(leg).state_rows() + 9;
    }
    paths = std::min(paths, saved_bytes / state_bytes);
    const NoiseBuffer buffer = noise_buffer(simulation_);
    if (buffer.numbers != 0 || (simulation_.steps >= 10'000 && !simulation_.can_stop)) {
      paths = std::min(paths, 2 * full_card_paths);
    }
    // A step that draws on demand may take any time.
    const double opening = simulation_.plugin.draws_on_demand() ? 0x1p17 : 0x1p28;
    const std::uint64_t slot_bytes = free_bytes_ / 10 * 7 / (batches_at_once + 1);
    return {batches_at_once,
            paths,
            std::min(slot_bytes, std::uint64_t{4} << 30),
            slot_bytes,
            8 * buffer.numbers * simulation_.legs(),
            16,
            {0.1, opening, full_card_paths, buffer.steps}};
  }

  Memory allocate(std::size_t bytes) override {
    Memory memory = device_array<std::byte>(bytes);
    check_cuda(cudaMemsetAsync(memory.get(), 0, bytes, setup_.get()), "clear device memory");
    setup_.wait();
    return memory;
  }

  Memory allocate_on_host(std::size_t bytes) override { return pinned_array<std::byte>(bytes); }

  std::shared_ptr<const void> place(const Simulation& leg,
                                    std::span<const std::byte> data) override {
    if (data.empty() || (features(leg) & MP_FEATURE_CONSTANT_BANK) != 0) {
      return {Memory(), data.data()};  // the plugin hands it to each launch
    }
    if (resources_.params_memory != ParamsMemory::zero_copy) {
      CudaArray<std::byte> memory = device_array<std::byte>(data.size());
      setup_.copy(memory.get(), data.data(), data.size());
      setup_.wait();
      return memory;
    }
    const Memory memory =
        pinned_array<std::byte>(data.size(), cudaHostAllocMapped | cudaHostAllocWriteCombined);
    std::memcpy(memory.get(), data.data(), data.size());
    void* mapped = nullptr;
    check_cuda(cudaHostGetDevicePointer(&mapped, memory.get(), 0), "map host memory");
    return {memory, mapped};
  }

  std::unique_ptr<Worker> make_worker(const Simulation& leg, std::uint64_t stride) override {
    return std::make_unique<CudaWorker>(leg, resources_, stride);
  }

 private:
  const Simulation& simulation_;
  Resources resources_;
  std::string device_name_;
  std::uint64_t free_bytes_;
  Stream setup_;
};

void check_placement(const Simulation& simulation, const Resources& resources) {
  const bool constant = resources.params_memory == ParamsMemory::constant;
  if (simulation.path_parameters && constant) {
    refuse(
        "--params-memory constant holds one set of parameters, not the rows of --path-params; use "
        "global");
  }
  if (simulation.path_parameters && simulation.generator == Generator::curand) {
    refuse(
        "there is no kernel for --path-params with --generator curand; use philox, or --backend "
        "cpu");
  }
  if (const std::size_t numbers = simulation.packed_tables().size();
      constant && numbers > MP_BANK_TABLE_NUMBERS) {
    refuse("--params-memory constant holds {} numbers of tables, and these have {}; use global",
           MP_BANK_TABLE_NUMBERS, numbers);
  }
}

}  // namespace

std::unique_ptr<Backend> make_cuda_backend(const Simulation& simulation,
                                           const Resources& resources) {
  check_placement(simulation, resources);
  // Of the legs' kernels, that of the first sensitivity needs the most.
  const Simulation& heaviest = simulation.leg(simulation.legs() > 1 ? 1 : 0);
  const KernelReport kernel =
      inspect_kernel(heaviest.plugin, resources, features_of(heaviest, resources));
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
  return std::make_unique<CudaBackend>(simulation, resources, kernel.gpu.name,
                                       free_bytes - kernel.reserved_bytes());
}

}  // namespace manypaths
