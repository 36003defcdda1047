// What the engine asks of a processor: memory, and a few kinds of work on it.
#pragma once

#include <manypaths/abi.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "core/events.hpp"
#include "core/memo.hpp"
#include "core/thread_pool.hpp"
#include "device/gather.hpp"
#include "device/interaction.hpp"
#include "device/launch_sizer.hpp"
#include "device/path_program.hpp"
#include "device/resources.hpp"
#include "stats/path_counts.hpp"
#include "stats/series.hpp"

namespace manypaths {

class CudaPool;

// What outlasts a run, so that the next one starts quickly.
struct Pools {
  ThreadPool threads;
  Memo trial_answers;
  std::set<std::string> advice_given;
  std::map<int, std::shared_ptr<CudaPool>> gpus;  // by device, made at first use
};

// What a run may use, and for how long.
struct Resources : ResourceChoices {
  std::shared_ptr<Pools> pools{};  // if null, each engine has its own
  std::stop_token stop{};
  const Events* events = nullptr;  // that hear of any compiling
};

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

// Copies of the first rows of a job's states, at some steps on its way.
struct Recording {
  std::span<const std::uint64_t> steps;  // rising, and the last is the job's end
  std::size_t rows;
  double* states;  // [step][row][path], with the job's stride; those of ended paths mean nothing
};

// A call in which all scenarios are given the same numbers.
inline mp_call call_of(std::uint64_t function, const double* given, double* results = nullptr,
                       std::uint64_t stride = 0) {
  return {function, given, results, stride, 0, 1, 0};
}

// A stepper takes paths through a model's code, in the order of the calls. A call's results for the
// host are complete when it returns.
class Stepper {
 public:
  Stepper() = default;
  Stepper(const Stepper&) = delete;
  Stepper& operator=(const Stepper&) = delete;
  virtual ~Stepper() = default;

  virtual void copy(const Copy& copy) = 0;
  virtual void clear(void* memory, std::size_t bytes) = 0;

  // Carries out the job, and fills in any tape, and its observations of paths that have ended.
  // `running` counts the paths that have not ended. Returns one set of counts a scenario.
  //
  // Steps that repeat may take any time. A long job of such steps is therefore paused, and returns
  // no counts. It goes on when it is given again, with MP_START_CONTINUE.
  virtual std::vector<PathCounts> advance(const mp_job& job, std::uint64_t running,
                                          Control& control) = 0;

  // Calls advance until the job has ended. It returns no counts only if it was cancelled.
  std::vector<PathCounts> advance_whole(mp_job job, std::uint64_t running, Control& control) {
    std::vector<PathCounts> counts = advance(job, running, control);
    for (job.start = MP_START_CONTINUE; counts.empty() && !control.cancelled;) {
      counts = advance(job, running, control);
    }
    return counts;
  }

  // One of the model's functions that keeps its results in the job's own arrays.
  virtual void call(const mp_job& job, const mp_call& call) = 0;
};

// A part is some of a job's paths, with the stepper that is to run them.
struct Part {
  Stepper& stepper;
  mp_job job;
  std::size_t thread = 0;
  std::uint64_t scenario = 0;     // of the first path
  std::uint64_t first_entry = 0;  // where that path lies in the whole job's rows
};

// A worker steps, reduces and resamples one batch at a time.
class Worker : public Stepper {
 public:
  // This serves work that goes over the same paths many times. A CPU calls `work` for each tile,
  // from several threads at once. A GPU calls it once, for the whole job.
  virtual void for_each_part(const mp_job& job, const std::function<void(const Part&)>& work) {
    work({*this, job});
  }

  virtual std::vector<Moments> reduce(std::span<const Series> series, std::uint64_t paths) = 0;
  virtual void count(std::span<const HistogramTask> tasks, std::uint64_t paths) = 0;
  virtual void gather(const Gather& gather) = 0;

  // Carries out a job of one scenario on plain noise.
  virtual void record(const mp_job& job, const Recording& recording, Control& control) = 0;

  virtual void interact(const mp_job& job, const Interaction& interaction) = 0;

  // Waits for what other libraries in this process have queued on the processor.
  virtual void wait_for_others() {}
};

// The sizes of the batches and launches that suit a processor.
struct DeviceLimits {
  unsigned concurrency;            // batches under way at once
  std::uint64_t batch_paths;       // over all scenarios
  std::uint64_t slot_bytes;        // the memory of one batch: as wished,
  std::uint64_t max_slot_bytes;    // and at the very most
  std::uint64_t extra_path_bytes;  // that the worker needs itself
  std::size_t observations_per_job;
  LaunchLimits launches;
  // Worker::for_each_part gives tiles to this many threads. It is 0 if a job stays whole.
  unsigned tile_threads = 0;
  // This replaces batch_paths for a batch that takes all its steps in one job and stores no state.
  std::uint64_t stateless_paths = 0;
  unsigned finishing_batches = 1;  // that the host may be writing beside those under way
};

class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual std::string device() const = 0;
  [[nodiscard]] virtual std::uint64_t features(const PathProgram& program) const = 0;
  [[nodiscard]] virtual DeviceLimits limits() const = 0;
  [[nodiscard]] virtual bool uses_host_memory() const = 0;

  // Whether the jobs so far have shown that a processor with vectors must step one path at a time.
  [[nodiscard]] virtual bool leaves_vectors_idle() const { return false; }

  // The processor's memory, zeroed; and host memory that it copies to quickly.
  virtual Memory allocate(std::size_t bytes) = 0;
  virtual Memory allocate_on_host(std::size_t bytes) = 0;

  // Read-only data, where jobs can read it. The result may be the data itself, which must last.
  virtual std::shared_ptr<const void> place(std::span<const std::byte> data) = 0;

  // Calls work(i) for each i below `items`, on the run's threads of the host.
  virtual void share_on_host(std::uint64_t items,
                             const std::function<void(std::uint64_t)>& work) = 0;

  // Makes a worker for the program's jobs, whose rows are `stride` long.
  virtual std::unique_ptr<Worker> make_worker(const PathProgram& program, std::uint64_t stride) = 0;
};

}  // namespace manypaths
