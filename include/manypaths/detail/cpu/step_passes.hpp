// Takes a tile through the passes of one step; see requests.hpp.
#pragma once

#include <algorithm>
#include <manypaths/detail/cpu/workspace.hpp>

namespace mp::detail {

template <bool Draws>
class StepPasses {
 public:
  StepPasses(const mp_job& job, const mp_tile& tile, const Philox& philox)
      : requests_(workspace_of(tile).requests), tile_(tile), philox_(philox) {
    requests_.grids = job.grids;
    for (PlacedPoints& placed : requests_.placed) {
      placed.axis = nullptr;
    }
    if constexpr (Draws) {
      requests_.streams.open(job, tile, philox_);
      // A pass may read rows not yet supplied. Zeros there would be extreme draws, so randomise.
      if (!std::exchange(requests_.has_random_pairs, true)) {
        for (int i = 0; i < Requests::max_pairs * lanes; ++i) {
          requests_.pairs[i / lanes][i % lanes] = split_mix(0, i);
        }
      }
    }
  }

  // After the tile's paths have changed.
  void reopen([[maybe_unused]] const mp_job& job) {
    if constexpr (Draws) {
      requests_.streams.open(job, tile_, philox_);
    }
  }

  // Calls pass(is_dry_run) until each running lane has taken the tile's step `i`, and returns the
  // lanes that have to take it alone. That is all of them if the pass says that it has no vectors:
  // the step may then hold a loop, which a likely value in place of a true one might never end.
  LaneSet take(std::uint64_t i, LaneSet running, const auto& pass) {
    begin(i);
    LaneSet alone = 0;
    do {
      if (!pass(!has_had_dry_run_)) {
        return running;
      }
    } while (!std::exchange(has_had_dry_run_, true) || prepare_another(running & ~alone, alone));
    return alone;
  }

 private:
  // Another pass costs more than stepping this many lanes alone.
  static constexpr int few_lanes = 2;

  void begin(std::uint64_t i) {
    Requests& all = requests_;
    all.round = 0;
    all.streams.go_to(tile_, i);
    const std::int64_t pairs = all.usual_pairs;
    in_all_lanes([&](int lane) {
      all.answered[lane] = all.pairs_served[lane] = 0;
      all.pairs_supplied[lane] = pairs;
    });
    if (Draws && tile_.positions != nullptr) {
      std::memcpy(all.pairs_served, tile_.positions, sizeof all.pairs_served);
    }
    if (Draws && pairs > 0) {
      all.streams.read(lanes, all.pairs_served, static_cast<int>(pairs), all.pairs);
    }
  }

  bool prepare_another(LaneSet open, LaneSet& alone) {
    Requests& all = requests_;
    const auto shortfall = [&](int lane) {
      return all.pairs_drawn[lane] - all.pairs_supplied[lane];
    };
    const LaneSet unfinished =
        open & lanes_where([&](int lane) {
          return (all.server[lane] | static_cast<std::uint64_t>(-shortfall(lane)) >> 63) != 0;
        });
    if (std::popcount(unfinished) <= few_lanes) {
      alone |= unfinished;
      return false;
    }
    const LaneSet starved =
        Draws ? open & lanes_where([&](int lane) { return shortfall(lane) > 0; }) : 0;
    if (std::popcount(starved) <= few_lanes) {
      alone |= starved;
      alone |= serve(unfinished & ~starved);
    } else {
      for_each_lane(starved, [&](int lane) {
        all.usual_pairs =
            std::clamp<std::int64_t>(all.pairs_drawn[lane], all.usual_pairs, Requests::max_pairs);
        alone |= static_cast<LaneSet>(all.pairs_drawn[lane] > Requests::max_pairs) << lane;
      });
    }
    const LaneSet left = unfinished & ~alone;
    if constexpr (Draws) {
      supply_pairs(left);
    }
    return left != 0;
  }

  // Answers one request of each waiting lane, and returns the lanes that got no answer.
  LaneSet serve(LaneSet waiting) {
    Requests& all = requests_;
    if (all.round == Requests::max_answers) {
      return waiting;
    }
    if (Draws && all.round == 0) {
      in_all_lanes([&](int lane) { all.pairs_served[lane] -= all.pairs_put_back[lane]; });
    }
    LaneSet unanswered = 0;
    while (waiting != 0) {
      const std::uint64_t server = all.server[std::countr_zero(waiting)];
      const std::int64_t table = all.table[std::countr_zero(waiting)];
      const LaneSet alike = waiting & lanes_where([&](int lane) {
                              return ((all.server[lane] ^ server) | (all.table[lane] ^ table)) == 0;
                            });
      waiting &= ~alike;
      if (server == Requests::step_alone) {
        unanswered |= alike;
        continue;
      }
      overwrite(alike, all.answered,
                [count = std::int64_t{all.round} + 1](int /*lane*/) { return count; });
      // NOLINTNEXTLINE(performance-no-int-to-ptr): vectors hold no pointers.
      unanswered |= reinterpret_cast<Server>(server)(all, alike, static_cast<int>(table));
    }
    ++all.round;
    return unanswered;
  }

  // Brings these lanes' pairs up to the usual number.
  void supply_pairs(LaneSet set) {
    Requests& all = requests_;
    const std::int64_t wanted = all.usual_pairs;
    const auto lacking = [&](std::int64_t row) {
      return set & lanes_where([&](int lane) { return all.pairs_supplied[lane] <= row; });
    };
    std::int64_t first = wanted;
    while (first > 0 && lacking(first - 1) != 0) {
      --first;
    }
    if (first == wanted) {
      return;
    }
    alignas(64) std::int64_t positions[lanes];
    alignas(64) std::uint64_t pairs[Requests::max_pairs + 2][lanes];
    in_all_lanes([&](int lane) { positions[lane] = all.pairs_served[lane] + first; });
    all.streams.read(lanes, positions, static_cast<int>(wanted - first), pairs);
    MP_KEEP_CPU_LOOP
    for (std::int64_t row = first; row < wanted; ++row) {
      in_all_lanes([&](int lane) {
        const std::uint64_t kept = all.pairs[row][lane];
        const std::uint64_t fresh = pairs[row - first][lane];
        all.pairs[row][lane] = row < all.pairs_supplied[lane] ? kept : fresh;
      });
    }
    overwrite(set, all.pairs_supplied, [&](int /*lane*/) { return wanted; });
  }

  Requests& requests_;
  const mp_tile& tile_;
  Philox philox_;  // a copy, so that the address of the step's inputs stays unknown to other code
  bool has_had_dry_run_ = false;
};

}  // namespace mp::detail
