// A model's CPU code: its scalar functions inside loops over paths, compiled for each vector width.
#pragma once

#include <manypaths/detail/cpu/calendar.hpp>
#include <manypaths/detail/cpu/calls.hpp>
#include <manypaths/detail/cpu/fused_pairs.hpp>
#include <manypaths/detail/cpu/output_blocks.hpp>
#include <manypaths/detail/cpu/path_loop.hpp>
#include <manypaths/detail/cpu/targets.hpp>
#include <manypaths/detail/cpu/vector_tile.hpp>
#include <vector>

namespace mp::detail {

template <class Model>
struct CpuLoops {
  using State = typename Path<Model>::State;

  static constexpr bool may_vectorise = !HasLongList<State> &&
                                        number_count<State> <= max_register_numbers &&
                                        LaneConstants<Model>::may_vectorise;

  static constexpr CpuSizes sizes{sizeof(typename Path<Model>::Constants), event_count<Model>,
                                  Traits<Model>::normals, Traits<Model>::uniforms};

  static void start(const mp_job* given) {
    const mp_job job = *given;
    const JobInputs<Model> inputs(job);
    for (std::uint64_t i = 0; job.start == MP_START_INIT && i < job.paths; ++i) {
      State state;
      job.status[i] =
          Path<Model>::start(state, constants_of(job, job.first_path + i, inputs.constants),
                             inputs.place(job.first_path + i, 0));
      job.steps_taken[i] = 0;
      store_column(state, job.state + i, job.stride, false, job.skips_empty_slots != 0);
      // Without this, g++ would split the loop into a memset for each row of zeros, and spend
      // seconds on compiling the tests that no two rows overlap.
      asm("" ::: "memory");
    }
  }

  // False, with nothing done, if a table needs a bisection.
  template <class Target>
  static bool step_vectors(const mp_job& job, const mp_tile& tile, TileStep step_alone) {
    const JobInputs<Model, true> inputs(job);
    for (int table = 0; table < table_count<Model>(); ++table) {
      if (!inputs.settings.layouts[table].is_guided && !is_field<Model>(table)) {
        return false;
      }
    }
    VectorTile<Model, Target>(job, tile, step_alone).run(inputs);
    return true;
  }

  // The statuses pass through 64-bit lanes: with bytes in it, g++ would unroll the loop eightfold.
  static void finish(const mp_job& shared_job) {
    const JobInputs<Model, true> inputs(shared_job);
    const mp_job job = shared_job;
    if constexpr (has_many_outputs<Model>) {
      finish_in_blocks<Model>(inputs, job, [&](std::uint64_t i) {
        job.status[i] = finish_path(inputs, job, i, job.status[i]);
      });
      return;
    }
    for (std::uint64_t first = 0; first < job.paths; first += lanes) {
      const std::uint64_t count = job.paths - first < lanes ? job.paths - first : lanes;
      std::int64_t status[lanes];
      MP_KEEP_CPU_LOOP
      for (std::uint64_t lane = 0; lane < count; ++lane) {
        status[lane] = job.status[first + lane];
      }
#pragma omp simd
      for (std::uint64_t lane = 0; lane < count; ++lane) {
        status[lane] = finish_path(inputs, job, first + lane, status[lane]);
      }
      MP_KEEP_CPU_LOOP
      for (std::uint64_t lane = 0; lane < count; ++lane) {
        job.status[first + lane] = status[lane];
      }
    }
  }

  static int finish_path(const auto& inputs, const mp_job& job, std::uint64_t i, int status) {
    State state;
    load_column(state, job.state + i, job.stride);
    status =
        Path<Model>::finish(state, constants_of(job, job.first_path + i, inputs.constants),
                            inputs.place(job.first_path + i, job.steps_taken[i]), job, i, status);
    store_column(state, job.state + i, job.stride, status == MP_FAILED, job.skips_empty_slots != 0);
    return status;
  }
};

// Steps a tile whose state is [number][lane] by code that wants [lane][number].
template <class Scalar>
[[gnu::cold]] void step_transposed(const mp_job& job, mp_tile tile, std::size_t numbers,
                                   TileStep step_by_path) {
  auto* by_number = reinterpret_cast<Scalar*>(tile.state);
  std::vector<Scalar> by_path(numbers * lanes);
  for (std::size_t i = 0; i < by_path.size(); ++i) {
    by_path[i] = by_number[i % numbers * lanes + i / numbers];
  }
  tile.state = reinterpret_cast<double*>(by_path.data());
  step_by_path(job, tile);
  for (std::size_t i = 0; i < by_path.size(); ++i) {
    by_number[i % numbers * lanes + i / numbers] = by_path[i];
  }
}

// Wraps a set of loops, such as Avx2Code, in the C entry points of mp_cpu_code.
template <class Loops>
struct CpuEntries {
  static void step_in_vectors(const mp_job& job, const mp_tile& tile) {
    if constexpr (Loops::may_vectorise) {
      if (Loops::step_vectors(job, tile, Loops::step_by_path)) {
        return;
      }
    }
    using State = typename Loops::State;
    step_transposed<typename State::MpScalar>(job, tile, number_count<State>, Loops::step_by_path);
  }

  template <TileStep Step>
  static void step(const mp_job* job, const mp_tile* tile) {
    if (job->calendar.segment_count > 1) {
      step_by_segment(*job, *tile, Loops::sizes, Step);
    } else {
      Step(*job, *tile);
    }
  }

  static void finish(const mp_job* job) {
    if (job->calendar.segment_count > 1) {
      finish_by_segment(*job, Loops::sizes, Loops::finish);
    } else {
      Loops::finish(*job);
    }
  }

  static void call(const mp_job* job, const mp_call* given) {
    if constexpr (requires { Loops::call(*job, *given); }) {
      Loops::call(*job, *given);
    }
  }

  static constexpr mp_cpu_code code{Loops::start,
                                    step<step_in_vectors>,
                                    finish,
                                    step<Loops::step_by_path>,
                                    Loops::may_vectorise ? 0 : 1,
                                    call};
};

// The file is compiled for the baseline processor, and only these flattened wrappers for a wider
// one. Whole objects with different -march would share inline functions, and crash older machines.
#define MP_BY_PATH_CODE(...)                                                             \
  __attribute__((noinline, __VA_ARGS__)) static void step_by_path(const mp_job& job,     \
                                                                  const mp_tile& tile) { \
    detail::step_by_path<Model>(job, tile);                                              \
  }
#define MP_VECTOR_LOOP(Target, is_wanted, ...)                                    \
  __attribute__((noinline, __VA_ARGS__)) static bool step_vectors(                \
      const mp_job& job, const mp_tile& tile, TileStep step_alone)                \
    requires(is_wanted)                                                           \
  {                                                                               \
    return CpuLoops<Model>::template step_vectors<Target>(job, tile, step_alone); \
  }
#define MP_VECTOR_CODE(Target, target)                              \
  MP_VECTOR_LOOP(Target, !is_narrow<Model>, target(MP_WHOLE_LOOPS)) \
  MP_VECTOR_LOOP(Target, is_narrow<Model>, target(MP_WHOLE_LOOPS, MP_SCHEDULED))
#define MP_SERVER_CODE(...)                                                                    \
  template <Server Serve>                                                                      \
  __attribute__((noinline, __VA_ARGS__)) static LaneSet serve(Requests& requests, LaneSet set, \
                                                              int table) {                     \
    return Serve(requests, set, table);                                                        \
  }
#define MP_START_CODE(...)                                                      \
  __attribute__((noinline, __VA_ARGS__)) static void start(const mp_job* job) { \
    CpuLoops<Model>::start(job);                                                \
  }
#define MP_FINISH_CODE(...)                                                      \
  __attribute__((noinline, __VA_ARGS__)) static void finish(const mp_job& job) { \
    CpuLoops<Model>::finish(job);                                                \
  }

// A build for one run stays on the machine that made it.
#ifdef MP_ONE_RUN
inline constexpr bool is_for_one_run = true;
#else
inline constexpr bool is_for_one_run = false;
#endif

#define MP_CALL_CODE(wanted, ...)                                                 \
  __attribute__((noinline, __VA_ARGS__)) static void call(const mp_job& job,      \
                                                          const mp_call& given) { \
    call_on_cpu<Model, wanted>(job, given, CpuLoops<Model>::sizes);               \
  }

template <class Model>
struct ScalarCode : CpuLoops<Model> {
  static constexpr bool may_vectorise = false;
  MP_BY_PATH_CODE(flatten)
  MP_FINISH_CODE(flatten)
  // Adjoint code is slow to compile, and is built for one run, which takes the widest level.
  MP_CALL_CODE((MP_VECTOR_LEVELS >> MP_SIMD_AVX2 != 0 ? ~adjoint_functions : ~0U), flatten)
};

#if MP_VECTOR_LEVELS != 0
struct Avx2Servers {
  static constexpr int level = MP_SIMD_AVX2;
  MP_SERVER_CODE(MP_AVX2(MP_WHOLE_LOOPS))
};

struct Avx512Servers {
  static constexpr int level = MP_SIMD_AVX512;
  MP_SERVER_CODE(MP_AVX512(MP_WHOLE_LOOPS))
};

template <class Model>
struct Avx2Code : CpuLoops<Model> {
  MP_START_CODE(MP_AVX2())
  MP_BY_PATH_CODE(MP_AVX2())
  MP_VECTOR_CODE(Avx2Servers, MP_AVX2)
  MP_FINISH_CODE(MP_AVX2())
  MP_CALL_CODE(~0U, MP_AVX2())
};

// This inherits start and step_by_path: scalar code gains only the fused multiply-add, which AVX2
// has too.
template <class Model>
struct Avx512Code : Avx2Code<Model> {
  MP_VECTOR_CODE(Avx512Servers, MP_AVX512)
  MP_FINISH_CODE(MP_AVX512())
#ifdef MP_ADJOINT_LAYOUT
  MP_CALL_CODE(~0U, MP_AVX512())
#endif
};

// g++ may also vectorise a model's own loops: those of a step over prepared arrays, and that of
// observe over a book's trades. It keeps the order of a sum, and so its bits.
#define MP_OWN_LOOPS(Name, target)                   \
  struct Name {                                      \
    template <class Model, class Code>               \
    struct InStep : Code {                           \
      MP_BY_PATH_CODE(target("tree-loop-vectorize")) \
    };                                               \
    template <class Model, class Code>               \
    struct InObserve : Code {                        \
      MP_FINISH_CODE(target("tree-loop-vectorize"))  \
    };                                               \
  };
MP_OWN_LOOPS(Avx2OwnLoops, MP_AVX2)
MP_OWN_LOOPS(Avx512OwnLoops, MP_AVX512)

template <class Model, class Usual, class OwnLoops>
const mp_cpu_code* code_for() {
  constexpr bool is_plain = sizeof(typename Model::State::MpReal) <= sizeof(double);
  using Stepped = std::conditional_t<HasPrepareStep<Model> && is_plain,
                                     typename OwnLoops::template InStep<Model, Usual>, Usual>;
  using Code = std::conditional_t<has_many_outputs<Model>,
                                  typename OwnLoops::template InObserve<Model, Stepped>, Stepped>;
  if constexpr (!std::is_same_v<Code, Usual>) {
    if (!has_fused_pairs()) {
      return &CpuEntries<Code>::code;
    }
  }
  return &CpuEntries<Usual>::code;
}
#endif

template <class Model>
const mp_cpu_code* scalar_cpu_code(int simd) {
  return simd == MP_SIMD_SCALAR ? &CpuEntries<ScalarCode<Model>>::code : nullptr;
}

// In a build for one run, the code of its one level also stands in for scalar code.
template <class Model>
const mp_cpu_code* cpu_code(int simd) {
  [[maybe_unused]] const bool stands_in = is_for_one_run && simd == MP_SIMD_SCALAR;
#if MP_VECTOR_LEVELS & 1 << MP_SIMD_AVX2
  if (simd == MP_SIMD_AVX2 || stands_in) {
    return code_for<Model, Avx2Code<Model>, Avx2OwnLoops>();
  }
#endif
#if MP_VECTOR_LEVELS & 1 << MP_SIMD_AVX512
  if (simd == MP_SIMD_AVX512 || stands_in) {
    using Code =
        std::conditional_t<CpuLoops<Model>::may_vectorise, Avx512Code<Model>, Avx2Code<Model>>;
    return code_for<Model, Code, Avx512OwnLoops>();
  }
#endif
  if constexpr (is_for_one_run && MP_VECTOR_LEVELS >> MP_SIMD_AVX2 != 0) {
    return nullptr;
  } else {
    return scalar_cpu_code<Model>(simd);
  }
}

}  // namespace mp::detail
