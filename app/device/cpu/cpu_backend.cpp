#include "device/cpu/cpu_backend.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <manypaths/detail/model/record_buffers.hpp>

#include "core/clock.hpp"
#include "core/errors.hpp"
#include "core/limits.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "core/thread_pool.hpp"
#include "core/wide_vectors.hpp"
#include "device/cpu/processor.hpp"
#include "device/cpu/thread_scores.hpp"
#include "device/cpu/thread_stepper.hpp"
#include "device/cpu/tile_walker.hpp"
#include "device/jobs.hpp"
#include "stats/reduce.hpp"

namespace manypaths {
namespace {

constexpr std::size_t huge_page = 2 << 20;

// Zeroed memory in huge pages, where the system has them. They are quicker to fill, and to write
// across many rows.
Memory allocate_huge_pages(std::size_t bytes) {
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) {
    throw std::bad_alloc();
  }
  madvise(data, bytes, MADV_HUGEPAGE);
  return {data, [bytes](void* mapped) { munmap(mapped, bytes); }};
}

class CpuWorker : public Worker {
 public:
  CpuWorker(const PathProgram& program, int simd, unsigned threads, ThreadPool& pool,
            std::atomic<bool>& found_no_vectors)
      : program_(program),
        pool_(pool),
        found_no_vectors_(found_no_vectors),
        scores_(program, threads) {
    for (unsigned thread = 0; thread < threads; ++thread) {
      walkers_.emplace_back(program, program.plugin, simd);
    }
  }

  void copy(const Copy& copy) override { copy_on_host(copy); }
  void clear(void* memory, std::size_t bytes) override { std::memset(memory, 0, bytes); }

  // A share is one thread's unit of work. Its paths have one scenario, and also one row of
  // constants unless the plugin reads a row for each path.
  std::vector<PathCounts> advance(const mp_job& job, std::uint64_t /*running*/,
                                  Control& control) override {
    const std::uint64_t row_paths = program_.has_path_rows && !program_.plugin.reads_path_rows()
                                        ? std::min(job.replicates, job.paths)
                                        : job.paths;
    const std::uint64_t share = paths_per_share(job.scenarios * job.paths);
    const std::uint64_t row_shares = divide_up(row_paths, share);
    const std::uint64_t shares = job.paths / row_paths * row_shares;
    constexpr double pause_seconds = 0.3;
    const auto records =
        static_cast<int>(job.records.buffers != nullptr ? program_.plugin.records().size() : 0);
    const std::function<bool()> is_late = [&, watch = Stopwatch()] {
      return watch.seconds() > pause_seconds ||
             mp::detail::needs_emptying(job.records.buffers, records);
    };
    std::atomic<bool> is_paused = false;
    pool_.share_out(
        walkers_.size(), job.scenarios * shares, [&](std::size_t thread, std::uint64_t i) {
          const std::uint64_t in_row = i % row_shares * share;
          const std::uint64_t first = i % shares / row_shares * row_paths + in_row;
          const mp_job part = part_of(program_, scores_.for_thread(job, thread), i / shares, first,
                                      std::min(share, row_paths - in_row));
          if (!walkers_[thread].run(part, control, is_late)) {
            is_paused = true;
          }
        });
    scores_.add_to(job, pool_);
    if (is_paused) {
      return {};
    }
    if (program_.plugin.repeats_steps()) {
      control.settled_steps += (job.end_step - job.first_step) * job.paths * job.scenarios;
    }
    // `check` reports on the plain code, and has no remedy for the derivative code.
    if (program_.plugin.doubles_per_number() == 1 &&
        std::ranges::any_of(walkers_, &TileWalker::has_found_no_vectors)) {
      found_no_vectors_ = true;
    }
    std::vector<PathCounts> path_counts(job.scenarios);
    for (std::uint64_t scenario = 0; scenario < job.scenarios; ++scenario) {
      path_counts[scenario] = count_paths(part_of(program_, job, scenario, 0, job.paths));
    }
    return path_counts;
  }

  std::vector<Moments> reduce(std::span<const Series> series, std::uint64_t paths) override {
    const std::uint64_t leaf = program_.leaf;
    const std::uint64_t leaves = divide_up(paths, leaf);
    std::vector<Moments> moments(series.size() * leaves);
    pool_.share_out(walkers_.size(), moments.size(), [&](std::size_t /*thread*/, std::uint64_t i) {
      const Series& one = series[i / leaves];
      const std::uint64_t first = i % leaves * leaf;
      moments[i] = reduce_leaf(one, first / one.group, one.items(std::min(leaf, paths - first)));
    });
    std::vector<Moments> roots(series.size());
    for (std::size_t i = 0; i < series.size(); ++i) {
      roots[i] = merge_leaves(std::span(moments).subspan(i * leaves, leaves));
    }
    return roots;
  }

  void count(std::span<const HistogramTask> tasks, std::uint64_t paths) override {
    pool_.share_out(walkers_.size(), tasks.size(), [&](std::size_t /*thread*/, std::uint64_t i) {
      const HistogramTask& task = tasks[i];
      for (std::uint64_t path = 0; path < paths; ++path) {
        if (const double value = task.values[path]; mp::is_finite(value)) {
          const std::uint32_t cell = cell_of(value, task.edges, task.edge_count);
          ++task.counts[cell];
          if (task.weights != nullptr) {
            add_weight(task, path, cell,
                       [](std::uint64_t* word, std::uint64_t amount) { *word += amount; });
          }
        }
      }
    });
  }

  void gather(const Gather& gather) override {
    pool_.share_out(walkers_.size(), gather.state_rows,
                    [&](std::size_t /*thread*/, std::uint64_t row) {
                      for (std::uint64_t i = 0; i < gather.to.paths; ++i) {
                        gather.copy_number(row, i);
                      }
                    });
    for (std::uint64_t i = 0; i < gather.to.paths; ++i) {
      gather.copy_ending(i);
    }
  }

  void record(const mp_job& job, const Recording& recording, Control& control) override {
    share_paths(job, [&](std::size_t thread, const mp_job& part, std::uint64_t /*scenario*/) {
      walkers_[thread].record(
          part, {recording.steps, recording.rows, recording.states + (part.state - job.state)},
          control);
    });
  }

  void call(const mp_job& job, const mp_call& call) override {
    share_paths(job, [&](std::size_t thread, const mp_job& part, std::uint64_t scenario) {
      mp_call own = call;
      own.given += scenario * call.given_step;
      walkers_[thread].call(part, own);
    });
  }

  void for_each_part(const mp_job& job, const std::function<void(const Part&)>& work) override {
    share_paths(job, MP_TILE_LANES,
                [&](std::size_t thread, const mp_job& tile, std::uint64_t scenario) {
                  ThreadStepper stepper(walkers_[thread]);
                  work({stepper, tile, thread, scenario,
                        static_cast<std::uint64_t>(tile.status - job.status)});
                });
  }

  // An island's scratch stays in its thread's cache.
  void interact(const mp_job& job, const Interaction& interaction) override {
    const std::uint64_t size = interaction.island_size;
    const std::uint64_t stride = (divide_up(size, 8) | 1) * 8;
    scratch_.resize(walkers_.size());
    pool_.share_out(
        walkers_.size(), job.scenarios * divide_up(job.paths, size),
        [&](std::size_t thread, std::uint64_t i) {
          const std::uint64_t scenario = i % job.scenarios;
          Island island = island_of(job, size, scenario, i / job.scenarios);
          scratch_[thread].resize(interaction.scratch_rows * stride);
          island.scratch = scratch_[thread].data();
          island.scratch_stride = stride;
          if (interaction.function != 0) {
            walkers_[thread].call(
                part_of(program_, job, scenario, i / job.scenarios * size, island.size),
                call_of(interaction.function, interaction.given, island.scratch, stride));
          }
          interaction.task.run_on_cpu(interaction.lanes, job, island);
        });
  }

 private:
  void share_paths(const mp_job& job, const auto& work) {
    const std::uint64_t tiles = job.scenarios * job.paths / MP_TILE_LANES / (8 * walkers_.size());
    share_paths(job, MP_TILE_LANES * std::clamp<std::uint64_t>(tiles, 1, 32), work);
  }

  void share_paths(const mp_job& job, std::uint64_t share, const auto& work) {
    const std::uint64_t shares = divide_up(job.paths, share);
    pool_.share_out(walkers_.size(), job.scenarios * shares,
                    [&](std::size_t thread, std::uint64_t i) {
                      const std::uint64_t first = i % shares * share;
                      work(thread,
                           part_of(program_, scores_.for_thread(job, thread), i / shares, first,
                                   std::min(share, job.paths - first)),
                           i / shares);
                    });
    scores_.add_to(job, pool_);
  }

  // Small shares balance the threads. Paths that stop need large ones, to keep their tiles full.
  [[nodiscard]] std::uint64_t paths_per_share(std::uint64_t paths) const {
    const std::uint64_t tiles = divide_up(paths, MP_TILE_LANES * walkers_.size());
    return MP_TILE_LANES * (program_.plugin.can_stop()
                                ? std::clamp<std::uint64_t>(tiles / 2, 1, 128)
                                : std::clamp<std::uint64_t>(tiles / 64, 1, 8));
  }

  const PathProgram& program_;
  ThreadPool& pool_;
  std::atomic<bool>& found_no_vectors_;
  std::vector<TileWalker> walkers_;
  ThreadScores scores_;
  std::vector<std::vector<double>> scratch_;  // of each thread
};

class CpuBackend : public Backend {
 public:
  CpuBackend(const Workload& work, int simd, unsigned threads, ThreadPool& pool)
      : work_(work), simd_(simd), threads_(threads), pool_(pool) {}

  [[nodiscard]] std::string name() const override { return "cpu"; }
  [[nodiscard]] std::string device() const override {
    return fmt::format("{}, {}, {}", processor_name(), simd_names[simd_],
                       counted(threads_, "thread"));
  }
  [[nodiscard]] std::uint64_t features(const PathProgram& program) const override {
    return cpu_features(program);
  }
  [[nodiscard]] bool uses_host_memory() const override { return true; }
  [[nodiscard]] bool leaves_vectors_idle() const override {
    return simd_ != MP_SIMD_SCALAR && found_no_vectors_;
  }

  // A job ends at each observation time, so the CPU never observes within a job.
  [[nodiscard]] DeviceLimits limits() const override {
    // These sizes make a typical batch one job. They keep the copying of states cheap beside the
    // stepping, and the outputs in cache until they are reduced.
    const std::uint64_t thread_paths = std::min<std::uint64_t>(
        program_.plugin.can_stop() || program_.grid.steps < 1000 ? 32768 : 8192,
        (2 << 20) / (program_.state_rows() + 2 * program_.output_rows()));
    // A step that draws on demand may take any time.
    const double opening = program_.plugin.draws_on_demand() ? 0x1p10 : 0x1p21;
    return {1,
            threads_ * std::max<std::uint64_t>({thread_paths, program_.score_sums(),
                                                work_.has_islands ? program_.leaf : 0}),
            std::uint64_t{256} << 20,
            memory_ / 4,
            0,
            1,
            {0.2, threads_ * opening, threads_ * std::uint64_t{MP_TILE_LANES}, MP_MAX_STEPS},
            threads_};
  }

  Memory allocate(std::size_t bytes) override {
    if (bytes >= 2 * huge_page) {
      return allocate_huge_pages(divide_up(bytes, huge_page) * huge_page);
    }
    const auto array = std::make_shared<AlignedArray<std::byte>>(bytes);
    return {array, array->data()};
  }
  Memory allocate_on_host(std::size_t bytes) override { return allocate(bytes); }
  std::shared_ptr<const void> place(std::span<const std::byte> data) override {
    return {Memory(), data.data()};
  }

  void share_on_host(std::uint64_t items, const std::function<void(std::uint64_t)>& work) override {
    pool_.share_out(threads_, items, [&](std::size_t /*thread*/, std::uint64_t i) { work(i); });
  }

  std::unique_ptr<Worker> make_worker(const PathProgram& program,
                                      std::uint64_t /*stride*/) override {
    return std::make_unique<CpuWorker>(program, simd_, threads_, pool_, found_no_vectors_);
  }

 private:
  const Workload& work_;
  const PathProgram& program_ = work_.programs[0];
  int simd_;
  unsigned threads_;
  ThreadPool& pool_;
  std::atomic<bool> found_no_vectors_ = false;
  // Measured after the constants were allocated. The 2 are further threads that hold batches.
  std::uint64_t memory_ = available_memory(threads_ + 2);
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(const Workload& work, const Resources& resources) {
  const int simd = instruction_set(resources);
  if (simd > best_simd()) {
    refuse("--simd is {}, but this processor has at most {}", simd_names[simd],
           simd_names[best_simd()]);
  }
  return std::make_unique<CpuBackend>(work, work.programs[0].plugin.widest_simd(simd),
                                      resources.thread_count(), resources.pools->threads);
}

}  // namespace manypaths
