#include "device/cpu/tile_walker.hpp"

#include <algorithm>
#include <bit>
#include <manypaths/detail/cpu/lanes.hpp>
#include <numeric>

#include "core/clock.hpp"
#include "core/wide_vectors.hpp"
#include "device/states.hpp"

namespace manypaths {
namespace {

std::uint64_t next_check(std::uint64_t step) {
  return (step / MP_FINITE_CHECK_STEPS + 1) * MP_FINITE_CHECK_STEPS;
}

}  // namespace

TileWalker::TileWalker(const PathProgram& program, const Plugin& plugin, int simd)
    : plugin_(plugin),
      code_(*plugin_.cpu_code(simd)),
      state_rows_(program.state_rows()),
      held_rows_(plugin_),
      // Under Sobol, each gathering is costly: it walks the Brownian bridge from its root again.
      regathers_often_(program.noise.generator != Generator::sobol),
      is_vectorised_(code_.is_scalar != 0 ? std::optional(false) : std::nullopt),
      noise_(program, simd),
      queue_(plugin.repeats_steps() ? std::make_unique<LaneQueue>(program, plugin, simd) : nullptr),
      state_(state_rows_ * MP_TILE_LANES * sizeof(double)) {}

// A tile goes through the whole job, unless paths can stop and their states are small enough to be
// worth gathering again.
bool TileWalker::run(const mp_job& job, Control& control, const std::function<bool()>& is_late) {
  if (queue_) {
    return run_queued(job, [&] { return control.cancelled || (is_late && is_late()); });
  }
  constexpr std::size_t small_state = 96;
  const bool regathers =
      plugin_.can_stop() &&
      (job.skips_empty_slots != 0 ? held_rows_.fixed_rows() : state_rows_) <= small_state;
  start(job);
  GatherInterval interval = first_interval_;
  for (std::uint64_t step = job.first_step; step < job.end_step && !control.cancelled;) {
    const std::size_t before = running_.size();
    const std::uint64_t end =
        regathers && before > 0 ? std::min(interval.end_after(step), job.end_step) : job.end_step;
    advance(job, {step, end - step}, &control);
    if (regathers && regathers_often_) {
      interval.record(end - step, before, running_.size(), !has_found_no_vectors());
      first_interval_ = step == job.first_step ? interval : first_interval_;
    }
    control.settled_steps.fetch_add((end - step) * job.paths, std::memory_order_relaxed);
    step = end;
  }
  finish(job);
  return true;
}

bool TileWalker::run_queued(const mp_job& job, const std::function<bool()>& should_pause) {
  start(job);
  const bool has_work = std::ranges::any_of(running_, [&](std::uint32_t path) {
    return whole_steps(job.steps_taken[path]) < job.end_step;
  });
  if (!has_work && job.start == MP_START_CONTINUE && job.first_step < job.end_step) {
    return true;  // it had finished before a pause
  }
  if (has_work &&
      (should_pause() ||
       !advance_queued(job, {job.first_step, job.end_step - job.first_step}, should_pause))) {
    return false;
  }
  finish(job);
  return true;
}

// After a pause, some paths are ahead of the others.
bool TileWalker::advance_queued(const mp_job& job, Range steps,
                                const std::function<bool()>& should_pause) {
  for (std::uint64_t step = steps.first; step < steps.end() && !running_.empty(); ++step) {
    due_.clear();
    std::ranges::copy_if(running_, std::back_inserter(due_), [&](std::uint32_t path) {
      return whole_steps(job.steps_taken[path]) <= step;
    });
    if (!queue_->take_step(job, due_, step, should_pause)) {
      return false;
    }
    drop_ended(job);
    if (const auto kept = std::ranges::lower_bound(recording_.steps, step + 1);
        kept != recording_.steps.end() && *kept == step + 1) {
      double* rows =
          recording_.states + (kept - recording_.steps.begin()) * recording_.rows * job.stride;
      for (std::size_t row = 0; row < recording_.rows; ++row) {
        std::copy_n(job.state + row * job.stride, job.paths, rows + row * job.stride);
      }
    }
  }
  return true;
}

void TileWalker::record(const mp_job& job, const Recording& recording, Control& control) {
  recording_ = recording;
  run(job, control);
  recording_ = {};
}

void TileWalker::start(const mp_job& job) {
  code_.start(&job);
  running_.resize(job.paths);
  std::iota(running_.begin(), running_.end(), 0);
  drop_ended(job);
}

// Without a branch, which would often be mispredicted.
void TileWalker::drop_ended(const mp_job& job) {
  std::size_t kept = 0;
  const std::uint8_t* status = job.status;
  for (const std::uint32_t path : running_) {
    running_[kept] = path;
    kept += status[path] == MP_RUNNING ? 1 : 0;
  }
  running_.resize(kept);
}

void TileWalker::advance(const mp_job& job, Range steps, const Control* control) {
  if (queue_) {
    advance_queued(job, steps, [] { return false; });
    return;
  }
  for (std::span<const std::uint32_t> rest = running_; !rest.empty();) {
    const std::size_t lanes = std::min<std::size_t>(MP_TILE_LANES, rest.size());
    step_tile(job, rest.first(lanes), steps, control);
    rest = rest.subspan(lanes);
  }
  drop_ended(job);
}

// Returns nothing if the layout has to be chosen by timing both.
std::optional<TileLayout> TileWalker::fixed_layout(std::size_t members) const {
  constexpr std::size_t few_paths = 4;
  if (has_found_no_vectors() || members <= few_paths) {
    return TileLayout::by_path;
  }
  return is_vectorised_ ? std::nullopt : std::optional(TileLayout::by_number);
}

void TileWalker::step_tile(const mp_job& job, std::span<const std::uint32_t> members, Range steps,
                           const Control* control) {
  const std::optional<TileLayout> fixed = fixed_layout(members.size());
  const bool is_trial = !fixed && !trial_.is_over() && members.size() == MP_TILE_LANES;
  const auto walk_through = [&](Range part) {
    const TileLayout layout = fixed.value_or(trial_.next());
    if (plugin_.is_single()) {
      walk<float>(job, members, part, layout, control);
    } else {
      walk<double>(job, members, part, layout, control);
    }
  };
  const bool is_first = fixed == TileLayout::by_number;
  if (!is_trial && !is_first) {
    walk_through(steps);
    return;
  }
  // A trial, or the first try of the vector loop, lasts only to the next test of the state.
  const Range first = steps.overlap({steps.first, next_check(steps.first) - steps.first});
  const Stopwatch watch;
  walk_through(first);
  if (is_trial) {
    trial_.record(watch.seconds() / static_cast<double>(first.count));
  }
  if (first.end() < steps.end()) {
    step_tile(job, members, {first.end(), steps.end() - first.end()}, control);
  }
}

void TileWalker::step_and_record(const mp_job& job, mp_tile tile, TileLayout layout,
                                 const auto& keep) const {
  const std::uint64_t end = tile.first_step + tile.steps;
  const std::span<const std::uint64_t> stops = recording_.steps;
  for (auto next = std::ranges::upper_bound(stops, tile.first_step); tile.first_step < end;
       ++next) {
    const bool is_kept = next != stops.end() && *next <= end;
    tile.steps = (is_kept ? *next : end) - tile.first_step;
    (layout == TileLayout::by_path ? code_.step_by_path : code_.step)(&job, &tile);
    if (!is_kept) {
      return;
    }
    keep(recording_.states + (next - stops.begin()) * recording_.rows * job.stride,
         recording_.rows);
    skip_noise(tile);
  }
}

void TileWalker::step_and_tape(const mp_job& job, mp_tile tile, TileLayout layout,
                               std::span<const std::uint32_t> members, const auto& keep) const {
  const std::uint64_t end = tile.first_step + tile.steps;
  const std::size_t normals = plugin_.table().normals_per_step;
  for (tile.steps = 1; tile.first_step < end; skip_noise(tile)) {
    (layout == TileLayout::by_path ? code_.step_by_path : code_.step)(&job, &tile);
    double* entry =
        job.tape + (tile.first_step - job.first_step) * (state_rows_ + normals) * job.stride;
    keep(entry, state_rows_);
    for (std::size_t slot = 0; slot < normals; ++slot) {
      double* row = entry + (state_rows_ + slot) * job.stride;
      for (std::size_t lane = 0; lane < members.size(); ++lane) {
        row[members[lane]] = tile.normals[slot * MP_TILE_LANES + lane];
      }
    }
  }
}

// Moves the tile past the steps that it has just taken.
void TileWalker::skip_noise(mp_tile& tile) const {
  tile = mp::detail::after_steps(tile, tile.steps, plugin_.table().normals_per_step,
                                 plugin_.table().uniforms_per_step);
}

template <class Number>
void TileWalker::walk(const mp_job& job, std::span<const std::uint32_t> members, Range steps,
                      TileLayout layout, const Control* control) {
  const bool by_path = layout == TileLayout::by_path;
  auto* states = reinterpret_cast<Number*>(state_.data());
  const auto for_rows_of = [&](double* array, std::size_t rows, const auto& visit) {
    const std::size_t lane_stride = by_path ? state_rows_ : 1;
    for (std::size_t row = 0; row < rows; ++row) {
      Number* in_tile = states + row * (by_path ? 1 : MP_TILE_LANES);
      double* in_job = array + row * job.stride;
      for (std::size_t lane = 0; lane < members.size(); ++lane) {
        visit(in_tile[lane * lane_stride], in_job[members[lane]]);
      }
    }
  };
  const auto copy_out = [](Number in_tile, double& in_job) { in_job = in_tile; };
  const auto for_states = [&](const auto& visit) {
    if (job.skips_empty_slots == 0 || !held_rows_.has_long_list()) {
      for_rows_of(job.state, state_rows_, visit);
      return;
    }
    for (std::size_t lane = 0; lane < members.size(); ++lane) {
      Number* own = states + lane * state_rows_;
      held_rows_.for_each(own, [&](std::size_t row) {
        visit(own[row], job.state[row * job.stride + members[lane]]);
      });
    }
  };
  for_states([](Number& in_tile, double in_job) { in_tile = static_cast<Number>(in_job); });
  std::fill_n(status_.data(), MP_TILE_LANES, MP_STOPPED);
  for (std::size_t lane = 0; lane < members.size(); ++lane) {
    path_[lane] = job.first_path + members[lane];
    status_[lane] = job.status[members[lane]];
    steps_taken_[lane] = status_[lane] == MP_RUNNING ? static_cast<std::int64_t>(steps.end())
                                                     : job.steps_taken[members[lane]];
  }

  std::uint64_t found_vectors = 0;
  const bool is_first_try = !by_path && !is_vectorised_ && running_lanes() > 0;
  mp_tile tile{.first_step = steps.first,
               .steps = 0,
               .path = path_.data(),
               .normals = nullptr,
               .uniforms = nullptr,
               .state = reinterpret_cast<double*>(states),
               .status = status_.data(),
               .steps_taken = steps_taken_.data(),
               .demand = nullptr,
               .draw_blocks = nullptr,
               .workspace = workspace_.data(),
               .is_vectorised = is_first_try ? &found_vectors : nullptr,
               .positions = nullptr,
               .exchange = nullptr,
               .queue = nullptr};
  while (tile.first_step < steps.end() && running_lanes() > 0 &&
         (control == nullptr || !control->cancelled)) {
    const std::uint64_t end = std::min(next_check(tile.first_step), steps.end());
    for (; tile.first_step < end; tile.first_step += tile.steps) {
      tile.steps = std::min(noise_.max_steps(), end - tile.first_step);
      noise_.fill(tile, static_cast<int>(members.size()));
      const auto keep = [&](double* kept, std::size_t rows) { for_rows_of(kept, rows, copy_out); };
      if (job.tape != nullptr) {
        step_and_tape(job, tile, layout, members, keep);
      } else {
        step_and_record(job, tile, layout, keep);
      }
    }
    if (end % MP_FINITE_CHECK_STEPS == 0) {
      with_wide_vectors([&] { test_states(job, states, layout, end); });
    }
  }

  if (is_first_try && tile.first_step > steps.first) {
    is_vectorised_ = found_vectors != 0;
  }

  for_states(copy_out);
  std::uint8_t* job_status = job.status;
  std::int64_t* job_steps = job.steps_taken;
  for (std::size_t lane = 0; lane < members.size(); ++lane) {
    const std::int64_t taken = tile.steps_taken[lane];
    const std::uint32_t member = members[lane];
    job_steps[member] = taken;
    job_status[member] = tile.status[lane];
  }
}

// Fails the running paths that hold a NaN or an infinity. A path that has stopped is tested at the
// end of its job.
template <class Number>
void TileWalker::test_states(const mp_job& job, const Number* states, TileLayout layout,
                             std::uint64_t step) {
  // A number times 0 is 0 if it is finite, and otherwise NaN.
  Number flaws[MP_TILE_LANES]{};
  if (layout == TileLayout::by_number) {
    for (const Number* row = states; row < states + state_rows_ * MP_TILE_LANES;
         row += MP_TILE_LANES) {
#pragma omp simd
      for (int lane = 0; lane < MP_TILE_LANES; ++lane) {
        flaws[lane] += row[lane] * 0;
      }
    }
  }
  for (int lane = 0; lane < MP_TILE_LANES; ++lane) {
    if (status_[lane] != MP_RUNNING) {
      continue;
    }
    const Number* own = states + lane * state_rows_;
    if (job.skips_empty_slots != 0 && held_rows_.has_long_list()) {
      held_rows_.for_each(own, [&](std::size_t row) { flaws[lane] += own[row] * 0; });
    } else if (layout == TileLayout::by_path) {
      using Bits = std::conditional_t<sizeof(Number) == 4, std::uint32_t, std::uint64_t>;
      Bits any = 0;
#pragma omp simd reduction(| : any)
      for (std::size_t row = 0; row < state_rows_; ++row) {
        any |= std::bit_cast<Bits>(own[row] * 0);
      }
      flaws[lane] = std::bit_cast<Number>(any);
    }
    if (flaws[lane] != 0) {
      status_[lane] = MP_FAILED;
      steps_taken_[lane] = static_cast<std::int64_t>(step);
    }
  }
}

std::ptrdiff_t TileWalker::running_lanes() const {
  return std::ranges::count(std::span(status_.data(), MP_TILE_LANES), MP_RUNNING);
}

}  // namespace manypaths
