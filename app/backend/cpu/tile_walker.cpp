#include "backend/cpu/tile_walker.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace manypaths {

TileWalker::TileWalker(const Simulation& simulation, const Plugin& plugin, int simd)
    : plugin_(plugin),
      code_(*plugin_.cpu_code(simd)),
      state_rows_(simulation.state_rows()),
      noise_(simulation, simd),
      state_(state_rows_ * MP_TILE_LANES) {}

void TileWalker::run(const mp_job& job, Control& control) {
  start(job);
  for (std::uint64_t step = job.first_step; step < job.end_step && !control.cancelled;) {
    const std::uint64_t next_check = (step / MP_FINITE_CHECK_STEPS + 1) * MP_FINITE_CHECK_STEPS;
    const std::uint64_t end = running_.empty() ? job.end_step : std::min(next_check, job.end_step);
    advance(job, step, end);
    control.settled_steps.fetch_add((end - step) * job.paths, std::memory_order_relaxed);
    step = end;
  }
  finish(job);
}

void TileWalker::start(const mp_job& job) {
  mp_message message{};
  plugin_.check(code_.start(&job, &message), message);
  running_.resize(job.paths);
  std::iota(running_.begin(), running_.end(), 0);
}

void TileWalker::advance(const mp_job& job, std::uint64_t first_step, std::uint64_t end_step) {
  std::erase_if(running_, [&](std::uint32_t i) { return job.status[i] != MP_RUNNING; });
  for (std::span<const std::uint32_t> rest = running_; !rest.empty();) {
    const std::size_t lanes = std::min<std::size_t>(MP_TILE_LANES, rest.size());
    step_tile(job, rest.first(lanes), first_step, end_step);
    rest = rest.subspan(lanes);
  }
}

void TileWalker::step_tile(const mp_job& job, std::span<const std::uint32_t> members,
                           std::uint64_t first_step, std::uint64_t end_step) {
  gather(job, members);
  mp_tile tile{.size = sizeof tile,
               .first_step = first_step,
               .steps = 0,
               .path = path_.data(),
               .normals = nullptr,
               .uniforms = nullptr,
               .state = state_.data(),
               .status = status_.data(),
               .steps_taken = steps_taken_.data()};
  for (; tile.first_step < end_step; tile.first_step += tile.steps) {
    tile.steps = std::min(noise_.most_steps(), end_step - tile.first_step);
    noise_.fill(tile, static_cast<int>(members.size()));
    code_.step(&job, &tile);
  }
  scatter(job, members, end_step);
}

void TileWalker::gather(const mp_job& job, std::span<const std::uint32_t> members) {
  std::fill_n(status_.data(), MP_TILE_LANES, MP_STOPPED);
  for (std::size_t lane = 0; lane < members.size(); ++lane) {
    path_[lane] = job.first_path + members[lane];
    status_[lane] = MP_RUNNING;
    for (std::size_t row = 0; row < state_rows_; ++row) {
      state_[row * MP_TILE_LANES + lane] = job.state[row * job.stride + members[lane]];
    }
  }
}

void TileWalker::scatter(const mp_job& job, std::span<const std::uint32_t> members,
                         std::uint64_t end_step) {
  for (std::size_t lane = 0; lane < members.size(); ++lane) {
    const std::uint32_t index = members[lane];
    bool finite = true;
    for (std::size_t row = 0; row < state_rows_; ++row) {
      const double value = state_[row * MP_TILE_LANES + lane];
      job.state[row * job.stride + index] = value;
      finite &= std::isfinite(value);
    }
    const bool fails_check = !finite && end_step % MP_FINITE_CHECK_STEPS == 0;
    job.status[index] = fails_check ? MP_FAILED : status_[lane];
    job.steps_taken[index] =
        status_[lane] == MP_RUNNING ? static_cast<std::int64_t>(end_step) : steps_taken_[lane];
  }
}

}  // namespace manypaths
