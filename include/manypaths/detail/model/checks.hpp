// The usual mistakes in a model, each as one compiler error that says what to fix.
#pragma once

#include <manypaths/detail/model/traits.hpp>

namespace mp::detail {

// Detects a member of any signature: if the model has it too, it is ambiguous in WithAllNames.
struct AllNames {
  int step;
  int prepare;
  int prepare_step;
  int observe;
};

template <class Model>
struct WithAllNames : Model, AllNames {};

template <class Model>
concept NamesStep = !requires { &WithAllNames<Model>::step; };
template <class Model>
concept NamesPrepare = !requires { &WithAllNames<Model>::prepare; };
template <class Model>
concept NamesPrepareStep = !requires { &WithAllNames<Model>::prepare_step; };
template <class Model>
concept NamesObserve = !requires { &WithAllNames<Model>::observe; };

template <class Model>
concept HasDeclarations = requires {
  typename Model::MpParameterAxes;
  typename Model::State;
};

template <class Result>
concept StepResult = std::is_void_v<Result> || std::is_same_v<Result, Status>;

template <class Result, class Wanted>
concept Is = std::is_same_v<Result, Wanted>;

// Tried with State& and with State. A step that accepts a temporary state cannot be changing it.
template <class Model, class State>
concept Steps = requires(const typename Traits<Model>::Constants& constants,
                         typename Traits<Model>::TileInput& in) {
  { Model::step(std::declval<State>(), constants, in) } -> StepResult;
};

template <class Model>
concept Inits = requires(const typename Traits<Model>::Constants& constants,
                         typename Traits<Model>::InitInput& in) {
  { Model::init(constants, in) } -> Is<typename Model::State>;
};

template <class Model>
concept Observes =
    requires(const typename Model::State& state, const typename Traits<Model>::Constants& constants,
             const typename Traits<Model>::ObserveInput& at) {
      { Model::observe(state, constants, at) } -> Is<typename Model::Outputs>;
    };

template <class Model>
constexpr bool is_well_formed() {
  constexpr bool mistake = sizeof(Model) == 0;  // false, but only once a branch is taken
  if constexpr (!HasDeclarations<Model>) {
    static_assert(mistake,
                  "a model needs MP_PARAMETERS(...) and MP_STATE(...): add the missing one");
  } else if constexpr (!std::is_empty_v<Model>) {
    static_assert(mistake,
                  "a model has no variables of its own: write static constexpr before noise, "
                  "horizon and other constants");
  } else if constexpr (NamesPrepare<Model> && !HasPrepare<Model>) {
    static_assert(mistake,
                  "declare prepare as: static Constants prepare(const Parameters& p, double dt), "
                  "with auto& run as a third argument if it needs that");
  } else if constexpr (NamesPrepareStep<Model> && !HasPrepareStep<Model>) {
    static_assert(
        mistake,
        "declare prepare_step as: static Prepared prepare_step(const Parameters& p, auto& at); "
        "with prepare it takes what that returns as p");
  } else if constexpr (!NamesStep<Model>) {
    static_assert(mistake,
                  "the model has no step: add "
                  "MP_FN static void step(State& s, const Parameters& p, auto& in)");
  } else if constexpr (!Steps<Model, typename Model::State&> ||
                       Steps<Model, typename Model::State>) {
    static_assert(
        mistake,
        "declare step as: MP_FN static void step(State& s, const Parameters& p, auto& in); "
        "it may return mp::Status, and with prepare it takes what that returns as p");
  } else if constexpr (!Inits<Model>) {
    static_assert(mistake,
                  "declare init as: MP_FN static State init(const Parameters& p, auto& in); "
                  "with prepare it takes what that returns as p");
  } else if constexpr (NamesObserve<Model> && !HasOutputs<Model>) {
    static_assert(mistake, "the model has an observe but no outputs: add MP_OUTPUTS(...)");
  } else if constexpr (HasOutputs<Model> && !Observes<Model>) {
    static_assert(
        mistake,
        "declare observe as: MP_FN static Outputs observe(const State& s, const Parameters& p, "
        "auto& at); with prepare it takes what that returns as p");
  } else if constexpr (HasData<Model> && !HasLikelihood<Model>) {
    static_assert(mistake,
                  "with MP_DATA, declare: MP_FN static Real log_likelihood(const State& s, const "
                  "Parameters& p, const Data& data, auto& at); with prepare it takes what that "
                  "returns as p");
  } else if constexpr (HasBasis<Model> && !HasExercise<Model>) {
    static_assert(mistake,
                  "with MP_BASIS, declare MP_FN static Real exercise_value and MP_FN static Basis "
                  "basis, both of (const State& s, const Parameters& p, auto& at); with prepare "
                  "they take what that returns as p");
#ifndef __CUDA_ARCH__  // where a long list has a constructor of its own
  } else if constexpr (!std::is_trivially_copyable_v<typename Traits<Model>::Constants>) {
    static_assert(
        mistake,
        "what prepare returns is copied to the GPU: make it a struct of numbers and arrays");
  } else if constexpr (HasPrepareStep<Model> &&
                       !std::is_trivially_copyable_v<typename PreparedOf<Model>::Type>) {
    static_assert(
        mistake,
        "what prepare_step returns is copied to the GPU: make it a struct of numbers and arrays");
#endif
  } else {
    return true;
  }
  return false;
}

}  // namespace mp::detail
