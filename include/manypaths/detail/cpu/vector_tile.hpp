// A tile's paths in the CPU's vector lanes, from their first step to their ends.
#pragma once

#include <manypaths/detail/cpu/step_loop.hpp>
#include <manypaths/detail/cpu/step_passes.hpp>
#include <manypaths/detail/cpu/targets.hpp>
#ifdef MP_LOCKSTEP
#include <manypaths/detail/cpu/lockstep.hpp>
#endif

namespace mp::detail {

using TileStep = void (*)(const mp_job&, const mp_tile&);

// Every lane takes every step, since g++ vectorises far less under a condition. A lane without a
// running path therefore carries a copy of one, whose results are dropped; the state of a path that
// has ended might index an array out of its range.
template <class Model, class Target>
class VectorTile {
 public:
  // `by_path` is the model's step_by_path.
  VectorTile(const mp_job& job, const mp_tile& tile, TileStep by_path)
      : job_(job),
        tile_(tile),
        by_path_(by_path),
        running_(lanes_where([&](int lane) { return tile.status[lane] == MP_RUNNING; })) {
    std::memcpy(loop_.paths, tile.path, sizeof loop_.paths);
    std::memcpy(static_cast<void*>(states_[0]), tile.state, sizeof states_[0]);
    loop_.constants.load(job, running_, tile.path);
  }

  void run(const JobInputs<Model, true>& inputs) {
    if (running_ == 0) {
      return;
    }
    replace(~running_);
    [[maybe_unused]] auto passes = [&] {
      if constexpr (has_passes) {
        return StepPasses<Traits<Model>::on_demand>(job_, tile_, inputs.settings.philox);
      } else {
        return nullptr;
      }
    }();
    for (std::uint64_t i = 0; i < tile_.steps;) {
      const auto pass = [&](bool is_dry_run) {
        return loop_.run(inputs, tile_, workspace_of(tile_).requests, i, before(), after(),
                         is_dry_run);
      };
      LaneSet alone = 0;
      if constexpr (has_passes) {
        alone = passes.take(i, running_, pass);
        score(inputs, running_ & ~alone);
        step_alone(alone, i);
        now_ = 1 - now_;
      } else if (!step_in_lockstep(inputs, i, pass)) {
        pass(false);
      }
      if (can_stop<Model> && tile_.positions != nullptr) {
        move_positions(running_ & ~alone);
        if (tile_.exchange != nullptr) {
          if (!exchange_paths(passes)) {
            return;
          }
          continue;
        }
      }
      const LaneSet spent =
          lanes_where([&](int lane) { return loop_.outcomes[lane] != MP_RUNNING; });
      if (spent != 0 && !end_lanes(i, spent)) {
        return;
      }
      // An idle lane's requests go unanswered, so refresh its copy before it drifts out of range.
      if (has_passes && spent == 0) {
        replace(~running_);
      }
      ++i;
    }
    hand_back(running_);
  }

 private:
  using State = typename Model::State;
  using Scalar = typename Traits<Model>::Scalar;
  using Number = Plain<Scalar>;
  using Outcome = Rank<Scalar>;
  static constexpr int numbers = number_count<State>;
  static constexpr bool has_passes = detail::has_passes<Model>;

  // A step that may need several passes writes to a second buffer, so that its input survives.
  [[nodiscard]] Number* before() { return states_[has_passes ? now_ : 0]; }
  [[nodiscard]] Number* after() { return states_[has_passes ? 1 - now_ : 0]; }

  // False, with nothing done, if the loop over lanes has vectors or the model cannot go in
  // lockstep.
  bool step_in_lockstep([[maybe_unused]] const JobInputs<Model, true>& inputs,
                        [[maybe_unused]] std::uint64_t i, [[maybe_unused]] const auto& pass) {
#ifdef MP_LOCKSTEP
    if constexpr (HasPrepareStep<Model> && !HasBasis<Model> &&
                  std::is_same_v<typename State::MpReal, RealFor<double>>) {
      static const bool has_vectors = pass(true);
      if (!has_vectors && tile_.positions == nullptr) {
        step_alone(Lockstep<Model>::take_step(inputs, tile_, i, running_, before(), loop_.outcomes,
                                              Target::level),
                   i);
        if (tile_.is_vectorised != nullptr) {
          *tile_.is_vectorised = 1;
        }
        return true;
      }
    }
#endif
    return false;
  }

  void score([[maybe_unused]] const JobInputs<Model, true>& inputs,
             [[maybe_unused]] LaneSet set) const {
    if constexpr (HasTallies<Model>) {
      if (inputs.settings.tally_sums != 0) {
        for_each_lane(set & lanes_where([&](int lane) { return loop_.scores.count[lane] != 0; }),
                      [&](int lane) {
                        LaneScores<Model>::add_to_tallies(
                            loop_.scores, lane, inputs.settings,
                            tally_words(inputs.tallies, 0, loop_.paths[lane]));
                      });
      }
    }
  }

  void step_alone(LaneSet set, std::uint64_t i) {
    if (set == 0) {
      return;
    }
    alignas(64) Number states[lanes][numbers];
    alignas(64) std::int64_t status[lanes];
    alignas(64) std::int64_t steps_taken[lanes];
    in_all_lanes([&](int lane) { status[lane] = has_lane(set, lane) ? MP_RUNNING : MP_STOPPED; });
    for_each_lane(set, [&](int lane) {
      MP_KEEP_CPU_LOOP
      for (int number = 0; number < numbers; ++number) {
        states[lane][number] = before()[number * lanes + lane];
      }
    });
    mp_tile tile = after_steps(tile_, i, Traits<Model>::normals, Traits<Model>::uniforms);
    tile.steps = 1;
    tile.state = reinterpret_cast<double*>(states);
    tile.status = status;
    tile.steps_taken = steps_taken;
    by_path_(job_, tile);
    for_each_lane(set, [&](int lane) {
      loop_.outcomes[lane] = static_cast<Outcome>(status[lane]);
      MP_KEEP_CPU_LOOP
      for (int number = 0; number < numbers; ++number) {
        after()[number * lanes + lane] = states[lane][number];
      }
    });
  }

  void move_positions(LaneSet set) {
    const Requests& all = workspace_of(tile_).requests;
    std::int64_t* positions = tile_.positions;
    in_all_lanes([&](int lane) {
      const std::int64_t start = positions[lane];
      const std::int64_t end =
          Traits<Model>::on_demand ? all.pairs_served[lane] + all.pairs_drawn[lane] : 0;
      const std::int64_t next = has_lane(set, lane) ? next_position(start, end) : start;
      positions[lane] = next;
      loop_.outcomes[lane] = within_call_limit(loop_.outcomes[lane], next);
    });
  }

  // Swaps the paths that are done with their step for others. False if no path is left.
  bool exchange_paths([[maybe_unused]] auto& passes) {
    std::int64_t* status = tile_.status;
    in_all_lanes([&](int lane) { status[lane] = loop_.outcomes[lane]; });
    const LaneSet done = running_ & lanes_where([&](int lane) { return status[lane] != MP_AGAIN; });
    running_ = tile_.exchange(tile_.queue, before(), done);
    if (running_ == 0) {
      return false;
    }
    if (done != 0) {
      std::memcpy(loop_.paths, tile_.path, sizeof loop_.paths);
      loop_.constants.load(job_, done & running_, tile_.path);
      if constexpr (has_passes) {
        passes.reopen(job_);
      }
    }
    replace(~running_);
    return true;
  }

  // Hands back the paths that ended in the tile's step `i`. False if no path is left.
  bool end_lanes(std::uint64_t i, LaneSet spent) {
    const LaneSet ended = spent & running_;
    const auto steps = static_cast<std::int64_t>(tile_.first_step + i + 1);
    std::int64_t* status = tile_.status;
    std::int64_t* steps_taken = tile_.steps_taken;
    in_all_lanes([&](int lane) {
      const std::int64_t outcome = loop_.outcomes[lane];
      const std::int64_t earlier = steps_taken[lane];
      status[lane] |= has_lane(ended, lane) ? outcome : 0;
      steps_taken[lane] = has_lane(ended, lane) ? steps : earlier;
    });
    hand_back(ended);
    running_ &= ~ended;
    if (running_ != 0) {
      replace(spent);
    }
    return running_ != 0;
  }

  void hand_back(LaneSet set) {
    auto* given = reinterpret_cast<Number*>(tile_.state);
    const Number* own = before();
    MP_KEEP_CPU_LOOP
    for (int first = 0; first < numbers * lanes; first += lanes) {
      overwrite(set, given + first, [&](int lane) { return own[first + lane]; });
    }
  }

  // Copies a running path into these lanes.
  void replace(LaneSet set) {
    if (set == 0) {
      return;
    }
    const int running = std::countr_zero(running_);
    Number* const rows = before();
    MP_KEEP_CPU_LOOP
    for (Number* row = rows; row < rows + numbers * lanes; row += lanes) {
      overwrite(set, row, [copy = row[running]](int /*lane*/) { return copy; });
    }
    overwrite(set, loop_.paths, [copy = loop_.paths[running]](int /*lane*/) { return copy; });
    loop_.constants.copy_lane(running, set);
  }

  alignas(64) Number states_[has_passes ? 2 : 1][numbers * lanes];
  StepLoop<Model, Target> loop_;
  const mp_job& job_;
  const mp_tile tile_;
  TileStep by_path_;
  LaneSet running_;
  int now_ = 0;
};

}  // namespace mp::detail
