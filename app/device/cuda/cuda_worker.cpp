#include "device/cuda/cuda_worker.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/clock.hpp"
#include "device/cuda/call_budget.hpp"
#include "device/cuda/kernels.hpp"
#include "device/cuda/launcher.hpp"
#include "device/cuda/pool.hpp"
#include "device/jobs.hpp"

namespace manypaths {
namespace {

// Device memory that grows to the largest size asked of it.
template <class Item>
class Scratch {
 public:
  explicit Scratch(CudaPool& pool) : pool_(pool) {}

  Item* reserve(std::size_t count) {
    if (count > capacity_) {
      items_ = pool_.on_device<Item>(count);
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
  CudaPool& pool_;
  std::shared_ptr<Item> items_;
  std::size_t capacity_ = 0;
};

class CudaWorker : public Worker {
 public:
  CudaWorker(const PathProgram& program, Resources resources, std::uint64_t stride)
      : program_(program),
        resources_(std::move(resources)),
        normals_(pool_.on_device<double>(noise_buffer(program).numbers * stride)),
        queue_(pool_.on_device<std::uint32_t>(program.scenarios)) {
    // Growing later would allocate while other streams are at work.
    constexpr std::size_t usual_series = 1024;
    path_counts_.reserve(program.scenarios);
    series_.reserve(usual_series);
    roots_.reserve(usual_series);
    subtrees_.reserve(64 * usual_series);
    check_cuda(load_counting_kernels(), "load the kernels");
    check_cuda(load_reduction_kernels(), "load the kernels");
    if (program.noise.generator == Generator::sobol) {
      check_cuda(load_bridge_kernels(), "load the kernels");
      bridge_ = bridge_of(program);
      bridge_->directions = directions_.upload(bridge_directions(program), *stream_);
      const std::vector<double> weights = bridge_weights(program);
      bridge_->weights = weights.empty() ? nullptr : weights_.upload(weights, *stream_);
      stream_->wait();
    }
  }

  CudaWorker(const CudaWorker&) = delete;
  CudaWorker& operator=(const CudaWorker&) = delete;

  // Its memory goes back to the pool, so nothing may still be queued on it.
  ~CudaWorker() override { cudaStreamSynchronize(stream_->get()); }

  void copy(const Copy& copy) override {
    select_device();
    check_cuda(
        copy.rows == 1
            ? cudaMemcpyAsync(copy.to, copy.from, copy.bytes, cudaMemcpyDefault, stream_->get())
            : cudaMemcpy2DAsync(copy.to, copy.to_pitch, copy.from, copy.from_pitch, copy.bytes,
                                copy.rows, cudaMemcpyDefault, stream_->get()),
        "copy");
    stream_->wait();
  }

  void clear(void* memory, std::size_t bytes) override {
    select_device();
    check_cuda(cudaMemsetAsync(memory, 0, bytes, stream_->get()), "clear device memory");
  }

  std::vector<PathCounts> advance(const mp_job& job, std::uint64_t running,
                                  Control& control) override {
    select_device();
    if (bridge_ && running > 0) {
      check_cuda(queue_bridge(job, *bridge_, normals_.get(), stream_->get()),
                 "build the Brownian bridge");
    } else if (normals_ && running > 0) {
      check_cuda(queue_curand_normals(job, program_.plugin.table().normals_per_step, normals_.get(),
                                      stream_->get()),
                 "draw cuRAND's normals");
    }
    if (running > 0 && !launch(job, running)) {
      return {};
    }
    if (inner_times(job) > 0) {
      check_cuda(queue_ended_paths(job, inner_times(job), program_.output_rows(),
                                   program_.state_rows(), stream_->get()),
                 "observe the paths that have ended");
    }
    check_cuda(queue_path_counts(job, path_counts_.reserve(job.scenarios), stream_->get()),
               "count the paths");
    std::vector<PathCounts> path_counts = path_counts_.download(job.scenarios, *stream_);
    choose_refill_steps(path_counts[0]);
    control.settled_steps += (job.end_step - job.first_step) * job.paths * job.scenarios;
    return path_counts;
  }

  std::vector<Moments> reduce(std::span<const Series> series, std::uint64_t paths) override {
    const Reduction reduction{series_.upload(series, *stream_),
                              static_cast<unsigned>(series.size()), paths, program_.leaf};
    check_cuda(queue_reduction(reduction, subtrees_.reserve(series.size() * reduction.blocks()),
                               roots_.reserve(series.size()), stream_->get()),
               "reduce the outputs");
    return roots_.download(series.size(), *stream_);
  }

  void count(std::span<const HistogramTask> tasks, std::uint64_t paths) override {
    check_cuda(
        queue_histograms(tasks_.upload(tasks, *stream_), tasks.size(), paths, stream_->get()),
        "count the histograms");
    stream_->wait();
  }

  void gather(const Gather& gather) override {
    select_device();
    check_cuda(queue_gather(gather, stream_->get()), "gather the paths");
    stream_->wait();
  }

  void record(const mp_job& job, const Recording& recording, Control& control) override {
    select_device();
    const std::size_t numbers = recording.rows * job.stride;
    mp_job part = job;
    for (std::size_t i = 0; i < recording.steps.size() && !control.cancelled; ++i) {
      // Long stretches go in pieces, between which a request to stop is seen.
      const std::uint64_t max_steps = std::max<std::uint64_t>(64, (1 << 28) / job.paths);
      while (part.first_step < recording.steps[i] && !control.cancelled) {
        part.end_step = std::min(recording.steps[i], part.first_step + max_steps);
        while (!launch(part, job.paths) && !control.cancelled) {
          part.start = MP_START_CONTINUE;
        }
        if (part.end_step / max_steps != part.first_step / max_steps) {
          stream_->wait();
        }
        part.start = MP_START_CONTINUE;
        part.first_step = part.end_step;
      }
      stream_->copy(recording.states + i * numbers, job.state, numbers);
    }
  }

  void call(const mp_job& job, const mp_call& call) override { launcher_.queue_call(job, call); }

  void interact(const mp_job& job, const Interaction& interaction) override {
    select_device();
    double* scratch = island_scratch_.reserve(interaction.scratch_rows * job.stride);
    if (interaction.function != 0) {
      launcher_.queue_call(job,
                           call_of(interaction.function, interaction.given, scratch, job.stride));
    }
    const IslandLaunch launch{job, interaction.island_size, interaction.lanes, scratch,
                              stream_->get()};
    check_cuda(static_cast<cudaError_t>(interaction.task.queue_on_gpu(launch)),
               "work on the islands");
  }

  void wait_for_others() override {
    select_device();
    check_cuda(cudaDeviceSynchronize(), "wait for the GPU");
  }

 private:
  void select_device() const { check_cuda(cudaSetDevice(resources_.device), "select the GPU"); }

  // A thread whose path has ended idles until the next refill, and a refill costs the warp about as
  // much as two cheap steps. The sum of both losses is least at twice the root of a path's life.
  void choose_refill_steps(const PathCounts& counts) {
    const std::uint64_t life =
        counts.path_steps / std::max<std::uint64_t>(1, counts.stopped + counts.failed);
    const auto steps = static_cast<std::uint64_t>(2 * std::sqrt(static_cast<double>(life)));
    refill_steps_ = std::bit_floor(std::clamp<std::uint64_t>(steps, 1, MP_FINITE_CHECK_STEPS));
    spare_paths_ = life < 64 && !program_.plugin.repeats_steps() ? 96 : 0;
  }

  // Queues the job's steps. Returns false if the kernel has paused some paths.
  bool launch(mp_job job, std::uint64_t running) {
    job.calendar.bridge_weights = bridge_ ? bridge_->weights : nullptr;
    // There are enough threads to pass quickly over the paths that have ended.
    StepLaunch steps{std::max(running, job.paths / 256), queue_.get(), normals_.get(),
                     refill_steps_, spare_paths_};
    if (!program_.plugin.repeats_steps()) {
      launcher_.queue_steps(job, steps);
      return true;
    }
    const Stopwatch watch;
    const bool goes_on = job.start == MP_START_CONTINUE && paused_paths_ > 0;
    steps.max_calls = call_budget_.for_each_of(goes_on ? paused_paths_ : running);
    steps.paused = paused_.reserve(1);
    clear(steps.paused, sizeof *steps.paused);
    launcher_.queue_steps(job, steps);
    paused_paths_ = paused_.download(1, *stream_)[0];
    if (paused_paths_ > 0) {
      call_budget_.record(watch.seconds());
    }
    return paused_paths_ == 0;
  }

  const PathProgram& program_;
  Resources resources_;
  CudaPool& pool_ = CudaPool::of(resources_);
  std::shared_ptr<Stream> stream_ = pool_.stream();
  KernelLauncher launcher_{program_, resources_, *stream_};
  std::shared_ptr<double> normals_;
  std::shared_ptr<std::uint32_t> queue_;
  std::optional<Bridge> bridge_;
  std::uint32_t refill_steps_ = 8;
  std::uint32_t spare_paths_ = 0;
  CallBudget call_budget_;
  std::uint32_t paused_paths_ = 0;  // by the last launch
  Scratch<std::uint32_t> paused_{pool_};
  Scratch<std::uint32_t> directions_{pool_};
  Scratch<double> weights_{pool_};
  Scratch<PathCounts> path_counts_{pool_};
  Scratch<Series> series_{pool_};
  Scratch<Moments> subtrees_{pool_};
  Scratch<Moments> roots_{pool_};
  Scratch<HistogramTask> tasks_{pool_};
  Scratch<double> island_scratch_{pool_};
};

}  // namespace

NoiseBuffer noise_buffer(const PathProgram& program) {
  constexpr std::uint64_t numbers_per_path = 768;
  const std::uint64_t slots = program.plugin.table().normals_per_step;
  if (program.noise.generator == Generator::philox || program.noise.generator == Generator::fast ||
      slots == 0) {
    return {};
  }
  if (program.noise.generator == Generator::curand) {
    const std::uint64_t steps =
        std::clamp<std::uint64_t>(numbers_per_path / slots, 1, program.grid.steps);
    return {steps * slots, steps};
  }
  const Bridge bridge = bridge_of(program);
  const std::uint64_t blocks = std::max<std::uint64_t>(2, numbers_per_path / slots + 1);
  return blocks >= bridge.blocks ? NoiseBuffer{bridge.blocks * slots}
                                 : NoiseBuffer{blocks * slots, (blocks - 1) * bridge.block_steps};
}

std::unique_ptr<Worker> make_cuda_worker(const PathProgram& program, const Resources& resources,
                                         std::uint64_t stride) {
  return std::make_unique<CudaWorker>(program, resources, stride);
}

}  // namespace manypaths
