// What the driver asks of a processor.
#pragma once

#include <manypaths/abi.h>

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "plugin/simulation.hpp"
#include "stats/moments.hpp"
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

// Paths [first, first + count) of the run, counted from its first path. A batch is one subtree of
// the reduction.
struct Batch {
  std::uint64_t first;
  std::uint64_t count;
};

struct BatchResult {
  Tally tally;
  std::vector<Moments> moments;  // one a column, if the run reduces
  // In the slot's host memory. The columns are there if the run stores paths; status and
  // steps_taken also if a path failed.
  std::vector<const double*> columns;
  const std::uint8_t* status = nullptr;
  const std::int64_t* steps_taken = nullptr;
};

// Shared between the driver and the batches in flight.
struct Control {
  std::atomic<std::uint64_t> settled_steps = 0;  // taken, or saved by a path that ended early
  std::atomic<bool> cancelled = false;           // the batch may return at once, with any result
};

class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual std::string device() const = 0;
  [[nodiscard]] virtual std::uint64_t batch_size() const = 0;

  // How many calls of run should be under way at once, each in its own slot. There is one more
  // slot than this, for the batch that is being written.
  [[nodiscard]] virtual unsigned concurrency() const = 0;
  virtual BatchResult run(unsigned slot, Batch batch, Control& control) = 0;
};

// The paths a batch: the user's choice or else `preferred`, no more than the run or the memory
// needs, as a power of two and at least one leaf.
std::uint64_t choose_batch_size(const Simulation& simulation, std::uint64_t asked,
                                std::uint64_t preferred, std::uint64_t most_in_memory);

// The features that select a run's kernel.
std::uint64_t kernel_features(const Resources& resources, Generator generator);

// The job of a whole batch, still without its arrays.
mp_job make_job(const Simulation& simulation, Batch batch, std::uint64_t features);

// Where a column's values lie in a job's arrays.
const double* column_of(const mp_job& job, const Column& column);

}  // namespace manypaths
