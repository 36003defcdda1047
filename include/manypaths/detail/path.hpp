// The life of one path. Both back ends run these functions, so they have one definition.
#pragma once

#include <manypaths/detail/model_traits.hpp>

namespace mp::detail {

template <class To, class From>
MP_FN To same_bytes(const From& from) {
  return __builtin_bit_cast(To, from);
}

// Moves a path's State or Outputs out of and into its column of a [number][path] array.
template <class Fields>
MP_FN Fields load_column(const double* column, std::uint64_t stride) {
  Numbers<Fields> numbers;
  MP_UNROLL
  for (int i = 0; i < Numbers<Fields>::count; ++i) {
    numbers.at[i] = column[i * stride];
  }
  return same_bytes<Fields>(numbers);
}

template <class Fields>
MP_FN void store_column(const Fields& fields, double* column, std::uint64_t stride,
                        bool as_failed = false) {
  const auto numbers = same_bytes<Numbers<Fields>>(fields);
  MP_UNROLL
  for (int i = 0; i < Numbers<Fields>::count; ++i) {
    column[i * stride] = as_failed ? not_a_number() : numbers.at[i];
  }
}

// 0 if every number is finite, and otherwise NaN.
template <class Fields>
MP_FN double times_zero(const Fields& fields) {
  const auto numbers = same_bytes<Numbers<Fields>>(fields);
  double zero = 0;
  MP_UNROLL
  for (int i = 0; i < Numbers<Fields>::count; ++i) {
    zero = mp::fma(numbers.at[i], 0, zero);
  }
  return zero;
}

template <class Model>
struct Path {
  using State = typename Traits<Model>::State;
  using Outputs = typename Traits<Model>::Outputs;
  using Constants = typename Traits<Model>::Constants;

  MP_FN static int start(State& state, const Constants& constants, const Clock& clock,
                         std::uint64_t path) {
    typename Traits<Model>::InitInput in(clock, path, 0, Purpose::init_demand);
    state = Model::init(constants, in);
    return in.failed() ? MP_FAILED : MP_RUNNING;
  }

  template <int Stride>
  MP_FN static int step(State& state, const Constants& constants, const Clock& clock,
                        std::uint64_t path, std::uint32_t step, const double* normals,
                        const double* uniforms) {
    typename Traits<Model>::template StepInput<Stride> in(clock, path, step, normals, uniforms);
    int status = MP_RUNNING;
    if constexpr (can_stop<Model>) {
      status = static_cast<int>(Model::step(state, constants, in));
    } else {
      Model::step(state, constants, in);
    }
    return in.failed() ? MP_FAILED : status;
  }

  MP_FN static Outputs observe(const State& state, [[maybe_unused]] const Constants& constants,
                               [[maybe_unused]] const ObserveContext& at) {
    if constexpr (HasOutputs<Model>) {
      return Model::observe(state, constants, at);
    } else {
      return state;
    }
  }

  // Writes the outputs of the job's path `index`, which has ended, and returns its final status.
  MP_FN static int finish(const State& state, const Constants& constants, const Clock& clock,
                          const mp_job& job, std::uint64_t index, std::uint32_t steps, int status) {
    const ObserveContext at({clock, job.first_path + index, steps}, status == MP_STOPPED);
    const Outputs outputs = observe(state, constants, at);
    const bool good = times_zero(state) + times_zero(outputs) + (status == MP_FAILED) == 0;
    store_column(outputs, job.outputs + index, job.stride, !good);
    return good ? status : MP_FAILED;
  }
};

}  // namespace mp::detail
