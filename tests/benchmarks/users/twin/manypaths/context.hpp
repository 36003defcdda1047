// What a twin gives a model's functions, on either back end.
#pragma once

#include <type_traits>

#include "declarations.hpp"
#include "tables.hpp"

namespace twin {

// A tally has even bins, which must be those that catalogue.py asks for.
inline constexpr int tally_cells = 10;
inline constexpr double tally_from = -1.5, tally_to = 1.5;

template <class Model>
inline constexpr bool has_tally = requires { typename Model::Tally; };

// The number of items for which a model's list needs room, or 1 if it has none.
template <class Model>
inline constexpr int list_room = [] {
  if constexpr (requires { typename Model::State::List; }) {
    return Model::State::List::capacity;
  } else {
    return 1;
  }
}();

template <class Model>
double step_size(int steps) {
  if constexpr (requires { Model::horizon; }) {
    return Model::horizon / steps;
  } else {
    return 1.0 / steps;
  }
}

template <class Model>
auto prepare(double dt) {
  const typename Model::Parameters defaults;
  if constexpr (requires { Model::prepare(defaults, dt); }) {
    return Model::prepare(defaults, dt);
  } else {
    return defaults;
  }
}

// The numbers that all paths share.
template <class Model>
struct Job {
  int steps;
  double dt = step_size<Model>(steps);
  double sqrt_dt = std::sqrt(dt);
  decltype(prepare<Model>(0)) constants = prepare<Model>(dt);
  const float* fields = nullptr;
  const Segment* curves = nullptr;
};

// Each thread has a tally of its own, whose cells lie `CellStride` apart.
template <class Model, class Generator, int CellStride = 1>
struct Context {
  static constexpr int brownian = Model::noise.brownian;

  const Job<Model>& job;
  Generator random;
  double* list_items;
  double* cells;
  int steps_taken = 0;
  bool has_stopped = false;
  double normals[brownian + 1] = {};

  MP_FN double dt() const { return job.dt; }
  MP_FN double sqrt_dt() const { return job.sqrt_dt; }
  MP_FN double time() const { return steps_taken * job.dt; }
  MP_FN bool stopped() const { return has_stopped; }
  MP_FN double normal(int i) const { return normals[i]; }
  MP_FN double dw(int i) const { return job.sqrt_dt * normals[i]; }

  // Each call draws afresh, so a step must ask for each of its uniforms only once.
  MP_FN double uniform(int) { return random.uniform(); }

  MP_FN double table(int curve, double x) const {
    return interpolate(job.curves + curve * (curve_size - 1), x);
  }
  MP_FN double table(int field, double t, double y, double x) const {
    return interpolate(job.fields, field, t, y, x);
  }

  MP_FN void tally(int, double x, double weight) {
    const double place = (x - tally_from) * (tally_cells / (tally_to - tally_from));
    if (place >= 0 && place < tally_cells) {
      cells[static_cast<int>(place) * CellStride] += weight;
    }
  }
};

template <class Model, class In>
inline constexpr bool can_stop =
    !std::is_void_v<decltype(Model::step(std::declval<typename Model::State&>(),
                                         std::declval<In&>().job.constants, std::declval<In&>()))>;

template <class Model, class In>
MP_FN typename Model::State start_path(In& in) {
  in.steps_taken = 0;
  in.has_stopped = false;
  auto state = Model::init(in.job.constants, in);
  if constexpr (requires { state.list(); }) {
    state.list().items = in.list_items;
  }
  return state;
}

template <class Model, class In>
MP_FN void take_step(typename Model::State& state, In& in) {
  if constexpr (can_stop<Model, In>) {
    in.has_stopped = Model::step(state, in.job.constants, in) == mp::stopped;
  } else {
    Model::step(state, in.job.constants, in);
  }
  ++in.steps_taken;
}

template <class Model, class In>
MP_FN double first_output(const typename Model::State& state, In& in) {
  const auto outputs = Model::observe(state, in.job.constants, in);
  return *reinterpret_cast<const double*>(&outputs);
}

}  // namespace twin
