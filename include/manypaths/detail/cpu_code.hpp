// A model's CPU code: its scalar functions inside loops over paths, compiled for each vector width.
#pragma once

#include <manypaths/detail/message.hpp>
#include <manypaths/detail/path.hpp>

namespace mp::detail {

template <class Model>
struct CpuLoops {
  using State = typename Path<Model>::State;
  using Constants = typename Path<Model>::Constants;
  static constexpr int lanes = MP_TILE_LANES;

  // Local copies: g++ will not vectorise a conditional read through a pointer.
  struct Local {
    explicit Local(const mp_job& job)
        : constants(*static_cast<const Constants*>(job.constants)), clock(job) {}
    alignas(64) Constants constants;
    Clock clock;
  };

  static int start(const mp_job& job, mp_message* error) {
    if (job.features != MP_FEATURE_CPU) {
      return refuse_features(error);
    }
    const Local local(job);
    for (std::uint64_t i = 0; i < job.paths; ++i) {
      State state;
      job.status[i] = Path<Model>::start(state, local.constants, local.clock, job.first_path + i);
      job.steps_taken[i] = 0;
      store_column(state, job.state + i, job.stride);
    }
    return MP_OK;
  }

  static void step(const mp_job& job, const mp_tile& shared_tile) {
    const Local local(job);
    const mp_tile tile = shared_tile;
    for (std::uint64_t i = 0; i < tile.steps; ++i) {
#pragma omp simd
      for (int lane = 0; lane < lanes; ++lane) {
        step_lane(local, tile, i, lane);
      }
    }
  }

  static void step_lane(const Local& local, const mp_tile& tile, std::uint64_t i, int lane) {
    const auto step = static_cast<std::uint32_t>(tile.first_step + i);
    const double* normals = tile.normals + i * Traits<Model>::normals * lanes + lane;
    const double* uniforms = tile.uniforms + i * Traits<Model>::uniforms * lanes + lane;
    if (tile.status[lane] == MP_RUNNING) {
      auto state = load_column<State>(tile.state + lane, lanes);
      const std::int64_t status = Path<Model>::template step<lanes>(
          state, local.constants, local.clock, tile.path[lane], step, normals, uniforms);
      store_column(state, tile.state + lane, lanes);
      if (status != MP_RUNNING) {
        tile.status[lane] = status;
        tile.steps_taken[lane] = std::int64_t{step} + 1;
      }
    }
  }

  static void finish(const mp_job& shared_job) {
    const Local local(shared_job);
    const mp_job job = shared_job;
#pragma omp simd
    for (std::uint64_t i = 0; i < job.paths; ++i) {
      finish_path(local, job, i);
    }
  }

  static void finish_path(const Local& local, const mp_job& job, std::uint64_t i) {
    const auto state = load_column<State>(job.state + i, job.stride);
    const int status = Path<Model>::finish(state, local.constants, local.clock, job, i,
                                           job.steps_taken[i], job.status[i]);
    store_column(state, job.state + i, job.stride, status == MP_FAILED);
    job.status[i] = status;
  }
};

// The file is compiled for the baseline processor, and only these flattened wrappers for a wider
// one. Whole objects with different -march would share inline functions, and crash older machines.
#define MP_CPU_CODE(Name, ...)                                                              \
  template <class Model>                                                                    \
  struct Name {                                                                             \
    static int start(const mp_job* job, mp_message* error) {                                \
      return CpuLoops<Model>::start(*job, error);                                           \
    }                                                                                       \
    __attribute__((__VA_ARGS__)) static void step(const mp_job* job, const mp_tile* tile) { \
      CpuLoops<Model>::step(*job, *tile);                                                   \
    }                                                                                       \
    __attribute__((__VA_ARGS__)) static void finish(const mp_job* job) {                    \
      CpuLoops<Model>::finish(*job);                                                        \
    }                                                                                       \
    static constexpr mp_cpu_code code{sizeof(mp_cpu_code), start, step, finish};            \
  }

MP_CPU_CODE(ScalarCode, flatten);
#if defined(__x86_64__) && !defined(__clang__)
MP_CPU_CODE(Avx2Code, flatten, target("avx2,fma,bmi2"));
MP_CPU_CODE(Avx512Code, flatten,
            target("avx512f,avx512dq,avx512vl,avx512bw,fma,bmi2,prefer-vector-width=512"));
#endif

template <class Model>
const mp_cpu_code* cpu_code([[maybe_unused]] int simd) {
#if defined(__x86_64__) && !defined(__clang__)
  if (simd == MP_SIMD_AVX512) {
    return &Avx512Code<Model>::code;
  }
  if (simd == MP_SIMD_AVX2) {
    return &Avx2Code<Model>::code;
  }
#endif
  return &ScalarCode<Model>::code;
}

}  // namespace mp::detail
