#include "backend/cpu/cpu_backend.hpp"

#include <algorithm>
#include <future>

#include "backend/cpu/processor.hpp"
#include "backend/cpu/tile_walker.hpp"

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "stats/reduce.hpp"

namespace manypaths {
namespace {

// Calls work(thread, item) for every item below `items`, each thread taking the next one free.
void share_out(std::size_t threads, std::uint64_t items, const auto& work) {
  std::atomic<std::uint64_t> next = 0;
  const auto take_items = [&](std::size_t thread) {
    for (std::uint64_t item = next++; item < items; item = next++) {
      work(thread, item);
    }
  };
  std::vector<std::future<void>> helpers;
  for (std::size_t thread = 1; thread < std::min<std::uint64_t>(threads, items); ++thread) {
    helpers.push_back(std::async(std::launch::async, take_items, thread));
  }
  take_items(0);
  for (std::future<void>& helper : helpers) {
    helper.get();
  }
}

// The part of a job that starts at its path `first`.
mp_job part_of(mp_job job, std::uint64_t first, std::uint64_t most_paths) {
  job.first_path += first;
  job.paths = std::min(most_paths, job.paths - first);
  job.state += first;
  job.outputs += first;
  job.status += first;
  job.steps_taken += first;
  return job;
}

class CpuBackend : public Backend {
 public:
  CpuBackend(const Simulation& simulation, const Resources& resources, int simd)
      : simulation_(simulation), simd_(simd) {
    const unsigned threads = resources.threads != 0 ? resources.threads : available_cores();
    const std::uint64_t path_bytes = 8 * (simulation.state_rows() + simulation.output_rows()) + 9;
    constexpr std::uint64_t slot_bytes = 256 << 20;
    batch_size_ = choose_batch_size(simulation, resources.batch, threads * std::uint64_t{32768},
                                    slot_bytes / path_bytes);
    // Rows a power of two apart would share a few cache sets.
    stride_ = divide_up(std::min(batch_size_, simulation.paths), 8) * 8 + 72;
    for (unsigned thread = 0; thread < threads; ++thread) {
      walkers_.emplace_back(simulation, simd);
    }
    for (int slot = 0; slot < (simulation.paths > batch_size_ ? 2 : 1); ++slot) {
      slots_.push_back({AlignedArray<double>(simulation.state_rows() * stride_),
                        AlignedArray<double>(simulation.output_rows() * stride_),
                        AlignedArray<std::uint8_t>(stride_), AlignedArray<std::int64_t>(stride_)});
    }
  }

  [[nodiscard]] std::string name() const override { return "cpu"; }
  [[nodiscard]] std::string device() const override {
    return fmt::format("{}, {}, {}", processor_name(), simd_names[simd_],
                       counted(walkers_.size(), "thread"));
  }
  [[nodiscard]] std::uint64_t batch_size() const override { return batch_size_; }
  [[nodiscard]] unsigned concurrency() const override { return 1; }

  BatchResult run(unsigned slot, Batch batch, Control& control) override {
    mp_job job = make_job(simulation_, batch, MP_FEATURE_CPU);
    job.stride = stride_;
    job.state = slots_[slot].state.data();
    job.outputs = slots_[slot].outputs.data();
    job.status = slots_[slot].status.data();
    job.steps_taken = slots_[slot].steps_taken.data();

    const std::uint64_t share = paths_per_share(batch.count);
    share_out(walkers_.size(), divide_up(batch.count, share),
              [&](std::size_t thread, std::uint64_t i) {
                walkers_[thread].run(part_of(job, i * share, share), control);
              });

    BatchResult result{.tally = tally(job),
                       .moments = {},
                       .columns = {},
                       .status = job.status,
                       .steps_taken = job.steps_taken};
    for (const Column& column : simulation_.columns) {
      result.columns.push_back(column_of(job, column));
    }
    if (simulation_.reduces) {
      result.moments = reduce(result.columns, batch.count);
    }
    return result;
  }

 private:
  struct Slot {
    AlignedArray<double> state;
    AlignedArray<double> outputs;
    AlignedArray<std::uint8_t> status;
    AlignedArray<std::int64_t> steps_taken;
  };

  // Small shares balance the threads. Paths that stop need large ones, to keep their tiles full.
  [[nodiscard]] std::uint64_t paths_per_share(std::uint64_t paths) const {
    const std::uint64_t tiles = divide_up(paths, MP_TILE_LANES * walkers_.size());
    return MP_TILE_LANES * (simulation_.plugin.can_stop()
                                ? std::clamp<std::uint64_t>(tiles / 2, 1, 128)
                                : std::clamp<std::uint64_t>(tiles / 16, 1, 8));
  }

  static Tally tally(const mp_job& job) {
    Tally total;
    for (std::uint64_t i = 0; i < job.paths; ++i) {
      total += {job.status[i] == MP_STOPPED ? 1U : 0U, job.status[i] == MP_FAILED ? 1U : 0U,
                static_cast<std::uint64_t>(job.steps_taken[i])};
    }
    return total;
  }

  [[nodiscard]] std::vector<Moments> reduce(const std::vector<const double*>& columns,
                                            std::uint64_t paths) const {
    const std::uint64_t leaves = divide_up(paths, leaf_paths);
    std::vector<Moments> leaf_moments(columns.size() * leaves);
    share_out(walkers_.size(), leaf_moments.size(), [&](std::size_t /*thread*/, std::uint64_t i) {
      const std::uint64_t first = i % leaves * leaf_paths;
      leaf_moments[i] = reduce_leaf(
          {columns[i / leaves] + first, std::min<std::uint64_t>(leaf_paths, paths - first)});
    });
    std::vector<Moments> roots;
    for (std::size_t column = 0; column < columns.size(); ++column) {
      TreeMerger tree;
      for (std::uint64_t leaf = 0; leaf < leaves; ++leaf) {
        tree.add(leaf_moments[column * leaves + leaf]);
      }
      roots.push_back(tree.root());
    }
    return roots;
  }

  const Simulation& simulation_;
  int simd_;
  std::uint64_t batch_size_;
  std::uint64_t stride_;
  std::vector<TileWalker> walkers_;
  std::vector<Slot> slots_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(const Simulation& simulation,
                                          const Resources& resources) {
  const int simd = resources.simd.value_or(best_simd());
  if (simd > best_simd()) {
    refuse("--simd is {}, but this processor has at most {}", simd_names[simd],
           simd_names[best_simd()]);
  }
  return std::make_unique<CpuBackend>(simulation, resources, simulation.plugin.widest_simd(simd));
}

}  // namespace manypaths
