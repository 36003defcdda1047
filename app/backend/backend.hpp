// What the engine asks of a processor: memory, and five kinds of work on it.
#pragma once

#include <manypaths/abi.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backend/pace.hpp"
#include "plugin/simulation.hpp"
#include "stats/series.hpp"
#include "stats/tally.hpp"

namespace manypaths {

enum class BackendKind : std::uint8_t { automatic, cuda, cpu };
enum class ParamsMemory : std::uint8_t { global, zero_copy, constant };

// How a run is carried out. None of it changes a result.
struct Resources {
  BackendKind kind = BackendKind::automatic;
  int device = 0;
  unsigned block_size = 0;  // 0, here and below, leaves the choice to the back end
  unsigned threads = 0;
  std::uint64_t batch = 0;
  ParamsMemory params_memory = ParamsMemory::global;
  std::optional<int> simd;
};

inline std::uint64_t noise_feature(Generator generator) {
  return generator == Generator::fast ? MP_FEATURE_FAST_NOISE : 0;
}

// The features that select a run's kernel.
std::uint64_t kernel_features(const Resources& resources, Generator generator,
                              const Estimator& estimator, bool path_rows);

// The same for one leg, whose plugin has GPU code.
std::uint64_t kernel_of(const Simulation& leg, const Resources& resources);

// Shared between the driver and the batches in flight.
struct Control {
  std::atomic<std::uint64_t> settled_steps = 0;  // taken, or saved by a path that ended early
  std::atomic<bool> cancelled = false;           // the batch may return at once, with any result
};

using Memory = std::shared_ptr<void>;

// `rows` pieces of `bytes` each, between the host's memory and the processor's.
struct Copy {
  void* to;
  const void* from;
  std::size_t bytes;
  std::size_t rows = 1;
  std::size_t to_pitch = 0;
  std::size_t from_pitch = 0;
};

// Works on one batch at a time. Every call returns when its work is done.
class Worker {
 public:
  Worker() = default;
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  virtual ~Worker() = default;

  virtual void copy(const Copy& copy) = 0;
  virtual void clear(void* memory, std::size_t bytes) = 0;

  // Carries out the job, and fills in its observations of paths that have ended. `running` of its
  // paths have not. Returns one tally a scenario.
  virtual std::vector<Tally> advance(const mp_job& job, std::uint64_t running,
                                     Control& control) = 0;

  virtual std::vector<Moments> reduce(std::span<const Series> series, std::uint64_t paths) = 0;
  virtual void count(std::span<const HistogramTask> tasks, std::uint64_t paths) = 0;
};

// How a processor likes its work cut up.
struct Appetite {
  unsigned concurrency;            // batches under way at once
  std::uint64_t batch_paths;       // over all scenarios
  std::uint64_t slot_bytes;        // the memory of one batch: as wished,
  std::uint64_t most_slot_bytes;   // and at the very most
  std::uint64_t extra_path_bytes;  // that the worker needs itself
  std::size_t observations_per_job;
  Tempo tempo;
};

class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual std::string device() const = 0;
  [[nodiscard]] virtual std::uint64_t features(const Simulation& leg) const = 0;
  [[nodiscard]] virtual Appetite appetite() const = 0;
  [[nodiscard]] virtual bool uses_host_memory() const = 0;

  // The processor's memory, zeroed; and host memory that it copies to quickly.
  virtual Memory allocate(std::size_t bytes) = 0;
  virtual Memory allocate_on_host(std::size_t bytes) = 0;

  // Read-only data, where the leg's jobs can read it. The result may be the data itself, which must
  // last.
  virtual std::shared_ptr<const void> place(const Simulation& leg,
                                            std::span<const std::byte> data) = 0;

  // For the leg's jobs, whose rows are `stride` long.
  virtual std::unique_ptr<Worker> make_worker(const Simulation& leg, std::uint64_t stride) = 0;
};

}  // namespace manypaths
