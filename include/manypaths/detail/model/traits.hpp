// Reads a model's optional parts, and supplies what it leaves out.
#pragma once

#include <manypaths/detail/model/context.hpp>

#include <type_traits>
#include <utility>

namespace mp::detail {

template <class Model>
concept HasOutputs = requires { typename Model::Outputs; };

template <class Model>
concept HasTables = requires { typename Model::MpTableIndex; };

template <class Model>
concept HasEvents = requires { typename Model::MpEventIndex; };

template <class Model>
concept HasTallies = requires { typename Model::MpTallyIndex; };

template <class Model>
concept HasRecords = requires { typename Model::MpRecordIndex; };

// A model may have other uses for the names Data and Basis, so these look for the macros.
template <class Model>
concept HasData = requires { Model::mp_visit_data(0); };

template <class Model>
concept HasBasis = requires { Model::mp_visit_basis(0); };

// Each element of an array of tables counts. nvcc 12.0 does not yet know the size of mp_tables
// here.
template <class Model>
constexpr int table_count() {
  if constexpr (HasTables<Model>) {
    return static_cast<int>(Model::MpTableIndex::mp_count);
  } else {
    return 0;
  }
}

template <class Model>
inline constexpr int event_count = 0;
template <HasEvents Model>
inline constexpr int event_count<Model> = static_cast<int>(Model::MpEventIndex::mp_count);

template <class Model>
inline constexpr int tally_count = 0;
template <HasTallies Model>
inline constexpr int tally_count<Model> = static_cast<int>(Model::MpTallyIndex::mp_count);

template <class Model>
inline constexpr int record_count = 0;
template <HasRecords Model>
inline constexpr int record_count<Model> = static_cast<int>(Model::MpRecordIndex::mp_count);

template <class Model>
constexpr TableDeclaration table_in_slot(int slot) {
  const TableDeclaration* declaration = Model::mp_tables;
  for (; slot >= declaration->slots(); ++declaration) {
    slot -= declaration->slots();
  }
  return *declaration;
}

template <class Model>
constexpr bool is_field([[maybe_unused]] int slot) {
  if constexpr (HasTables<Model>) {
    return table_in_slot<Model>(slot).rules.flags != 0;
  } else {
    return false;
  }
}

template <class Model>
constexpr bool has_fields() {
  bool found = false;
  for (int slot = 0; slot < table_count<Model>(); ++slot) {
    found |= is_field<Model>(slot);
  }
  return found;
}

template <class Model, class Prepared = void>
using SettingsWith = JobSettings<typename Model::State::MpScalar, table_count<Model>(),
                                 tally_count<Model>, record_count<Model>, Prepared>;

template <class Model>
using RunInput = RunContext<Position<SettingsWith<Model>>>;

template <class Model>
using SharedStepInput = SharedStepContext<Position<SettingsWith<Model>>>;

template <class Model>
concept PreparesWithoutRun =
    requires(const typename Model::Parameters& p) { Model::prepare(p, 1.0); };

template <class Model>
concept PreparesWithRun = !PreparesWithoutRun<Model> &&
                          requires(const typename Model::Parameters& p,
                                   const RunInput<Model>& run) { Model::prepare(p, 1.0, run); };

template <class Model>
concept HasPrepare = PreparesWithoutRun<Model> || PreparesWithRun<Model>;

// `run` may be null unless the model takes it.
template <class Model>
auto prepare(const typename Model::Parameters& parameters, [[maybe_unused]] double dt,
             [[maybe_unused]] const RunInput<Model>* run) {
  if constexpr (PreparesWithRun<Model>) {
    return Model::prepare(parameters, dt, *run);
  } else if constexpr (HasPrepare<Model>) {
    return Model::prepare(parameters, dt);
  } else {
    return parameters;
  }
}

template <class Model>
using ConstantsOf =
    decltype(prepare<Model>(std::declval<typename Model::Parameters>(), 1.0, nullptr));

template <class Model>
using PreparedStep = decltype(Model::prepare_step(std::declval<const ConstantsOf<Model>&>(),
                                                  std::declval<const SharedStepInput<Model>&>()));

template <class Model>
concept HasPrepareStep = !std::is_void_v<PreparedStep<Model>>;

template <class Model>
struct PreparedOf {
  using Type = void;
};

template <HasPrepareStep Model>
struct PreparedOf<Model> {
  using Type = PreparedStep<Model>;
};

template <class Model>
using SettingsOf = SettingsWith<Model, typename PreparedOf<Model>::Type>;

template <class Model>
constexpr Noise declared_noise() {
  if constexpr (requires { Model::noise; }) {
    return Model::noise;
  } else {
    return {};
  }
}

template <class Model>
constexpr double default_horizon() {
  if constexpr (requires { Model::horizon; }) {
    return Model::horizon;
  } else {
    return 1;
  }
}

// 0 if the model declares none, so that the program's default applies.
template <class Model>
constexpr std::uint64_t default_steps() {
  if constexpr (requires { std::uint64_t{Model::default_steps}; }) {
    return Model::default_steps;
  } else {
    return 0;
  }
}

// In seconds; 0 if the model declares none.
template <class Model>
constexpr double time_unit() {
  if constexpr (requires { requires std::is_same_v<decltype(Model::time_unit), const TimeUnit>; }) {
    return static_cast<double>(Model::time_unit);
  } else {
    return 0;
  }
}

template <class Model>
constexpr bool wants_state_in_shared_memory() {
  if constexpr (requires { Model::state_in_shared_memory; }) {
    return Model::state_in_shared_memory;
  } else {
    return false;
  }
}

template <class Model>
struct OutputsOf {
  using Type = typename Model::State;
};

template <HasOutputs Model>
struct OutputsOf<Model> {
  using Type = typename Model::Outputs;
};

// State and Outputs hold nothing but numbers.
template <class Fields>
inline constexpr int number_count = sizeof(Fields) / sizeof(typename Fields::MpScalar);

// A state of more numbers than this never lives in registers.
inline constexpr int max_register_numbers = 96;

template <class Model>
struct Traits {
  using State = typename Model::State;
  using Outputs = typename OutputsOf<Model>::Type;
  using Constants = ConstantsOf<Model>;

  static constexpr int normals = declared_noise<Model>().brownian;
  static constexpr int uniforms = declared_noise<Model>().uniforms;
  static constexpr bool on_demand = declared_noise<Model>().on_demand;

  using Scalar = typename State::MpScalar;
  using Settings = SettingsOf<Model>;
  using Place = Position<Settings>;

  using InitInput = DrawContext<Place, on_demand, Generators::philox>;
  using ObserveInput = ObserveContext<Place>;
  template <class Lookup, Generators Served, class Draw, int Stride>
  using StepInput = StepContext<DrawContext<Position<Settings, Lookup>, on_demand, Served>, normals,
                                uniforms, Draw, Stride>;
  using TileInput = StepInput<PlainLookup, Generators::both, double, MP_TILE_LANES>;
};

template <class Model>
inline constexpr bool can_stop =
    !std::is_void_v<decltype(Model::step(std::declval<typename Model::State&>(),
                                         std::declval<const typename Traits<Model>::Constants&>(),
                                         std::declval<typename Traits<Model>::TileInput&>()))>;

// The arguments that a model's optional functions take, for unevaluated use.
template <class Model>
struct Arguments {
  static const typename Model::State& state();
  static const typename Traits<Model>::Constants& constants();
  static const typename Traits<Model>::ObserveInput& at();
};

template <class Result, class Model>
concept IsRealOf = std::is_convertible_v<Result, typename Model::State::MpReal>;

template <class Model, class Given = Arguments<Model>>
concept HasLikelihood = HasData<Model> && requires(const typename Model::Data& data) {
  {
    Model::log_likelihood(Given::state(), Given::constants(), data, Given::at())
  } -> IsRealOf<Model>;
};

template <class Model, class Given = Arguments<Model>>
concept HasScore = requires {
  { Model::score(Given::state(), Given::constants(), Given::at()) } -> IsRealOf<Model>;
};

template <class Model, class Given = Arguments<Model>>
concept HasExercise = HasBasis<Model> && requires(typename Model::Basis basis) {
  { Model::exercise_value(Given::state(), Given::constants(), Given::at()) } -> IsRealOf<Model>;
  basis = Model::basis(Given::state(), Given::constants(), Given::at());
};

// A path that can stop, or draw a discrete value, jumps as its parameters move, and the derivative
// along it misses that.
template <class Model>
inline constexpr bool is_differentiable =
    !can_stop<Model> && !Traits<Model>::on_demand && Traits<Model>::uniforms == 0;

}  // namespace mp::detail
