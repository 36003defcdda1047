// The functions of mp_call that look at a path where it is. Both back ends run this code.
#pragma once

#include <manypaths/extensions.h>

#include <manypaths/detail/methods/exercise.hpp>

namespace mp::detail {

#ifdef MP_ADJOINT_LAYOUT
inline constexpr std::uint64_t adjoint_functions =
    MP_CALL_PULL_OUTPUTS | MP_CALL_PULL_STEPS | MP_CALL_PULL_INIT | MP_CALL_PULL_PREPARE;
#else
inline constexpr std::uint64_t adjoint_functions = 0;
#endif

// Returns the MP_CALL_ bits of the functions that a model's code has. Code on Duals has none.
template <class Model>
constexpr std::uint64_t functions_of() {
  using Written = typename WrittenOf<Model>::Type;
  using Real = typename Model::State::MpReal;
  if constexpr (std::is_same_v<Unfused<Real>, ScalarFor<Real>>) {
    return adjoint_functions | (HasLikelihood<Written> ? MP_CALL_LOG_LIKELIHOOD : 0) |
           (IsExercised<Model> ? MP_CALL_REGRESSORS | MP_CALL_EXERCISE : 0) |
           (HasScore<Written> ? MP_CALL_SPLITTING_STEP : 0);
  } else {
    return 0;
  }
}

// Calls use(function) with the function as a type, if the model has it among those `Wanted`.
template <class Model, std::uint64_t Wanted = ~0U>
void with_function([[maybe_unused]] std::uint64_t function, [[maybe_unused]] const auto& use) {
  if constexpr (constexpr std::uint64_t left = functions_of<Model>() & Wanted; left != 0) {
    constexpr std::uint64_t lowest = left & ~(left - 1);
    if (function == lowest) {
      use(std::integral_constant<std::uint64_t, lowest>{});
    } else {
      with_function<Model, left - lowest>(function, use);
    }
  }
}

// Returns how many numbers of mp_call.given a function reads. A CPU copies them, which helps g++ to
// vectorise.
template <class Model, std::uint64_t Function>
constexpr int given_count() {
  if constexpr (Function == MP_CALL_LOG_LIKELIHOOD) {
    return number_count<typename Model::Data>;
  } else if constexpr (Function == MP_CALL_EXERCISE) {
    return 1 + Model::basis_count;
  } else {
    return 0;
  }
}

// Calls the function for the job's entry i. `status` is the path's as of the job's end_step.
template <class Model, std::uint64_t Function>
MP_FN void call_on_path(const typename Traits<Model>::Constants& constants,
                        const typename Traits<Model>::Place& place, const mp_job& job,
                        const mp_call& call, [[maybe_unused]] const double* given, std::uint64_t i,
                        std::int64_t status) {
  using Written = typename WrittenOf<Model>::Type;
  using Real = typename Written::State::MpReal;
  typename Written::State state;
  load_column(state, job.state + i, job.stride);
  const typename Traits<Model>::ObserveInput at(place, status == MP_STOPPED);

  if constexpr (Function == MP_CALL_LOG_LIKELIHOOD) {
    typename Model::Data data;
    load_column(data, given, 1);
    const auto found =
        static_cast<double>(Real(Written::log_likelihood(state, constants, data, at)));
    call.results[i] = status == MP_FAILED ? not_a_number() : found;
  } else if constexpr (Function == MP_CALL_EXERCISE) {
    auto [payment, is_taken] = Model::decide(state, constants, at, given);
    const double later = job.outputs[i];
    job.outputs[i] = pick(is_taken & (status == MP_RUNNING), Model::as_double(payment), later);
  } else {
    const double payment = Model::as_double(Written::exercise_value(state, constants, at));
    typename Model::Basis basis = Written::basis(state, constants, at);
    const double later = job.outputs[i];
    const double flaws = Model::as_double(times_zero(basis)) + 0 * later;
    const bool counts = (status == MP_RUNNING) & (mp::abs(payment + flaws) > 0);
    const auto* functions = reinterpret_cast<const Real*>(&basis);
    MP_UNROLL
    for (int k = 0; k < Model::basis_count; ++k) {
      call.results[k * call.stride + i] = pick(counts, Model::as_double(functions[k]), 0.0);
    }
    call.results[Model::basis_count * call.stride + i] = pick(counts, later, 0.0);
    call.results[(Model::basis_count + 1) * call.stride + i] = pick(counts, 1.0, 0.0);
  }
}

MP_FN std::int64_t status_at_end_step(const mp_job& job, std::uint64_t i) {
  return job.steps_taken[i] > static_cast<std::int64_t>(job.end_step) ? MP_RUNNING : job.status[i];
}

// The constants of a segment, within a row that has a set for each step size.
template <class Constants>
MP_FN const Constants& constants_in(const void* row, const mp_segment& segment) {
  return *reinterpret_cast<const Constants*>(
      static_cast<const char*>(row) + segment.constant_set * ((sizeof(Constants) + 15) / 16 * 16));
}

}  // namespace mp::detail
