// Early exercise. The SDK wraps such a model in another, whose step also applies the exercise rule.
// The path goes on after it is exercised, so the model's own outputs are those of a plain run.
#pragma once

#include <manypaths/detail/model/path.hpp>

namespace mp::detail {

template <int Index>
std::integral_constant<int, Index> index_of(EventName<Index> name);

// The number of the model's event named `exercise`, or -1 if it has none.
template <class Model>
inline constexpr int exercise_event = -1;
template <class Model>
  requires requires { index_of(Model::exercise); }
inline constexpr int exercise_event<Model> = decltype(index_of(Model::exercise))::value;

template <class Model>
struct Exercised : Model {
  using Real = typename Model::State::MpReal;
  using Constants = typename Traits<Model>::Constants;
  static constexpr int basis_count = sizeof(typename Model::Basis) / sizeof(Real);

  struct State {
    using MpReal = Real;
    using MpScalar = ScalarFor<Real>;
    typename Model::State own;
    Real paid;
    Real paid_at;  // the time of that payment; 0 until there is one

    static constexpr bool mp_has_long_list = HasLongList<decltype(own)>;
    MP_FN void mp_visit_lists(const auto& visit) const { visit_lists(own, visit); }
    [[nodiscard]] MP_FN bool mp_is_within_step() const { return is_within_step(own); }
  };

  struct Outputs {
    using MpScalar = ScalarFor<Real>;
    typename Traits<Model>::Outputs own;
    Real value;
    Real exercise_time;

    static constexpr bool mp_has_long_list = HasLongList<decltype(own)>;
    MP_FN void mp_visit_lists(const auto& visit) const { visit_lists(own, visit); }
  };

  static void mp_visit_state(auto&& visit) {
    Model::mp_visit_state(visit);
    visit_numbers(visit, "exercised_value", "exercised_at");
  }

  static void mp_visit_outputs(auto&& visit) {
    if constexpr (HasOutputs<Model>) {
      Model::mp_visit_outputs(visit);
    } else {
      Model::mp_visit_state(visit);
    }
    visit_numbers(visit, "value", "exercise_time");
  }

  // What exercising pays, and whether one date's rule takes it. The payment is NaN if that cannot
  // be decided. A payment of 0 is never taken, and a negative one is taken where waiting is worse.
  struct Decision {
    Real payment;
    bool is_taken;
  };

  MP_FN static Decision decide(const typename Model::State& state, const Constants& constants,
                               const auto& at, const double* rule) {
    const Real payment = Model::exercise_value(state, constants, at);
    typename Model::Basis basis = Model::basis(state, constants, at);
    const auto* functions = reinterpret_cast<const Real*>(&basis);
    double continuation = rule[0];
    MP_UNROLL
    for (int i = 0; i < basis_count; ++i) {
      continuation = mp::fma(rule[1 + i], as_double(functions[i]), continuation);
    }
    const double paid = as_double(payment);
    const bool is_taken = (paid != 0) & !(paid < continuation);
    return {pick(is_nan(continuation) & (paid != 0), Real(not_a_number()), payment), is_taken};
  }

  MP_FN static double as_double(Real number) {
    return value_of(static_cast<InDoubles<Real>>(number));
  }

  MP_FN static State init(const Constants& constants, auto& in) {
    return {Model::init(constants, in), 0, 0};
  }

  MP_FN static auto step(State& state, const Constants& constants, auto& in) {
    if constexpr (can_stop<Model>) {
      const Status status = Model::step(state.own, constants, in);
      exercise_if_due(state, constants, in, status == running);
      // Without a rule, the payment is that of the latest date, which the holder has let pass.
      state.paid =
          pick(((status == stopped) | (status == failed)) & (in.settings().rule_numbers == 0),
               Real(0), state.paid);
      return status;
    } else {
      Model::step(state.own, constants, in);
      exercise_if_due(state, constants, in, true);
    }
  }

  MP_FN static Outputs observe(const State& state, const Constants& constants, const auto& at) {
    const Real time = pick(state.paid_at > 0, state.paid_at, Real(at.time()));
    if constexpr (HasOutputs<Model>) {
      return {Model::observe(state.own, constants, at), state.paid, time};
    } else {
      return {state.own, state.paid, time};
    }
  }

 private:
  static void visit_numbers(auto& visit, auto... names) {
    struct Alone {
      Real number;
    };
    (visit(names, static_cast<Alone*>(nullptr)), ...);
  }

  // On the CPU this has no branch, so that the loop over paths can use vectors. For the same reason
  // no struct here is const, which would keep g++ 12 from splitting it into registers.
  MP_FN static void exercise_if_due(State& state, const Constants& constants, const auto& in,
                                    bool is_due) {
    constexpr std::uint32_t width = 1 + basis_count;
    auto date = static_cast<std::uint32_t>(in.after_step().step() - 1);
    if constexpr (constexpr int event = exercise_event<Model>; event >= 0) {
      is_due &= in.at(EventName<event>{});
      date = in.index(EventName<event>{});
    }
    const auto& settings = in.settings();
    const bool has_rule = settings.rule_numbers != 0;
    is_due &= !has_rule | (state.paid_at == 0);
#ifdef __CUDA_ARCH__
    if (!is_due) {
      return;
    }
    const double* rules = settings.rule + blockIdx.y * settings.rule_numbers;
    double rule[width]{};
    if (has_rule) {
      MP_UNROLL
      for (std::uint32_t i = 0; i < width; ++i) {
        rule[i] = __ldg(rules + date * width + i);
      }
    }
#else
    const double* rule = settings.rule + date * width * (date * width < settings.rule_numbers);
#endif
    const typename Traits<Model>::ObserveInput at(in.after_step(), false);
    auto [payment, is_taken] = decide(state.own, constants, at, rule);
    const bool changes = is_due & (is_taken | !has_rule);
    state.paid = pick(changes, pick(as_double(payment) != 0, payment, Real(0)), state.paid);
    state.paid_at = pick(changes, Real(at.time()), state.paid_at);
  }
};

// The model as its author wrote it.
template <class Model>
struct WrittenOf {
  using Type = Model;
};
template <class Model>
struct WrittenOf<Exercised<Model>> {
  using Type = Model;
};

template <class Model>
concept IsExercised = !std::is_same_v<typename WrittenOf<Model>::Type, Model>;

// What a plugin holds of a model template: Family::With<Real> for each kind of Real. A model with
// early exercise may name a Narrow twin, which has a family of its own.
template <template <class> class Model, bool IsNarrow = false>
struct Family {
  static constexpr bool has_narrow =
      !IsNarrow && HasBasis<Model<double>> && requires { typename Model<double>::Narrow; };
  using Narrow = Family<Model, true>;

  template <class Real>
  static auto choose() {
    if constexpr (IsNarrow) {
      return std::type_identity<Exercised<typename Model<Real>::Narrow>>{};
    } else if constexpr (HasExercise<Model<double>>) {
      return std::type_identity<Exercised<Model<Real>>>{};
    } else {
      return std::type_identity<Model<Real>>{};
    }
  }

  template <class Number>
  using With =
      typename decltype(choose<std::conditional_t<std::is_same_v<Number, ScalarFor<Number>>,
                                                  RealFor<Number>, Number>>())::type;
};

}  // namespace mp::detail
