#include "run/population.hpp"

#include <algorithm>
#include <manypaths/math/basic.hpp>
#include <numeric>

#include "core/arithmetic.hpp"
#include "core/clock.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "device/jobs.hpp"
#include "device/placement.hpp"
#include "device/prepared_steps.hpp"

namespace manypaths {

Population::Population(Plan plan, const Resources& resources)
    : plan_(std::move(plan)),
      resources_(with_pools(resources, plan_.model.plugin)),
      work_(plan_.workload()),
      backend_(choose_backend(work_, resources_, why_not_gpu_)),
      limits_(backend_->limits()),
      sizer_(limits_.launches),
      inputs_(work_.programs[0], backend_.get()),
      step_(plan_.grid.first_step) {
  const DefaultArithmetic arithmetic;
  take(allocate(plan_.sampling.paths));
  if (plan_.inputs.initial) {
    std::vector<std::uint64_t> numbers(paths());
    std::iota(numbers.begin(), numbers.end(), plan_.sampling.first_path);
    StateBlock block = std::exchange(plan_.inputs.initial, {})->read(0, numbers);
    work_.programs[0].initial.reset();
    copy(live_, {paths(), block.numbers.data(), block.status.data(), block.steps_taken.data()});
    return;
  }
  mp_job job = job_on(live_);
  job.start = MP_START_INIT;
  Control control;
  worker_->advance(job, paths(), control);
}

Population::OwnedArrays Population::allocate(std::uint64_t paths) {
  const std::uint64_t rows = plan_.state_rows();
  const std::uint64_t path_bytes =
      2 * (8 * rows + 9) + 8 * plan_.output_rows() + limits_.extra_path_bytes;
  const std::uint64_t most = std::min(max_job_paths, 3 * limits_.max_slot_bytes / path_bytes);
  if (paths == 0 || paths > most) {
    refuse("at {} a path, there is room for 1 to {} here, and not for {}",
           counted(path_bytes, "byte"), counted(most, "path"), with_commas(paths));
  }
  OwnedArrays arrays{{paths, nullptr, nullptr, nullptr}, resources_.pools, {}};
  const auto add = [&]<class Item>(Item*& array, std::uint64_t count) {
    array = static_cast<Item*>(
        arrays.memory.emplace_back(backend_->allocate(count * sizeof(Item))).get());
  };
  add(arrays.state, rows * paths);
  add(arrays.status, paths);
  add(arrays.steps_taken, paths);
  return arrays;
}

// Nothing changes unless all that goes with the arrays can be had.
void Population::take(OwnedArrays arrays) {
  OwnedArrays spare = allocate(arrays.paths);
  Memory outputs = backend_->allocate(plan_.output_rows() * arrays.paths * sizeof(double));
  worker_ = make_worker(*backend_, work_.programs[0], arrays.paths);
  live_ = std::move(arrays);
  spare_ = std::move(spare);
  outputs_ = std::move(outputs);
}

// On a GPU, the tables' index has an entry for each step up to the last.
void Population::extend_to(std::uint64_t last_step) {
  work_.programs[0].grid.steps = last_step - plan_.grid.first_step;
  inputs_ = PlacedInputs(work_.programs[0], backend_.get(), &inputs_);
}

// A job that takes no step, and so only observes.
mp_job Population::job_on(const PathArrays& arrays) const {
  mp_job job = batch_job(work_.programs[0], inputs_.job(), {0, arrays.paths});
  job.start = MP_START_LOADED;
  job.first_step = job.end_step = step_;
  job.stride = job.scenario_stride = arrays.paths;
  job.state = arrays.state;
  job.status = arrays.status;
  job.steps_taken = arrays.steps_taken;
  job.outputs = static_cast<double*>(outputs_.get());
  return job;
}

void Population::copy(const PathArrays& to, const PathArrays& from) {
  worker_->copy({to.state, from.state, plan_.state_rows() * to.paths * sizeof(double)});
  worker_->copy({to.status, from.status, to.paths});
  worker_->copy({to.steps_taken, from.steps_taken, to.paths * sizeof(std::int64_t)});
}

template <class Item>
std::vector<Item> Population::download(const Item* array, std::uint64_t count) {
  std::vector<Item> items(count);
  worker_->copy({items.data(), array, count * sizeof(Item)});
  return items;
}

void Population::wait_for_others() {
  if (is_shared_) {
    worker_->wait_for_others();
  }
}

// A list that has overflowed has the size NaN until its path fails, and its code expects that.
void Population::check_lists(const std::function<std::vector<double>(std::size_t)>& row) {
  if (list_sizes(plan_.model.plugin.state()).empty()) {
    return;
  }
  const auto sizes = [&](std::size_t number) {
    std::vector<double> values = row(number);
    std::ranges::replace_if(values, mp::is_nan, 0);
    return values;
  };
  check_list_sizes(plan_.model.plugin, download(live_.status, paths()), sizes,
                   [](std::size_t index) { return fmt::format("path {}", index); });
}

void Population::take_changes_of_others() {
  wait_for_others();
  if (is_shared_) {
    check_lists([&](std::size_t row) { return read_state({row, 1}); });
  }
}

// No job ends at its own last step, where a path with an output that is not finite would fail.
void Population::advance(std::uint64_t steps, const std::stop_token& stop,
                         const ProgressCallback& progress) {
  const DefaultArithmetic arithmetic;
  const std::uint64_t most = plan_.max_steps();
  if (steps >= most - step_) {
    refuse("the paths are at step {}, and their random numbers run out at step {}",
           with_commas(step_), with_commas(most));
  }
  take_changes_of_others();
  const std::uint64_t first = step_;
  const std::uint64_t last = first + steps;
  if (last >= work_.programs[0].grid.last_step()) {
    extend_to(std::min(most, last + last / 2 + 1));
  }
  mp_job job = job_on(live_);
  double job_steps = sizer_.opening(paths());
  for (std::uint64_t running = paths(); step_ < last; job.start = MP_START_CONTINUE) {
    throw_if_stopped(stop);
    job.first_step = step_;
    const std::uint64_t limit =
        std::min(last, step_ + PreparedSteps::max_steps(work_.programs[0], job));
    job.end_step = running == 0 ? last : sizer_.end_of_job(step_, limit, job_steps);
    Control control;
    const Stopwatch watch;
    const PathCounts counts = worker_->advance_whole(job, running, control)[0];
    running = paths() - counts.stopped - counts.failed;
    job_steps = sizer_.adjusted(job_steps, job.end_step - step_, watch.seconds());
    if (running == paths()) {
      sizer_.learn(paths(), job_steps);
    }
    step_ = job.end_step;
    progress(
        {0, static_cast<double>((step_ - first) * paths()), static_cast<double>(steps * paths())});
  }
}

Observation Population::observe(bool with_outputs) {
  const DefaultArithmetic arithmetic;
  take_changes_of_others();
  copy(spare_, live_);
  mp_job job = job_on(spare_);
  job.last_step = step_;
  Control control;
  worker_->advance(job, paths(), control);
  Observation seen{{}, download(job.status, paths()), download(job.steps_taken, paths())};
  if (with_outputs) {
    seen.outputs.resize(plan_.outputs.columns.size() * paths());
    double* next = seen.outputs.data();
    for (const Column& column : plan_.outputs.columns) {
      worker_->copy({std::exchange(next, next + paths()),
                     (column.from_state ? job.state : job.outputs) + column.row * paths(),
                     paths() * sizeof(double)});
    }
  }
  return seen;
}

std::vector<double> Population::read_state(Range rows) {
  wait_for_others();
  return download(live_.state + rows.first * paths(), rows.count * paths());
}

void Population::write_state(Range rows, std::span<const double> values) {
  if (!Range{0, plan_.state_rows()}.holds(rows) || values.size() != rows.count * paths()) {
    refuse("the state has {} for each of {}", counted(plan_.state_rows(), "number"),
           counted(paths(), "path"));
  }
  const std::vector<double> present =
      std::ranges::all_of(values, mp::is_finite) ? std::vector<double>{} : read_state(rows);
  for (std::size_t i = 0; i < present.size(); ++i) {
    if (!mp::is_finite(values[i]) && mp::is_finite(present[i])) {
      refuse("path {}: {} is {}, but must be finite; to copy paths that have failed, select them",
             i % paths(), plan_.model.state_names[rows.first + i / paths()], values[i]);
    }
  }
  check_lists([&](std::size_t row) {
    const auto part = rows.holds({row, 1}) ? values.subspan((row - rows.first) * paths(), paths())
                                           : std::span<const double>{};
    return part.empty() ? read_state({row, 1}) : std::vector(part.begin(), part.end());
  });
  wait_for_others();
  worker_->copy({live_.state + rows.first * paths(), values.data(), values.size_bytes()});
}

void Population::select(std::span<const std::uint32_t> indices) {
  if (plan_.inputs.path_parameters) {
    refuse(
        "under --path-params, each path keeps its row of parameters, so paths cannot be selected");
  }
  if (std::ranges::any_of(indices, [&](std::uint32_t index) { return index >= paths(); })) {
    refuse("an index is beyond the {}", counted(paths(), "path"));
  }
  wait_for_others();
  OwnedArrays resized = indices.size() == paths() ? OwnedArrays{} : allocate(indices.size());
  const Memory placed = backend_->allocate(indices.size_bytes());
  worker_->copy({placed.get(), indices.data(), indices.size_bytes()});
  worker_->gather({resized.paths > 0 ? resized : spare_, live_, plan_.state_rows(),
                   static_cast<const std::uint32_t*>(placed.get())});
  if (resized.paths > 0) {
    take(std::move(resized));
  } else {
    copy(live_, spare_);  // and not a swap, since the state may be shared
  }
}

std::uint64_t Population::restart_stopped() {
  std::vector<std::uint8_t> status = download(live_.status, paths());
  std::vector<std::int64_t> steps_taken = download(live_.steps_taken, paths());
  std::uint64_t restarted = 0;
  for (std::uint64_t i = 0; i < paths(); ++i) {
    if (status[i] == MP_STOPPED) {
      status[i] = MP_RUNNING;
      steps_taken[i] = static_cast<std::int64_t>(step_);
      ++restarted;
    }
  }
  worker_->copy({live_.status, status.data(), paths()});
  worker_->copy({live_.steps_taken, steps_taken.data(), paths() * sizeof(std::int64_t)});
  return restarted;
}

std::shared_ptr<double> Population::share_state() {
  is_shared_ = true;
  return {std::make_shared<OwnedArrays>(live_), live_.state};
}

}  // namespace manypaths
