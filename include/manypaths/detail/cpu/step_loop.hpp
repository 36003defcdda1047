// The loops that step a tile. This file has one simd loop, so that `manypaths check` can find it in
// g++'s report by the file's name.
#pragma once

#include <manypaths/detail/cpu/lookup.hpp>
#include <manypaths/detail/model/path.hpp>

namespace mp::detail {

inline constexpr int lanes = MP_TILE_LANES;

// What a job's paths read within the first segment of its calendar, if it has one. g++ will not
// vectorise a conditional read through a pointer, so for vectors the constants are copied, unless
// they are so large that this costs more than it saves.
template <class Model, bool ForVectors = false>
struct JobInputs {
  using Constants = typename Path<Model>::Constants;
  using Scalar = typename Traits<Model>::Scalar;

  explicit JobInputs(const mp_job& job)
      : constants(*static_cast<const Constants*>(job.constants)),
        settings(job, job.tables),
        segment(job.calendar.segments != nullptr ? *job.calendar.segments : endless_segment(job.dt),
                job.calendar.event_counts),
        tallies(job.scores),
        tables(job.tables),
        is_fast((job.features & MP_FEATURE_FAST_NOISE) != 0) {
    // A step reads a rule for early exercise whether or not there is one.
    if constexpr (HasBasis<Model>) {
      static constexpr double no_rule[1 + number_count<typename Model::Basis>]{};
      settings.rule = job.rule_numbers != 0 ? job.rule : no_rule;
    }
  }

  [[nodiscard]] typename Path<Model>::Place place(std::uint64_t path, std::uint32_t step) const {
    return {settings, tables, facts(path, step, segment.after(step))};
  }

  [[nodiscard]] PathFacts<Scalar> facts(std::uint64_t path, std::uint32_t step,
                                        const Clock<Scalar>& clock) const {
    return {path, step, clock, settings.mirror,
            HasTallies<Model> ? tally_words(tallies, 0, path) : nullptr};
  }

  // Takes the tile's step number `i` for one lane, and gives the path's status.
  template <class Lookup = PlainLookup>
  [[nodiscard]] int step(typename Model::State& state, const mp_tile& tile, std::uint64_t i,
                         int lane, std::uint64_t path, const Lookup& lookup = {}) const {
    const auto open = [&](auto& stream) {
      const std::uint64_t first = 2 * i * lanes + lane;
      if (is_fast) {
        stream.open_fast(static_cast<std::uint32_t>(tile.demand[first]),
                         tile.demand[first + lanes]);
      } else if (tile.demand != nullptr) {
        stream.open_with_block(tile.demand[first], tile.demand[first + lanes]);
      }
    };
    const auto number = static_cast<std::uint32_t>(tile.first_step + i);
    typename Traits<Model>::template StepInput<Lookup, Generators::both, double, lanes> input(
        Position<typename Traits<Model>::Settings, Lookup>(
            settings, tables, facts(path, number, segment.during(number)), lookup),
        tile.normals + i * Traits<Model>::normals * lanes + lane,
        tile.uniforms + i * Traits<Model>::uniforms * lanes + lane, open);
    return Path<Model>::step(state, constants, input);
  }

  alignas(64) std::conditional_t<ForVectors && sizeof(Constants) <= 65536, Constants,
                                 const Constants&> constants;
  typename Traits<Model>::Settings settings;
  TimeSegment<Scalar> segment;
  mp_scores tallies;
  const double* tables;
  bool is_fast;
};

inline void end_lane(const mp_tile& tile, std::uint64_t i, int lane, std::int64_t status) {
  tile.status[lane] = status;
  tile.steps_taken[lane] = static_cast<std::int64_t>(tile.first_step + i + 1);
}

// The tile's state is [lane][number], so a step touches only the numbers that it uses.
template <class Model>
void step_by_path(const mp_job& job, const mp_tile& shared_tile) {
  const JobInputs<Model> inputs(job);
  const mp_tile tile = shared_tile;
  auto* states = reinterpret_cast<typename Model::State*>(tile.state);
  int used = lanes;
  while (used > 0 && tile.status[used - 1] != MP_RUNNING) {
    --used;
  }
  for (std::uint64_t i = 0; i < tile.steps; ++i) {
    for (int lane = 0; lane < used; ++lane) {
      if (tile.status[lane] != MP_RUNNING) {
        continue;
      }
      if (const int status = inputs.step(states[lane], tile, i, lane, tile.path[lane]);
          status != MP_RUNNING) {
        end_lane(tile, i, lane, status);
      }
    }
  }
  for (int lane = 0; lane < used; ++lane) {
    clear_empty_slots(states[lane]);
  }
}

// Every lane takes every step, since g++ vectorises far less under a condition. A lane without a
// running path therefore carries a copy of one, whose results are dropped; the state of a path that
// has ended might index an array out of its range.
template <class Model>
class VectorTile {
 public:
  explicit VectorTile(const mp_tile& tile) : tile_(tile) {
    std::int64_t ended = 0;
    for (int lane = 0; lane < lanes; ++lane) {
      paths_[lane] = tile.path[lane];
      ended |= outcomes_[lane] = static_cast<Outcome>(tile.status[lane]);
    }
    std::memcpy(static_cast<void*>(state_), tile.state, sizeof state_);
    has_copies_ = ended != MP_RUNNING;
  }

  void run(const JobInputs<Model, true>& inputs) {
    if (has_copies_ && !replace_ended_lanes()) {
      return;
    }
    for (std::uint64_t i = 0; i < tile_.steps; ++i) {
      const VectorLookup<Model> lookup(
          inputs.settings, inputs.tables,
          inputs.segment.time_of(static_cast<std::uint32_t>(tile_.first_step + i)));
#pragma omp simd
      for (int lane = 0; lane < lanes; ++lane) {
        step_lane(inputs, lookup, i, lane);
      }
      Outcome ended = 0;
      MP_UNROLL
      for (const Outcome outcome : outcomes_) {
        ended |= outcome;
      }
      if (ended != MP_RUNNING) {
        hand_back_ended_lanes(i);
        if (!replace_ended_lanes()) {
          return;
        }
      }
    }
    hand_back_running_lanes();
  }

 private:
  using State = typename Model::State;
  using Scalar = typename Traits<Model>::Scalar;
  using Outcome = Rank<Scalar>;
  static constexpr int numbers = number_count<State>;

  // A function of its own: variables declared in the simd loop itself would not reach registers.
  void step_lane(const JobInputs<Model, true>& inputs, const VectorLookup<Model>& lookup,
                 std::uint64_t i, int lane) {
    State state;
    load_column(state, state_ + lane, lanes);
    outcomes_[lane] = inputs.step(state, tile_, i, lane, paths_[lane], lookup);
    store_column(state, state_ + lane, lanes);
  }

  static void copy_lane(const Scalar* from, Scalar* to) {
    for (int number = 0; number < numbers; ++number) {
      to[number * lanes] = from[number * lanes];
    }
  }

  void hand_back(int lane) const {
    copy_lane(state_ + lane, reinterpret_cast<Scalar*>(tile_.state) + lane);
  }

  void hand_back_ended_lanes(std::uint64_t i) {
    has_copies_ = true;
    for (int lane = 0; lane < lanes; ++lane) {
      if (outcomes_[lane] != MP_RUNNING && tile_.status[lane] == MP_RUNNING) {
        end_lane(tile_, i, lane, outcomes_[lane]);
        hand_back(lane);
      }
    }
  }

  void hand_back_running_lanes() const {
    if (!has_copies_) {
      std::memcpy(tile_.state, state_, sizeof state_);
      return;
    }
    for (int lane = 0; lane < lanes; ++lane) {
      if (tile_.status[lane] == MP_RUNNING) {
        hand_back(lane);
      }
    }
  }

  // False if no path is left to copy.
  bool replace_ended_lanes() {
    int running = 0;
    while (running < lanes && tile_.status[running] != MP_RUNNING) {
      ++running;
    }
    for (int lane = 0; lane < lanes && running < lanes; ++lane) {
      if (outcomes_[lane] != MP_RUNNING) {
        copy_lane(state_ + running, state_ + lane);
        paths_[lane] = paths_[running];
      }
    }
    return running < lanes;
  }

  alignas(64) Scalar state_[numbers * lanes];
  alignas(64) std::uint64_t paths_[lanes];
  alignas(64) Outcome outcomes_[lanes];
  const mp_tile tile_;
  bool has_copies_;
};

}  // namespace mp::detail
