// The loop that steps a tile. It is the only simd loop in this file, so that `manypaths check` can
// find it in g++'s report by the file's name.
#pragma once

#include <manypaths/detail/path.hpp>

namespace mp::detail {

// g++ will not vectorise a conditional read through a pointer, so the constants are copied, unless
// they are so large that copying would cost more than it saves.
template <class Model>
struct LocalCopies {
  using Constants = typename Path<Model>::Constants;

  explicit LocalCopies(const mp_job& job)
      : constants(*static_cast<const Constants*>(job.constants)), clock(job) {}

  alignas(64) std::conditional_t<sizeof(Constants) <= 65536, Constants, const Constants&> constants;
  Clock clock;
};

// A function of its own: variables declared in the simd loop itself would not reach registers.
template <class Model>
void step_lane(const LocalCopies<Model>& local, const mp_tile& tile, std::uint64_t i, int lane) {
  constexpr int lanes = MP_TILE_LANES;
  const auto step = static_cast<std::uint32_t>(tile.first_step + i);
  const double* normals = tile.normals + i * Traits<Model>::normals * lanes + lane;
  const double* uniforms = tile.uniforms + i * Traits<Model>::uniforms * lanes + lane;
  if (tile.status[lane] == MP_RUNNING) {
    typename Model::State state;
    load_column(state, tile.state + lane, lanes);
    const std::int64_t status = Path<Model>::template step<lanes>(
        state, local.constants, local.clock, tile.path[lane], step, normals, uniforms);
    store_column(state, tile.state + lane, lanes);
    if (status != MP_RUNNING) {
      tile.status[lane] = status;
      tile.steps_taken[lane] = std::int64_t{step} + 1;
    }
  }
}

template <class Model>
void step_tile(const mp_job& job, const mp_tile& shared_tile) {
  const LocalCopies<Model> local(job);
  const mp_tile tile = shared_tile;
  for (std::uint64_t i = 0; i < tile.steps; ++i) {
#pragma omp simd
    for (int lane = 0; lane < MP_TILE_LANES; ++lane) {
      step_lane(local, tile, i, lane);
    }
  }
}

}  // namespace mp::detail
