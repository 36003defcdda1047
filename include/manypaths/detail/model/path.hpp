// The life of one path. Both back ends run these functions, so they have one definition.
#pragma once

#include <manypaths/detail/model/traits.hpp>

#include <new>

namespace mp::detail {

// Calls visit(i) for each number of a State or Outputs, with constant indices if it is small enough
// to live in registers.
template <class Fields>
MP_FN void for_each_number(const auto& visit) {
  if constexpr (number_count<Fields> <= max_register_numbers) {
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

// These move a path's State or Outputs out of and into its column of a [number][path] array. They
// copy plain numbers, since g++ 13 does not vectorise a copy of a Single.
template <class Fields, class Stored>
MP_FN void load_column(Fields& fields, const Stored* column, std::uint64_t stride) {
  auto* numbers = reinterpret_cast<typename Fields::MpScalar*>(&fields);
  for_each_number<Fields>(
      [&](int i) { numbers[i] = static_cast<Plain<Stored>>(column[i * stride]); });
}

template <class Fields, class Stored>
MP_FN void store_column(const Fields& fields, Stored* column, std::uint64_t stride,
                        bool as_failed = false) {
  const auto* numbers = reinterpret_cast<const typename Fields::MpScalar*>(&fields);
  for_each_number<Fields>([&](int i) {
    column[i * stride] =
        as_failed ? Plain<Stored>(not_a_number()) : static_cast<Plain<Stored>>(numbers[i]);
  });
}

// The empty slots of a list become NaN, so that its items' statistics leave them out.
template <class Outputs>
MP_FN void store_outputs(const Outputs& outputs, double* column, std::uint64_t stride,
                         bool as_failed = false) {
  using Scalar = typename Outputs::MpScalar;
  store_column(outputs, column, stride, as_failed);
  visit_slots(outputs, [&](const auto& slot, bool is_empty) {
    const auto first =
        reinterpret_cast<const Scalar*>(&slot) - reinterpret_cast<const Scalar*>(&outputs);
    const std::size_t slot_bytes = sizeof slot;
    for (std::size_t part = 0; part * sizeof(Scalar) < slot_bytes; ++part) {
      double& stored = column[(first + part) * stride];
      stored = is_empty ? not_a_number() : stored;
    }
  });
}

// 0 if every number is finite, and otherwise NaN.
template <class Fields>
MP_FN auto times_zero(const Fields& fields) {
  using Scalar = typename Fields::MpScalar;
  const auto* numbers = reinterpret_cast<const Scalar*>(&fields);
  Scalar zero = 0;
  for_each_number<Fields>([&](int i) { zero = mp::fma(numbers[i], 0, zero); });
  return zero;
}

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
    return input.failed() ? MP_FAILED : status;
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
    // In arithmetic, not in branches, so that the CPU's loop vectorises.
    const double flaws = (times_zero(state) + times_zero(outputs) == 0 ? 0 : 1);
    const double has_ended = status + (steps == static_cast<std::uint32_t>(job.last_step) ? 1 : 0);
    const bool good = flaws * has_ended + (status == MP_FAILED) == 0;
    store_outputs(outputs, job.outputs + index, job.stride, !good);
    return good ? status : MP_FAILED;
  }
};

}  // namespace mp::detail
