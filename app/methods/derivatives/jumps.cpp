#include "methods/derivatives/jumps.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "core/errors.hpp"
#include "methods/derivatives/nudges.hpp"
#include "methods/derivatives/steered_path.hpp"
#include "run/trial.hpp"

namespace manypaths {
namespace {

// The search bisects a line until its bracket is this narrow.
constexpr double narrowest = 0x1p-42;

// Returns the distance between two values, which is infinite if only one of them is finite.
double gap(double a, double b) {
  return std::isfinite(a) != std::isfinite(b) ? mp::infinity
         : std::isfinite(a)                   ? std::abs(a - b)
                                              : 0;
}

using Bracket = std::array<Outcome, 2>;

// Three brackets around one point, each within the one before.
struct Approach {
  Bracket first;
  Bracket wide;  // a thousand times as wide as the last
  Bracket last;

  // The places in `numbers` whose gap is beyond rounding, and has stopped shrinking.
  [[nodiscard]] std::vector<std::size_t> jumps_in(std::vector<double> Outcome::* numbers) const {
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < (last[0].*numbers).size(); ++i) {
      const auto across = [&](const Bracket& ends) {
        return gap((ends[0].*numbers)[i], (ends[1].*numbers)[i]);
      };
      const double size =
          std::fmax(std::abs((first[0].*numbers)[i]), std::abs((first[1].*numbers)[i]));
      if (across(last) > 1e-9 * size && across(last) >= 0.5 * across(wide)) {
        places.push_back(i);
      }
    }
    return places;
  }
};

// As an interval halves, this falls to a quarter where a value is smooth, and to a half at a kink.
// At a jump it stays.
double bend(const Outcome& a, const Outcome& b, const Outcome& c, std::size_t i) {
  const double size = std::abs(a.values[i] - 2 * b.values[i] + c.values[i]);
  return std::isfinite(size) ? size : 0;
}

bool has_branches(const Outcome& outcome) {
  return std::ranges::any_of(outcome.branches.ways, [](std::uint8_t ways) { return ways != 0; });
}

class ScenarioSearch {
 public:
  ScenarioSearch(const Trial& trial, const NudgedTables& tables, const Preparer& prepare,
                 std::size_t scenario)
      : trial_(trial),
        plan_(trial.plan()),
        inputs_(plan_, tables, prepare, scenario),
        path_(plan_),
        line_(line_of(0)),
        has_unseen_branches_(
            !derivatives_of(plan_).table_sensitivities.empty() ||
            plan_.model.plugin.extension<mp_branches>(MP_EXTENSION_BRANCHES) == nullptr ||
            std::ranges::any_of(plan_.model.plugin.table_rules(), [](const mp_table_rules& rules) {
              return (rules.flags & (MP_TABLE_PERIODIC - MP_TABLE_NEAREST)) != 0;
            })) {}

  // Searches the scenario. Returns false if it finds a branch to bisect, and may not do so.
  bool run(bool may_close_in) {
    constexpr std::uint64_t max_lines = 48;
    bool has_crossed = false;
    for (std::uint64_t number = 0; number < max_lines; ++number) {
      // Each scenario gets a few lines, and shares a budget of steps for more.
      const std::uint64_t budget =
          (has_crossed ? 1 << 22 : 1 << 17) / plan_.scenarios() / step_weight();
      if (number >= (has_crossed ? 3 : 1) && path_.steps_taken() > budget) {
        break;
      }
      line_ = line_of(number);
      const std::vector<Outcome> points = scan();
      const bool crosses = std::ranges::any_of(points, [&](const Outcome& point) {
        return !std::ranges::equal(point.branches.hash, points[0].branches.hash);
      });
      if (crosses && !may_close_in) {
        return false;
      }
      has_crossed |= crosses;
      for (std::size_t site = 0; crosses && site < MP_BRANCH_SITES; ++site) {
        cross_branch(points, site, number);
      }
      // A branch that matters at only one of many steps shows better in the outputs themselves. So
      // does a table's choice of its nearest node, which the probe does not see.
      const std::size_t columns = plan_.outputs.columns.size();
      for (std::size_t i = 0; (crosses || has_unseen_branches_) && may_close_in &&
                              i < std::min<std::size_t>(columns, 6);
           ++i) {
        follow_bend(points, (6 * number + i) % columns, number);
      }
    }
    std::ranges::for_each(state_jumps_, [&](const StateJump& jump) { spread(jump); });
    return true;
  }

  void add_to(Jumps& all) {
    for (auto& [pair, sizes] : sizes_) {
      std::ranges::sort(sizes);
      double& size = all.sizes[{inputs_.name_of(pair.first), pair.second}];
      size = std::max(size, std::isfinite(sizes[sizes.size() / 2]) ? sizes[sizes.size() / 2] : 0);
    }
  }

 private:
  // Some numbers of the final state jump, at a point that these inputs shift. Such an input is
  // called a mover.
  struct StateJump {
    std::vector<std::size_t> numbers;
    std::vector<std::size_t> movers;
    std::array<std::vector<double>, 2> sides;
  };

  // A model that is too large for the adjoint pass mostly goes through all its constants in a step.
  [[nodiscard]] std::uint64_t step_weight() const {
    const Plugin& plugin = plan_.model.plugin;
    const bool has_forward_differences = derivatives_of(plan_).node_scheme() == NodeScheme::forward;
    return plugin.step_weight() +
           (has_forward_differences ? plugin.table().constants_bytes / 64 : 0);
  }

  [[nodiscard]] NoiseLine line_of(std::uint64_t number) const {
    return {number, plan_.grid.steps, plan_.model.plugin.table().normals_per_step};
  }

  Outcome at(double position) {
    trial_.throw_if_stopped();
    return path_.follow(inputs_.unmoved_tables(), inputs_.unmoved_constants(), line_, position);
  }

  // Evenly spaced points of the line. Three will do for a model without any branch.
  std::vector<Outcome> scan() {
    std::vector points{at(-1), at(0), at(1)};
    if (has_unseen_branches_ || std::ranges::any_of(points, has_branches)) {
      for (const double position : {-0.75, -0.5, -0.25, 0.25, 0.5, 0.75}) {
        points.push_back(at(position));
      }
      std::ranges::sort(points, {}, &Outcome::position);
      for (std::size_t i = 0; i < points.size() && states_.size() < 64; ++i) {
        states_.push_back(points[i].state);
      }
    }
    return points;
  }

  // Closes in on one point at which a site's outcomes change. That at which it first goes the other
  // way at all is preferred, since there a path first touches a barrier.
  void cross_branch(const std::vector<Outcome>& points, std::size_t site, std::uint64_t turn) {
    for (const bool by_ways : {turn % 4 != 3, false}) {
      const auto differ = [&](const Outcome& a, const Outcome& b) {
        return by_ways ? a.branches.ways[site] != b.branches.ways[site]
                       : a.branches.hash[site] != b.branches.hash[site];
      };
      std::vector<std::size_t> starts;
      for (std::size_t i = 0; i + 1 < points.size(); ++i) {
        if (differ(points[i], points[i + 1])) {
          starts.push_back(i);
        }
      }
      if (!starts.empty()) {
        const std::size_t i = starts[(starts.size() / 2 + turn) % starts.size()];
        close_in({points[i], points[i + 1]}, [&](const Bracket& ends, const Outcome& middle) {
          return differ(ends[0], middle);
        });
        return;
      }
    }
  }

  // Keeps the half of an interval in which a column bends most: the first, the last, or the one
  // between. The lines take turns to start near the middle and further out.
  void follow_bend(const std::vector<Outcome>& points, std::size_t column, std::uint64_t turn) {
    const std::size_t first = (turn % 2 == 0 ? 3 : turn / 2) % (points.size() - 2);
    std::array triple{points[first], points[first + 1], points[first + 2]};
    std::size_t place = column;
    for (std::size_t i = column; i < triple[0].values.size(); i += plan_.outputs.columns.size()) {
      place =
          bend(triple[0], triple[1], triple[2], i) > bend(triple[0], triple[1], triple[2], place)
              ? i
              : place;
    }
    const double negligible =
        1e-5 * std::fmax(std::abs(triple[0].values[place]), std::abs(triple[2].values[place]));
    for (int halving = 0; halving < 18; ++halving) {
      if (!(bend(triple[0], triple[1], triple[2], place) > negligible)) {
        return;
      }
      const std::array five{triple[0], at((triple[0].position + triple[1].position) / 2), triple[1],
                            at((triple[1].position + triple[2].position) / 2), triple[2]};
      const std::size_t best = std::ranges::max(
          {0, 1, 2}, {}, [&](int i) { return bend(five[i], five[i + 1], five[i + 2], place); });
      triple = {five[best], five[best + 1], five[best + 2]};
    }
    close_in({triple[0], triple[2]}, [&](const Bracket& ends, const Outcome& middle) {
      return gap(ends[0].values[place], middle.values[place]) >
             gap(middle.values[place], ends[1].values[place]);
    });
  }

  // Bisects a bracket, and notes what jumps across the point that it arrives at.
  void close_in(const Bracket& start, const auto& lies_in_first_half) {
    Approach approach{start, start, start};
    Bracket& ends = approach.last;
    while (ends[1].position - ends[0].position > narrowest) {
      if (ends[1].position - ends[0].position == 1024 * narrowest) {
        approach.wide = ends;
      }
      Outcome middle = at((ends[0].position + ends[1].position) / 2);
      ends[lies_in_first_half(ends, middle) ? 1 : 0] = std::move(middle);
    }
    const std::vector<std::size_t> places = approach.jumps_in(&Outcome::values);
    const std::vector<std::size_t> numbers = approach.jumps_in(&Outcome::state);
    if (places.empty() && numbers.empty()) {
      return;
    }
    const auto member = numbers.empty() ? &Outcome::values : &Outcome::state;
    const std::vector<std::size_t> movers =
        movers_of(ends, member, numbers.empty() ? places[0] : numbers[0]);
    for (const std::size_t place : places) {
      note(movers, place % plan_.outputs.columns.size(),
           gap(ends[0].values[place], ends[1].values[place]));
    }
    if (!numbers.empty() && !movers.empty() && state_jumps_.size() < 16) {
      state_jumps_.push_back({numbers, movers, {ends[0].state, ends[1].state}});
    }
  }

  // Returns the inputs whose nudge shifts a jump out of its bracket, so that both ends come to lie
  // on one side of it.
  std::vector<std::size_t> movers_of(const Bracket& ends, std::vector<double> Outcome::* numbers,
                                     std::size_t place) {
    const double size = gap((ends[0].*numbers)[place], (ends[1].*numbers)[place]);
    std::vector<std::size_t> movers;
    for (std::size_t mover = 0; mover < inputs_.count(); ++mover) {
      const auto is_shifted = [&](std::size_t side) {
        const PlacedInputs& tables = inputs_.tables(mover, side);
        const Constants& constants = inputs_.constants(mover, side);
        const auto value = [&](const Outcome& end) {
          return (path_.follow(tables, constants, line_, end.position).*numbers)[place];
        };
        return gap(value(ends[0]), value(ends[1])) < 0.5 * size;
      };
      // A parameter at the edge of its range moves only one way.
      if (is_shifted(0) || is_shifted(1)) {
        movers.push_back(mover);
      }
    }
    return movers;
  }

  // A jump of the state may have left an output alone by chance, as when an option is knocked out
  // that would have paid nothing. So it is also tried on the final states of other paths.
  void spread(const StateJump& jump) {
    for (const std::vector<double>& state : states_) {
      std::array<std::vector<double>, 2> values;
      for (std::size_t side = 0; side < values.size(); ++side) {
        std::vector<double> changed = state;
        for (const std::size_t number : jump.numbers) {
          changed[number] = jump.sides[side][number];
        }
        values[side] =
            path_.observe(inputs_.unmoved_tables(), inputs_.unmoved_constants(), changed);
      }
      for (std::size_t column = 0; column < values[0].size(); ++column) {
        const double size = gap(values[0][column], values[1][column]);
        for (const std::size_t mover : jump.movers) {
          if (std::isfinite(size) && size > 1e-9 * std::abs(values[0][column])) {
            sizes_.try_emplace({mover, column}, 1, 0.0);
          }
        }
      }
    }
  }

  void note(const std::vector<std::size_t>& movers, std::size_t column, double size) {
    for (const std::size_t mover : movers) {
      sizes_[{mover, column}].push_back(size);
    }
  }

  Trial trial_;
  const Plan& plan_;
  NudgedInputs inputs_;
  SteeredPath path_;
  NoiseLine line_;
  bool has_unseen_branches_;

  std::vector<std::vector<double>> states_;
  std::vector<StateJump> state_jumps_;
  std::map<std::pair<std::size_t, std::size_t>, std::vector<double>> sizes_;  // by {mover, column}
};

}  // namespace

Jumps find_jumps(const Trial& trial, bool thorough) {
  const Plan& plan = trial.plan();
  Jumps jumps;
  // Without noise there is no mean over paths, and so nothing that a path's derivative could miss.
  if (!plan.model.is_random) {
    return jumps;
  }
  if (!thorough && plan.model.plugin.extension<mp_branches>(MP_EXTENSION_BRANCHES) == nullptr) {
    return {{}, false};
  }
  const bool may_close_in = thorough || (plan.grid.steps <= max_trial_steps &&
                                         plan.grid.steps * plan.scenarios() <= 1 << 18);
  const NudgedTables tables(trial);
  const Preparer prepare(plan.model.plugin, plan.grid, plan.inputs.tables);
  std::mutex mutex;
  trial.share(plan.scenarios(), [&](std::size_t scenario) {
    ScenarioSearch search(trial, tables, prepare, scenario);
    const bool is_complete = search.run(may_close_in);
    const std::scoped_lock lock(mutex);
    jumps.is_complete &= is_complete;
    search.add_to(jumps);
  });
  return jumps;
}

}  // namespace manypaths
