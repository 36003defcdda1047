#include "device/cpu/tile_walker.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/clock.hpp"
#include "core/wide_vectors.hpp"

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
      noise_(program, simd),
      state_(state_rows_ * MP_TILE_LANES * sizeof(double)) {}

// A tile goes through the whole job, unless paths can stop and their states are small enough to be
// worth gathering again.
void TileWalker::run(const mp_job& job, Control& control) {
  constexpr std::size_t small_state = 96;
  const bool regathers = plugin_.can_stop() && state_rows_ <= small_state;
  start(job);
  for (std::uint64_t step = job.first_step; step < job.end_step && !control.cancelled;) {
    const std::uint64_t end =
        regathers && !running_.empty() ? std::min(next_check(step), job.end_step) : job.end_step;
    advance(job, {step, end - step}, &control);
    control.settled_steps.fetch_add((end - step) * job.paths, std::memory_order_relaxed);
    step = end;
  }
  finish(job);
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
}

void TileWalker::advance(const mp_job& job, Range steps, const Control* control) {
  std::erase_if(running_, [&](std::uint32_t i) { return job.status[i] != MP_RUNNING; });
  for (std::span<const std::uint32_t> rest = running_; !rest.empty();) {
    const std::size_t lanes = std::min<std::size_t>(MP_TILE_LANES, rest.size());
    step_tile(job, rest.first(lanes), steps, control);
    rest = rest.subspan(lanes);
  }
}

// Nothing if only a trial can tell.
std::optional<TileLayout> TileWalker::fixed_layout(std::size_t members) const {
  constexpr std::size_t few_paths = 4;
  return code_.is_scalar != 0 || members <= few_paths ? std::optional(TileLayout::by_path)
                                                      : std::nullopt;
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
  if (!is_trial) {
    walk_through(steps);
    return;
  }
  // A trial lasts only to the next test of the state.
  const Range first = steps.overlap({steps.first, next_check(steps.first) - steps.first});
  const Stopwatch watch;
  walk_through(first);
  trial_.record(watch.seconds() / static_cast<double>(first.count));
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
  tile.first_step += tile.steps;
  tile.normals += tile.steps * plugin_.table().normals_per_step * MP_TILE_LANES;
  tile.uniforms += tile.steps * plugin_.table().uniforms_per_step * MP_TILE_LANES;
  tile.demand += tile.demand != nullptr ? tile.steps * 2 * MP_TILE_LANES : 0;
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
  for_rows_of(job.state, state_rows_,
              [](Number& in_tile, double in_job) { in_tile = static_cast<Number>(in_job); });
  std::fill_n(status_.data(), MP_TILE_LANES, MP_STOPPED);
  for (std::size_t lane = 0; lane < members.size(); ++lane) {
    path_[lane] = job.first_path + members[lane];
    status_[lane] = job.status[members[lane]];
    steps_taken_[lane] = job.steps_taken[members[lane]];
  }

  mp_tile tile{.first_step = steps.first,
               .steps = 0,
               .path = path_.data(),
               .normals = nullptr,
               .uniforms = nullptr,
               .state = reinterpret_cast<double*>(states),
               .status = status_.data(),
               .steps_taken = steps_taken_.data(),
               .demand = nullptr};
  while (tile.first_step < steps.end() && any_running() &&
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
      with_wide_vectors([&] { test_states(states, layout, end); });
    }
  }

  for_rows_of(job.state, state_rows_, copy_out);
  for (std::size_t lane = 0; lane < members.size(); ++lane) {
    job.status[members[lane]] = status_[lane];
    job.steps_taken[members[lane]] =
        status_[lane] == MP_RUNNING ? static_cast<std::int64_t>(steps.end()) : steps_taken_[lane];
  }
}

// Fails the running paths that hold a NaN or an infinity. A path that has stopped is tested at the
// end of its job.
template <class Number>
void TileWalker::test_states(const Number* states, TileLayout layout, std::uint64_t step) {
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
    if (layout == TileLayout::by_path) {
      const Number* own = states + lane * state_rows_;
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

bool TileWalker::any_running() const {
  return std::ranges::count(std::span(status_.data(), MP_TILE_LANES), MP_RUNNING) > 0;
}

}  // namespace manypaths
