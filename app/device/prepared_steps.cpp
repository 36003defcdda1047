#include "device/prepared_steps.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"

namespace manypaths {
namespace {

constexpr std::uint64_t usual_bytes = 64 << 20;
constexpr std::uint64_t max_bytes = std::uint64_t{2} << 30;

class PreparingWorker : public Worker {
 public:
  PreparingWorker(Backend& backend, const PathProgram& program, std::unique_ptr<Worker> worker)
      : backend_(backend),
        program_(program),
        worker_(std::move(worker)),
        steps_(program, &backend) {}

  std::vector<PathCounts> advance(const mp_job& job, std::uint64_t running,
                                  Control& control) override {
    return worker_->advance(supplied(job, job.first_step, running > 0 ? job.end_step : 0), running,
                            control);
  }

  void record(const mp_job& job, const Recording& recording, Control& control) override {
    worker_->record(supplied(job, job.first_step, job.end_step), recording, control);
  }

  // The paths of a splitting step may be at any step.
  void call(const mp_job& job, const mp_call& call) override {
    worker_->call(supplied(job, 0, call.function == MP_CALL_SPLITTING_STEP ? job.last_step : 0),
                  call);
  }

  void copy(const Copy& copy) override { worker_->copy(copy); }
  void clear(void* memory, std::size_t bytes) override { worker_->clear(memory, bytes); }
  std::vector<Moments> reduce(std::span<const Series> series, std::uint64_t paths) override {
    return worker_->reduce(series, paths);
  }
  void count(std::span<const HistogramTask> tasks, std::uint64_t paths) override {
    worker_->count(tasks, paths);
  }
  void gather(const Gather& gather) override { worker_->gather(gather); }
  void interact(const mp_job& job, const Interaction& interaction) override {
    worker_->interact(job, interaction);
  }
  void wait_for_others() override { worker_->wait_for_others(); }

 private:
  mp_job supplied(mp_job job, std::uint64_t first_step, std::uint64_t end_step) {
    if (end_step <= first_step) {
      return job;
    }
    const Range steps{first_step, end_step - first_step};
    if (backend_.uses_host_memory()) {
      steps_.supply(job, steps);
      return job;
    }
    mp_job on_host = with_host_constants(job);
    if (steps_.supply(on_host, steps)) {
      const std::span<const std::byte> bytes = steps_.bytes();
      if (bytes.size() > room_) {
        placed_ = nullptr;
        placed_ = backend_.allocate(room_ = bytes.size());
      }
      worker_->copy({placed_.get(), bytes.data(), bytes.size()});
    }
    job.prepared = on_host.prepared;
    job.prepared.steps = placed_.get();
    return job;
  }

  // The rows that a source has made are on the processor alone.
  mp_job with_host_constants(mp_job job) {
    if (program_.constants_source) {
      fetched_.resize(job.scenarios * job.scenario_rows * program_.pieces_per_row());
      worker_->copy({fetched_.data(), job.constants, fetched_.size() * sizeof(ConstantsPiece)});
    }
    job.constants = program_.constants_source ? fetched_.data() : job.host_constants;
    return job;
  }

  Backend& backend_;
  const PathProgram& program_;
  Memory placed_;  // it outlasts the worker, whose destructor waits for any queued kernel
  std::size_t room_ = 0;
  std::unique_ptr<Worker> worker_;
  PreparedSteps steps_;
  Constants fetched_;
};

}  // namespace

std::uint64_t PreparedSteps::rows_of(const PathProgram& program, const mp_job& job) {
  return program.has_path_rows ? divide_up(job.paths, job.replicates) : 1;
}

std::uint64_t PreparedSteps::max_steps(const PathProgram& program, const mp_job& job) {
  const std::uint64_t bytes =
      job.scenarios * rows_of(program, job) * program.plugin.prepared_bytes();
  return bytes == 0 ? MP_MAX_STEPS : std::max<std::uint64_t>(usual_bytes / bytes, 1);
}

bool PreparedSteps::supply(mp_job& job, Range steps) {
  const std::uint64_t step_bytes = program_.plugin.prepared_bytes();
  if (step_bytes == 0) {
    return false;
  }
  const std::uint64_t rows = rows_of(program_, job);
  const std::size_t pieces = program_.pieces_per_row();
  Constants constants;
  for (std::uint64_t scenario = 0; scenario < job.scenarios; ++scenario) {
    const auto* first =
        static_cast<const ConstantsPiece*>(job.constants) + scenario * job.scenario_rows * pieces;
    constants.insert(constants.end(), first, first + rows * pieces);
  }
  const bool is_new = !steps_.holds(steps) || constants != constants_;
  if (is_new) {
    const Range whole{program_.grid.first_step, program_.grid.steps};
    constants_ = std::move(constants);
    steps_ = whole.holds(steps) && whole.count <= max_steps(program_, job) ? whole : steps;
    try {
      make(job.scenarios * rows);
    } catch (...) {
      steps_ = {};
      throw;
    }
  }
  const std::uint64_t row_bytes = steps_.count * step_bytes;
  job.prepared = {made_.data(), steps_.first, rows > 1 ? row_bytes : 0, rows * row_bytes};
  return is_new;
}

void PreparedSteps::make(std::uint64_t rows) {
  const Plugin& plugin = program_.plugin;
  const std::uint64_t step_bytes = plugin.prepared_bytes();
  const double bytes = static_cast<double>(rows * step_bytes) * static_cast<double>(steps_.count);
  if (bytes > max_bytes) {
    refuse(
        "this method needs what prepare_step gives for {} at once, which takes {}, and the limit "
        "is {}",
        counted(steps_.count, "step"), byte_size(bytes), byte_size(max_bytes));
  }
  made_.resize(divide_up(rows * steps_.count * step_bytes, sizeof(ConstantsPiece)));
  // A population's calendar grows as it goes.
  if (!inputs_ || inputs_->job().last_step != program_.grid.last_step()) {
    inputs_.emplace(program_, nullptr);
  }
  constexpr std::uint64_t share = 256;
  const std::uint64_t shares = divide_up(steps_.count, share);
  const auto work = [&](std::uint64_t i) {
    const std::uint64_t row = i / shares;
    const Range steps = steps_.overlap({steps_.first + i % shares * share, share});
    mp_job job = inputs_->job();
    job.constants = &constants_[row * program_.pieces_per_row()];
    job.first_step = steps.first;
    job.end_step = steps.end();
    std::byte* const place = reinterpret_cast<std::byte*>(made_.data()) +
                             (row * steps_.count + steps.first - steps_.first) * step_bytes;
    mp_message message{};
    plugin.check(plugin.extension<mp_step_preparer>(MP_EXTENSION_PREPARE_STEP)
                     ->prepare(&job, place, &message),
                 message);
  };
  if (backend_ != nullptr) {
    backend_->share_on_host(rows * shares, work);
  } else {
    for (std::uint64_t i = 0; i < rows * shares; ++i) {
      work(i);
    }
  }
}

std::unique_ptr<Worker> make_worker(Backend& backend, const PathProgram& program,
                                    std::uint64_t stride) {
  std::unique_ptr<Worker> worker = backend.make_worker(program, stride);
  if (program.plugin.prepared_bytes() == 0) {
    return worker;
  }
  return std::make_unique<PreparingWorker>(backend, program, std::move(worker));
}

}  // namespace manypaths
