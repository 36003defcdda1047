// Vectorises a step that has a long loop, such as one over the bonds of a rates model. g++ cannot
// vectorise the loop over lanes around such a step.
//
// The step is called once for a whole tile, with LaneReal as its Real, so each operation is a
// vector loop of its own. Where a branch depends on the path, the pass goes the way of one lane,
// its leader. The lanes that would have gone another way take the step in a later pass.
#pragma once

#include <manypaths/detail/cpu/job_inputs.hpp>
#include <manypaths/detail/cpu/lane_real.hpp>

namespace mp::detail {

// The context of a step in lockstep. `Shared` is the plain context of the leader.
template <class Shared, class Prepared>
class LockstepContext : private Shared {
 public:
  LockstepContext(const Shared& shared, const LaneReal* normals, const LaneReal* uniforms)
      : Shared(shared), normals_(normals), uniforms_(uniforms) {}

  using Shared::at, Shared::index, Shared::step, Shared::fail, Shared::failed;
  using Shared::dt, Shared::sqrt_dt, Shared::time, Shared::end_time;

  [[nodiscard]] bool has_reached(auto moment) const {
    return Shared::has_reached(static_cast<double>(moment));
  }

  // Calling the leader's context checks that the slot is in range.
  LaneReal dw(int slot) { return sqrt_dt() * normal(slot); }
  LaneReal normal(int slot) {
    Shared::normal(slot);
    return failed() ? 0 : normals_[slot];
  }
  LaneReal uniform(int slot) {
    Shared::uniform(slot);
    return failed() ? 0 : uniforms_[slot];
  }

  [[nodiscard]] const Prepared& prepared() const {
    return reinterpret_cast<const Prepared&>(Shared::prepared());
  }

  template <class... Numbers>
  [[nodiscard]] auto table(auto name, Numbers... point) const {
    if constexpr (is_among<LaneReal, Numbers...>) {
      return table_in_lanes(name, static_cast<Coordinate<Numbers>>(point)...);
    } else {
      return Shared::table(name, point...);
    }
  }

 private:
  template <class Number>
  using Coordinate = std::conditional_t<is_among<LaneReal, Number>, LaneReal, Number>;

  [[nodiscard]] LaneReal table_in_lanes(auto name, auto... point) const {
    const auto in_lane = [&](int lane) { return Shared::table(name, of_lane(point, lane)...); };
    if ((is_shared(point) && ...)) {
      return in_lane(0);
    }
    double found[lanes]{};
    for_each_lane(lane_pass().followers, [&](int lane) { found[lane] = in_lane(lane); });
    return LaneReal::from_lanes(lane_pass(), [&](int lane) { return found[lane]; });
  }

  static bool is_shared(auto /*plain*/) { return true; }
  static bool is_shared(LaneReal x) { return x.is_shared(); }
  static auto of_lane(auto plain, int /*lane*/) { return plain; }
  static double of_lane(LaneReal x, int lane) { return x.in_lane(lane_pass(), lane); }

  const LaneReal* normals_;
  const LaneReal* uniforms_;
};

template <class Model>
class Lockstep;

template <template <class> class Written>
class Lockstep<Written<RealFor<double>>> {
 public:
  using Model = Written<RealFor<double>>;

  // Takes the tile's step number `i` in the `open` lanes, whose states are [number][lane]. Returns
  // the lanes that are left to take it alone.
  static LaneSet take_step(const JobInputs<Model, true>& inputs, const mp_tile& tile,
                           std::uint64_t i, LaneSet open, double* states, Rank<double>* outcomes,
                           int level) {
    LanePass& pass = lane_pass();
    pass.has_avx512 = level == MP_SIMD_AVX512;
    int followers = min_followers;
    while (followers >= min_followers && std::popcount(open) >= min_followers) {
      pass.used = 0;
      pass.leader = std::countr_zero(open);
      pass.followers = open;
      Numbers<number_count<typename Model::State>> state(pass, states);
      const int status = call(inputs, tile, i, pass, state.all);
      // A failure may be that of any one lane, so they all step alone to find out.
      if (status != MP_RUNNING && status != MP_STOPPED) {
        break;
      }
      state.store(pass, states);
      overwrite(pass.followers, outcomes, [&](int /*lane*/) { return status; });
      open &= ~pass.followers;
      followers = std::popcount(pass.followers);
    }
    return open;
  }

 private:
  using Twin = Written<RealFor<LaneReal>>;

  // A pass costs about as much as stepping this many lanes alone.
  static constexpr int min_followers = 6;

  // An array of [number][lane].
  template <int Count>
  struct Numbers {
    Numbers(LanePass& pass, const double* rows) {
      MP_KEEP_CPU_LOOP
      for (int i = 0; i < Count; ++i) {
        all[i] = LaneReal::from_lanes(pass, [&](int lane) { return rows[i * lanes + lane]; });
      }
    }

    void store(const LanePass& pass, double* rows) const {
      MP_KEEP_CPU_LOOP
      for (int i = 0; i < Count; ++i) {
        if (all[i].is_shared()) {
          overwrite(pass.followers, rows + i * lanes, [x = all[i].shared()](int) { return x; });
        } else {
          overwrite(pass.followers, rows + i * lanes,
                    [row = all[i].row(pass)](int lane) { return row[lane]; });
        }
      }
    }

    LaneReal all[Count > 0 ? Count : 1];
  };

  static int call(const JobInputs<Model, true>& inputs, const mp_tile& tile, std::uint64_t i,
                  LanePass& pass, LaneReal* state) {
    constexpr int normals = Traits<Model>::normals;
    constexpr int uniforms = Traits<Model>::uniforms;
    using Draws = DrawContext<typename Traits<Model>::Place, false, Generators::both>;
    const auto shared = inputs.template context<Draws>(tile, i, pass.leader, tile.path[pass.leader],
                                                       PlainLookup{}, nullptr);
    const Numbers<normals> own_normals(pass, tile.normals + i * normals * lanes);
    const Numbers<uniforms> own_uniforms(pass, tile.uniforms + i * uniforms * lanes);
    LockstepContext<std::remove_const_t<decltype(shared)>, PreparedStep<Twin>> input(
        shared, own_normals.all, own_uniforms.all);
    return step_twin(state, &inputs.constants, input);
  }

  // The compiler must not see that the constants and the state have been given other types.
  __attribute__((noipa, MP_AVX2())) static int step_twin(void* state, const void* constants,
                                                         auto& input) {
    using Constants = ConstantsOf<Twin>;
    static_assert(sizeof(Constants) == sizeof(ConstantsOf<Model>) &&
                  sizeof(PreparedStep<Twin>) == sizeof(PreparedStep<Model>));
    return Path<Twin>::step(*static_cast<typename Twin::State*>(state),
                            *static_cast<const Constants*>(constants), input);
  }
};

}  // namespace mp::detail
