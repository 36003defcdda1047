#include "run/coupled_paths.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "device/jobs.hpp"
#include "device/prepared_steps.hpp"
#include "run/recorder.hpp"

namespace manypaths {
namespace {

bool observes_state(const Plan& plan) {
  return std::ranges::any_of(plan.outputs.columns,
                             [](const Column& c) { return c.from_state && c.observed; });
}

bool shows_state(const Plan& plan) {
  return plan.outputs.saves_state || std::ranges::any_of(plan.outputs.columns, &Column::from_state);
}

std::size_t inner_observations(const PathProgram& program, std::size_t observations_per_job) {
  return program.grid.observe_every == 0 ? 0 : observations_per_job - 1;
}

// A block from a checkpoint, in the layout of this plugin. It has either the declared state's
// numbers or just those in use, as the code that saved it had.
StateBlock in_own_layout(const PlannedModel& model, const Plugin& plugin, const StateBlock& saved) {
  const std::size_t length = saved.status.size() * plugin.doubles_per_number();
  const bool has_all = saved.numbers.size() == total_capacity(model.declared_state) * length;
  StateBlock own{std::vector<double>(total_capacity(plugin.state()) * length), saved.status,
                 saved.steps_taken};
  std::size_t used = 0;
  for (std::size_t i = 0; i < model.declared_state.size(); ++i) {
    const std::vector<std::size_t> from =
        offsets_in_use(model.declared_state[i], model.parameters.lengths);
    const std::vector<std::size_t> to = offsets_in_use(plugin.state()[i], model.parameters.lengths);
    for (std::size_t k = 0; k < to.size(); ++k, ++used) {
      if (const std::size_t first = (has_all ? from[k] : used) * length;
          first + length <= saved.numbers.size()) {
        std::copy_n(&saved.numbers[first], length, &own.numbers[to[k] * length]);
      }
    }
  }
  if (!has_all && saved.numbers.size() != used * length) {
    refuse("the checkpoint is damaged: its states do not fit the model {}", plugin.name());
  }
  return own;
}

}  // namespace

std::uint64_t CoupledPaths::path_bytes(const Plan& plan, const PathProgram& program,
                                       std::size_t observations_per_job) {
  const std::size_t observed_rows =
      program.output_rows() + (observes_state(plan) ? program.state_rows() : 0);
  return 8 * (program.state_rows() + program.output_rows() +
              inner_observations(program, observations_per_job) * observed_rows) +
         9 +
         (program.has_path_rows ? divide_up(program.plugin.prepared_bytes(), program.replicates)
                                : 0);
}

bool CoupledPaths::reads_state(const Backend& backend, const Plan& plan) {
  return plan.model.plugin.repeats_steps() || plan.model.plugin.prepared_bytes() > 0 ||
         shows_state(plan) || plan.sampling.islands > 0 || backend.uses_host_memory();
}

CoupledPaths::CoupledPaths(Backend& backend, const Plan& plan, const PlacedInputs& inputs,
                           std::uint64_t capacity, std::size_t observations_per_job,
                           std::uint64_t stateless_capacity)
    : plan_(plan),
      program_(inputs.program()),
      capacity_(capacity),
      max_paths_(std::max(capacity, stateless_capacity)),
      blank_(inputs.job()),
      reads_state_(reads_state(backend, plan)) {
  blank_.skips_empty_slots =
      shows_state(plan) || plan.methods.traits().duals != DualUse::nothing ? 0 : 1;
  set_strides(capacity_);
  const std::uint64_t with_states = (program_.state_rows() + program_.output_rows()) * stride();
  set_strides(max_paths_);
  worker_ = make_worker(backend, program_, stride());
  const auto allocate = [&]<class Item>(Item*& array, std::size_t rows) {
    if (rows > 0) {
      array = static_cast<Item*>(
          memory_.emplace_back(backend.allocate(rows * stride() * sizeof(Item))).get());
    }
  };
  const std::size_t inner = inner_observations(program_, observations_per_job);
  // Jobs that end at each observation make none on the way. Nor do those of a run that has left its
  // observations out, as a search does.
  blank_.observe_every = inner > 0 ? blank_.observe_every : 0;
  const std::uint64_t numbers = std::max(with_states, program_.output_rows() * stride());
  rows_ =
      static_cast<double*>(memory_.emplace_back(backend.allocate(numbers * sizeof(double))).get());
  lay_out_rows(max_paths_);
  allocate(blank_.status, 1);
  allocate(blank_.steps_taken, 1);
  allocate(blank_.observed_outputs, inner * program_.output_rows());
  allocate(blank_.observed_state, observes_state(plan_) ? inner * program_.state_rows() : 0);
  if (const std::size_t bytes = program_.score_sums() * sizeof(WideSum); bytes > 0) {
    blank_.scores.words =
        static_cast<std::uint64_t*>(memory_.emplace_back(backend.allocate(bytes)).get());
    host_scores_ = backend.uses_host_memory() ? nullptr : backend.allocate_on_host(bytes);
  }
}

void CoupledPaths::set_strides(std::uint64_t paths) {
  blank_.scenario_stride = divide_up(std::min(paths, plan_.sampling.paths), 32) * 32;
  // Rows a power of two apart would share a few cache sets.
  blank_.stride = blank_.scenarios * blank_.scenario_stride + 96;
}

// Lays out the rows for a batch of this many paths.
void CoupledPaths::lay_out_rows(std::uint64_t paths) {
  const bool has_states = paths <= capacity_;
  set_strides(has_states ? capacity_ : max_paths_);
  blank_.state = has_states ? rows_ : nullptr;
  blank_.outputs = rows_ + (has_states ? program_.state_rows() * stride() : 0);
}

void CoupledPaths::begin(Range batch, std::uint64_t step, std::span<const StateBlock> states) {
  lay_out_rows(batch.count);
  job_ = batch_job(program_, blank_, batch);
  job_.start = states.empty() ? MP_START_INIT : MP_START_LOADED;
  job_.first_step = job_.end_step = step << program_.refinement;
  has_advanced_ = is_paused_ = false;
  if (job_.scores.words != nullptr) {
    worker_->clear(job_.scores.words, score_bytes(plan_));
  }
  running_ = job_.scenarios * job_.paths;
  const std::size_t row_bytes = job_.paths * sizeof(double);
  for (std::size_t scenario = 0; scenario < states.size(); ++scenario) {
    std::optional<StateBlock> moved;
    if (states[scenario].numbers.size() != program_.saved_rows() * job_.paths) {
      moved = in_own_layout(plan_.model, program_.plugin, states[scenario]);
    }
    const StateBlock& block = moved ? *moved : states[scenario];
    const mp_job part = part_of(program_, job_, scenario, 0, job_.paths);
    worker_->copy({part.state, block.numbers.data(), row_bytes, program_.saved_rows(),
                   stride() * sizeof(double), row_bytes});
    worker_->copy({part.status, block.status.data(), job_.paths});
    worker_->copy({part.steps_taken, block.steps_taken.data(), row_bytes});
  }
}

std::vector<PathCounts> CoupledPaths::advance_to(std::uint64_t step, Control& control,
                                                 Recorder* recorder) {
  if (std::exchange(has_advanced_, true)) {
    job_.start = MP_START_CONTINUE;
  }
  if (!is_paused_) {
    job_.first_step = std::exchange(job_.end_step, step << program_.refinement);
  }
  if (job_.start == MP_START_INIT && job_.end_step == job_.last_step && !reads_state_) {
    job_.state = nullptr;
  }
  std::vector<PathCounts> path_counts = recorder != nullptr
                                            ? recorder->advance(job_, running_, control)
                                            : worker_->advance(job_, running_, control);
  is_paused_ = path_counts.empty();
  if (is_paused_) {
    return {};
  }
  running_ = 0;
  for (const PathCounts& counts : path_counts) {
    running_ += job_.paths - counts.stopped - counts.failed;
  }
  return path_counts;
}

std::uint64_t CoupledPaths::max_steps() const {
  return std::max<std::uint64_t>(PreparedSteps::max_steps(program_, job_) >> program_.refinement,
                                 1);
}

void CoupledPaths::copy_out(std::vector<StateBlock>& states) {
  const std::size_t row_bytes = job_.paths * sizeof(double);
  for (std::size_t scenario = 0; scenario < job_.scenarios; ++scenario) {
    const mp_job part = part_of(program_, job_, scenario, 0, job_.paths);
    StateBlock& block = states.emplace_back();
    block.numbers.resize(program_.saved_rows() * job_.paths);
    block.status.resize(job_.paths);
    block.steps_taken.resize(job_.paths);
    worker_->copy({block.numbers.data(), part.state, row_bytes, program_.saved_rows(), row_bytes,
                   stride() * sizeof(double)});
    worker_->copy({block.status.data(), part.status, job_.paths});
    worker_->copy({block.steps_taken.data(), part.steps_taken, row_bytes});
  }
}

ScoreSums CoupledPaths::fetch_scores() {
  if (!host_scores_) {
    return read_score_words(plan_, job_.scores.words);
  }
  worker_->copy({host_scores_.get(), job_.scores.words, score_bytes(plan_)});
  return read_score_words(plan_, static_cast<const std::uint64_t*>(host_scores_.get()));
}

std::vector<const double*> CoupledPaths::columns() const {
  std::vector<const double*> rows(plan_.outputs.columns.size());
  std::ranges::transform(plan_.outputs.columns, rows.begin(),
                         [&](const Column& column) { return locate(std::nullopt, 0, column); });
  return rows;
}

const double* CoupledPaths::locate(std::optional<std::uint64_t> inner, std::size_t scenario,
                                   const Column& column) const {
  const double* rows = column.from_state ? blank_.state : blank_.outputs;
  if (inner) {
    rows = column.from_state ? blank_.observed_state + *inner * program_.state_rows() * stride()
                             : blank_.observed_outputs + *inner * program_.output_rows() * stride();
  }
  const std::size_t row = (column.row + 1) * program_.plugin.doubles_per_number() - 1;
  return rows + row * stride() + scenario * blank_.scenario_stride;
}

}  // namespace manypaths
