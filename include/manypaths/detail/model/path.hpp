// The life of one path. Both back ends run these functions, so they have one definition.
#pragma once

#include <manypaths/detail/model/columns.hpp>

#include <new>

namespace mp::detail {

template <class Model>
struct Path {
  using State = typename Traits<Model>::State;
  using Outputs = typename Traits<Model>::Outputs;
  using Constants = typename Traits<Model>::Constants;

  using Place = typename Traits<Model>::Place;
  using ObserveInput = typename Traits<Model>::ObserveInput;

  MP_FN static int start(State& state, const Constants& constants, const Place& place) {
    typename Traits<Model>::InitInput in(place, Purpose::init_demand, [](Stream& /*stream*/) {});
    new (&state) State(Model::init(constants, in));  // in place: a large state is never copied
    return in.failed() ? MP_FAILED : MP_RUNNING;
  }

  // A variable named `in` here would catch a debugger's breakpoint on the model's step.
  MP_FN static int step(State& state, const Constants& constants, auto& input) {
    int status = MP_RUNNING;
    if constexpr (can_stop<Model>) {
      status = static_cast<int>(Model::step(state, constants, input));
    } else {
      Model::step(state, constants, input);
    }
    return input.failed() | (is_within_step(state) & (status == MP_RUNNING)) ? MP_FAILED : status;
  }

  MP_FN static decltype(auto) observe(const State& state,
                                      [[maybe_unused]] const Constants& constants,
                                      [[maybe_unused]] const ObserveInput& at) {
    if constexpr (HasOutputs<Model>) {
      return Model::observe(state, constants, at);
    } else {
      return state;
    }
  }

  // Writes a path's outputs at the end of a job, and returns its status. Looking at a path that has
  // steps left never fails it.
  MP_FN static int finish(const State& state, const Constants& constants, const Place& place,
                          const mp_job& job, std::uint64_t index, int status) {
    const ObserveInput at(place, status == MP_STOPPED);
    const auto steps = static_cast<std::uint32_t>(place.step());
    const Outputs& outputs = observe(state, constants, at);
#ifdef __CUDA_ARCH__
    const bool has_ended =
        (status != MP_RUNNING) | (steps == static_cast<std::uint32_t>(job.last_step));
    const bool is_flawed = times_zero(state) + times_zero(outputs) != 0;
    const bool good = !(is_flawed & has_ended) & (status != MP_FAILED);
#else
    // In arithmetic, not in branches, so that the CPU's loop vectorises.
    const double flaws = (times_zero(state) + times_zero(outputs) == 0 ? 0 : 1);
    const double has_ended = status + (steps == static_cast<std::uint32_t>(job.last_step) ? 1 : 0);
    const bool good = flaws * has_ended + (status == MP_FAILED) == 0;
#endif
    store_outputs(outputs, job.outputs + index, job.stride, !good);
    return good ? status : MP_FAILED;
  }
};

}  // namespace mp::detail
