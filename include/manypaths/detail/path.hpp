// The life of one path. Both back ends run these functions, so they have one definition.
#pragma once

#include <manypaths/detail/model_traits.hpp>

#include <new>

namespace mp::detail {

// Calls visit(i) for each number of a State or Outputs, with constant indices if it is small enough
// to live in registers.
template <class Fields>
MP_FN void for_each_number(const auto& visit) {
  if constexpr (number_count<Fields> <= 96) {
    MP_UNROLL
    for (int i = 0; i < number_count<Fields>; ++i) {
      visit(i);
    }
  } else {
    for (int i = 0; i < number_count<Fields>; ++i) {
      visit(i);
    }
  }
}

// These move a path's State or Outputs out of and into its column of a [number][path] array.
template <class Fields>
MP_FN void load_column(Fields& fields, const double* column, std::uint64_t stride) {
  auto* numbers = reinterpret_cast<double*>(&fields);
  for_each_number<Fields>([&](int i) { numbers[i] = column[i * stride]; });
}

template <class Fields>
MP_FN void store_column(const Fields& fields, double* column, std::uint64_t stride,
                        bool as_failed = false) {
  const auto* numbers = reinterpret_cast<const double*>(&fields);
  for_each_number<Fields>(
      [&](int i) { column[i * stride] = as_failed ? not_a_number() : numbers[i]; });
}

// 0 if every number is finite, and otherwise NaN.
template <class Fields>
MP_FN double times_zero(const Fields& fields) {
  const auto* numbers = reinterpret_cast<const double*>(&fields);
  double zero = 0;
  for_each_number<Fields>([&](int i) { zero = mp::fma(numbers[i], 0, zero); });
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
    new (&state) State(Model::init(constants, in));  // in place: a large state is never copied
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

  MP_FN static decltype(auto) observe(const State& state,
                                      [[maybe_unused]] const Constants& constants,
                                      [[maybe_unused]] const ObserveContext& at) {
    if constexpr (HasOutputs<Model>) {
      return Model::observe(state, constants, at);
    } else {
      return state;
    }
  }

  // Writes a path's outputs at the end of a job, and returns its status. Looking at a path that has
  // steps left never fails it.
  MP_FN static int finish(const State& state, const Constants& constants, const Clock& clock,
                          const mp_job& job, std::uint64_t index, std::uint64_t path,
                          std::uint32_t steps, int status) {
    const ObserveContext at({clock, path, steps}, status == MP_STOPPED);
    const Outputs& outputs = observe(state, constants, at);
    // In arithmetic, not in branches, so that the CPU's loop vectorises.
    const double flaws = (times_zero(state) + times_zero(outputs) == 0 ? 0 : 1);
    const double has_ended = status + (steps == static_cast<std::uint32_t>(job.last_step) ? 1 : 0);
    const bool good = flaws * has_ended + (status == MP_FAILED) == 0;
    store_column(outputs, job.outputs + index, job.stride, !good);
    return good ? status : MP_FAILED;
  }
};

}  // namespace mp::detail
