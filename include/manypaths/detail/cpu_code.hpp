// A model's CPU code: its scalar functions inside loops over paths, compiled for each vector width.
#pragma once

#include <manypaths/detail/cpu_step_loop.hpp>
#include <manypaths/detail/message.hpp>
#include <manypaths/detail/sized.hpp>

namespace mp::detail {

template <class Model>
struct CpuLoops {
  using State = typename Path<Model>::State;

  using Local = LocalCopies<Model>;

  static int start(const mp_job& job, mp_message* error) {
    if (job.features != MP_FEATURE_CPU) {
      return refuse_features(error);
    }
    const Local local(job);
    for (std::uint64_t i = 0; job.start == MP_START_INIT && i < job.paths; ++i) {
      State state;
      job.status[i] = Path<Model>::start(state, local.constants, local.clock, job.first_path + i);
      job.steps_taken[i] = 0;
      store_column(state, job.state + i, job.stride);
    }
    return MP_OK;
  }

  // The statuses pass through 64-bit lanes: with bytes in it, g++ would unroll the loop eightfold.
  static void finish(const mp_job& shared_job) {
    const Local local(shared_job);
    const mp_job job = shared_job;
    for (std::uint64_t first = 0; first < job.paths; first += MP_TILE_LANES) {
      const std::uint64_t lanes =
          job.paths - first < MP_TILE_LANES ? job.paths - first : MP_TILE_LANES;
      std::int64_t status[MP_TILE_LANES];
      for (std::uint64_t lane = 0; lane < lanes; ++lane) {
        status[lane] = job.status[first + lane];
      }
#pragma omp simd
      for (std::uint64_t lane = 0; lane < lanes; ++lane) {
        status[lane] = finish_path(local, job, first + lane, status[lane]);
      }
      for (std::uint64_t lane = 0; lane < lanes; ++lane) {
        job.status[first + lane] = status[lane];
      }
    }
  }

  static int finish_path(const Local& local, const mp_job& job, std::uint64_t i, int status) {
    State state;
    load_column(state, job.state + i, job.stride);
    status = Path<Model>::finish(state, local.constants, local.clock, job, i, job.first_path + i,
                                 job.steps_taken[i], status);
    store_column(state, job.state + i, job.stride, status == MP_FAILED);
    return status;
  }
};

// The C entries of some loops.
template <class Loops>
struct CpuEntries {
  static int start(const mp_job* job, mp_message* error) {
    return job->size < MP_JOB_SIZE_1_0 ? refuse_short_job(error)
                                       : Loops::start(read_sized(job), error);
  }
  static void step(const mp_job* job, const mp_tile* tile) {
    Loops::step(read_sized(job), read_sized(tile));
  }
  static void finish(const mp_job* job) { Loops::finish(read_sized(job)); }

  static constexpr mp_cpu_code code{sizeof(mp_cpu_code), start, step, finish};
};

// The file is compiled for the baseline processor, and only these flattened wrappers for a wider
// one. Whole objects with different -march would share inline functions, and crash older machines.
#define MP_CPU_CODE(Name, ...)                                                     \
  template <class Model>                                                           \
  struct Name : CpuLoops<Model> {                                                  \
    __attribute__((noinline, __VA_ARGS__)) static void step(const mp_job& job,     \
                                                            const mp_tile& tile) { \
      step_tile<Model>(job, tile);                                                 \
    }                                                                              \
    __attribute__((noinline, __VA_ARGS__)) static void finish(const mp_job& job) { \
      CpuLoops<Model>::finish(job);                                                \
    }                                                                              \
  }

MP_CPU_CODE(ScalarCode, flatten);

// The vector widths to compile, as bits numbered by MP_SIMD_ level. A build for one run names one.
#if !defined(__x86_64__) || defined(__clang__)
#undef MP_VECTOR_LEVELS
#define MP_VECTOR_LEVELS 0
#elif !defined(MP_VECTOR_LEVELS)
#define MP_VECTOR_LEVELS (1 << MP_SIMD_AVX2 | 1 << MP_SIMD_AVX512)
#endif

#if MP_VECTOR_LEVELS != 0
MP_CPU_CODE(Avx2Code, flatten, target("avx2,fma,bmi2"));
MP_CPU_CODE(Avx512Code, flatten,
            target("avx512f,avx512dq,avx512vl,avx512bw,fma,bmi2,prefer-vector-width=512"));
#endif

template <class Model>
const mp_cpu_code* cpu_code(int simd) {
#if MP_VECTOR_LEVELS & 1 << MP_SIMD_AVX2
  if (simd == MP_SIMD_AVX2) {
    return &CpuEntries<Avx2Code<Model>>::code;
  }
#endif
#if MP_VECTOR_LEVELS & 1 << MP_SIMD_AVX512
  if (simd == MP_SIMD_AVX512) {
    // A step that draws on demand stays scalar, and gains only the fused multiply-add of AVX2.
    if constexpr (Traits<Model>::on_demand) {
      return &CpuEntries<Avx2Code<Model>>::code;
    } else {
      return &CpuEntries<Avx512Code<Model>>::code;
    }
  }
#endif
  return simd == MP_SIMD_SCALAR ? &CpuEntries<ScalarCode<Model>>::code : nullptr;
}

}  // namespace mp::detail
