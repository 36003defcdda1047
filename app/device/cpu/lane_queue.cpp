#include "device/cpu/lane_queue.hpp"

#include <algorithm>
#include <bit>

#include "device/states.hpp"

namespace manypaths {

using mp::detail::all_lanes;
using mp::detail::for_each_lane;

LaneQueue::LaneQueue(const PathProgram& program, const Plugin& plugin, int simd)
    : plugin_(plugin),
      code_(*plugin.cpu_code(simd)),
      state_rows_(program.state_rows()),
      held_rows_(plugin),
      is_vectorised_(code_.is_scalar != 0 ? std::optional(false) : std::nullopt),
      noise_(program, simd),
      state_(state_rows_ * MP_TILE_LANES * sizeof(double)),
      normals_(std::size_t{plugin.table().normals_per_step} * MP_TILE_LANES),
      uniforms_(std::size_t{plugin.table().uniforms_per_step} * MP_TILE_LANES) {
  // A vector loop steps every lane, so even those without a path need numbers in range.
  std::fill_n(uniforms_.data(), plugin.table().uniforms_per_step * MP_TILE_LANES, 0.5);
}

bool LaneQueue::take_step(const mp_job& job, std::span<const std::uint32_t> members,
                          std::uint64_t step, const std::function<bool()>& should_pause) {
  constexpr std::size_t few_paths = 4;
  job_ = &job;
  should_pause_ = &should_pause;
  members_ = members;
  next_ = 0;
  step_ = step;
  by_path_ = has_found_no_vectors() || members.size() <= few_paths;
  is_paused_ = false;
  plugin_.is_single() ? run<float>() : run<double>();
  return !is_paused_;
}

template <class Number>
void LaneQueue::run() {
  auto* states = reinterpret_cast<Number*>(state_.data());
  take_up(states, all_lanes);
  mp_tile tile = staged_;
  tile.path = path_.data();
  tile.normals = normals_.data();
  tile.uniforms = uniforms_.data();
  tile.demand = staged_.demand != nullptr ? demand_.data() : nullptr;
  tile.state = reinterpret_cast<double*>(states);
  tile.status = status_.data();
  tile.steps_taken = steps_taken_.data();
  tile.workspace = workspace_.data();
  tile.positions = positions_.data();
  tile.queue = this;
  const mp_exchange from_plugin = [](void* queue, void* own_states, std::uint32_t done) {
    return static_cast<LaneQueue*>(queue)->exchange(static_cast<Number*>(own_states), done);
  };
  while (occupied_ != 0) {
    for (int lane = 0; lane < MP_TILE_LANES; ++lane) {
      status_[lane] = mp::detail::has_lane(occupied_, lane) ? MP_RUNNING : MP_STOPPED;
    }
    std::uint64_t found_vectors = 0;
    const bool is_first_try = !by_path_ && !is_vectorised_;
    tile.is_vectorised = is_first_try ? &found_vectors : nullptr;
    tile.exchange = by_path_ || is_first_try ? nullptr : from_plugin;
    (by_path_ ? code_.step_by_path : code_.step)(job_, &tile);
    LaneSet done = 0;
    for_each_lane(occupied_, [&](int lane) { done |= LaneSet{status_[lane] != MP_AGAIN} << lane; });
    exchange(states, done);
    if (is_first_try) {
      is_vectorised_ = found_vectors != 0;
    }
    if (has_found_no_vectors() && !by_path_) {
      const LaneSet held = occupied_;
      put_back(states, held);
      by_path_ = true;
      occupied_ = held;
      for_states(states, held, [](Number& own, double given) { own = static_cast<Number>(given); });
    }
  }
}

template <class Number>
LaneQueue::LaneSet LaneQueue::exchange(Number* states, LaneSet done) {
  constexpr unsigned exchanges_per_look = 16;  // between calls of should_pause
  put_back(states, done);
  const bool has_work = occupied_ != 0 || next_ < members_.size();
  if (has_work && !is_paused_ && ++exchanges_ % exchanges_per_look == 0 && (*should_pause_)()) {
    put_back(states, occupied_);
    is_paused_ = true;
  }
  if (!is_paused_) {
    take_up(states, done);
  }
  return occupied_;
}

template <class Number>
void LaneQueue::for_states(Number* states, LaneSet lanes, const auto& visit) const {
  const std::size_t stride = job_->stride;
  const std::size_t rows = state_rows_;
  double* const given = job_->state;
  if (by_path_) {
    for_each_lane(lanes, [&](int lane) {
      Number* own = states + lane * rows;
      double* column = given + member_[lane];
      const auto visit_row = [&](std::size_t row) { visit(own[row], column[row * stride]); };
      if (job_->skips_empty_slots != 0) {
        held_rows_.for_each(own, visit_row);
      } else {
        for (std::size_t row = 0; row < rows; ++row) {
          visit_row(row);
        }
      }
    });
  } else if (lanes == all_lanes && are_neighbours_) {
    for (std::size_t row = 0; row < rows; ++row) {
      mp::detail::in_all_lanes([&, first = given + row * stride + member_[0]](int lane) {
        visit(states[row * MP_TILE_LANES + lane], first[lane]);
      });
    }
  } else {
    for_each_lane(lanes, [&](int lane) {
      double* column = given + member_[lane];
      for (std::size_t row = 0; row < rows; ++row) {
        visit(states[row * MP_TILE_LANES + lane], column[row * stride]);
      }
    });
  }
}

// Fills as many of these empty lanes as the queue has paths for.
template <class Number>
void LaneQueue::take_up(Number* states, LaneSet lanes) {
  LaneSet filled = 0;
  for (; lanes != 0 && next_ < members_.size(); lanes &= lanes - 1, ++next_) {
    const int lane = std::countr_zero(lanes);
    const std::uint32_t member = members_[next_];
    member_[lane] = member;
    path_[lane] = job_->first_path + member;
    status_[lane] = MP_AGAIN;
    positions_[lane] = position_in_step(job_->steps_taken[member]);
    copy_noise(next_, lane);
    filled |= LaneSet{1} << lane;
  }
  if (filled != 0) {
    are_neighbours_ = filled == all_lanes && member_.back() - member_[0] == MP_TILE_LANES - 1;
    for_states(states, filled, [](Number& own, double given) { own = static_cast<Number>(given); });
    occupied_ |= filled;
  }
}

template <class Number>
void LaneQueue::put_back(Number* states, LaneSet lanes) {
  for_states(states, lanes, [](Number own, double& given) { given = own; });
  const auto step = static_cast<std::int64_t>(step_);
  for_each_lane(lanes, [&](int lane) {
    std::int64_t status = status_[lane];
    if (status == MP_RUNNING && (step + 1) % MP_FINITE_CHECK_STEPS == 0) {
      for_states(states, LaneSet{1} << lane, [&](Number own, double /*given*/) {
        status = mp::is_finite(own) ? status : MP_FAILED;
      });
    }
    const bool is_within = status == MP_AGAIN;
    job_->status[member_[lane]] = is_within ? MP_RUNNING : status;
    job_->steps_taken[member_[lane]] = is_within ? positions_[lane] << 32 | step : step + 1;
  });
  occupied_ &= ~lanes;
}

// Copies the noise of members_[place] into a lane. Calls must come in the order of `place`.
void LaneQueue::copy_noise(std::size_t place, int lane) {
  const std::size_t staged_lane = place % MP_TILE_LANES;
  if (staged_lane == 0) {
    const std::size_t count = std::min<std::size_t>(MP_TILE_LANES, members_.size() - place);
    for (std::size_t i = 0; i < count; ++i) {
      staged_paths_[i] = job_->first_path + members_[place + i];
    }
    staged_.first_step = step_;
    staged_.steps = 1;
    staged_.path = staged_paths_.data();
    noise_.fill(staged_, static_cast<int>(count));
  }
  const auto copy = [&](const auto* from, auto* to, std::size_t rows) {
    for (std::size_t row = 0; row < rows; ++row) {
      to[row * MP_TILE_LANES + lane] = from[row * MP_TILE_LANES + staged_lane];
    }
  };
  copy(staged_.normals, normals_.data(), plugin_.table().normals_per_step);
  copy(staged_.uniforms, uniforms_.data(), plugin_.table().uniforms_per_step);
  copy(staged_.demand, demand_.data(), staged_.demand != nullptr ? 2 : 0);
}

}  // namespace manypaths
