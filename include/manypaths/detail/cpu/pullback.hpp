// The adjoint pass over the steps of a tile of paths, in the CPU's vector lanes. Only the scoring
// of nodes goes a path at a time.
#pragma once

#include <manypaths/detail/autodiff/pullback.hpp>
#include <manypaths/detail/cpu/job_inputs.hpp>
#include <manypaths/detail/cpu/lookup.hpp>

namespace mp::detail {

template <class Model>
class TilePullback {
 public:
  // Whether a full tile of unfailed paths starts at `first`, and no table needs a bisection.
  static bool suits(const mp_job& job, const JobInputs<Model, true>& inputs, std::uint64_t first) {
    bool suits = first + lanes <= job.paths;
    for (int table = 0; table < table_count<Model>(); ++table) {
      suits &= inputs.settings.layouts[table].is_guided;
    }
    for (int lane = 0; lane < lanes && suits; ++lane) {
      suits = job.status[first + lane] != MP_FAILED;
    }
    return suits;
  }

  TilePullback(const mp_job& job, const JobInputs<Model, true>& inputs, const mp_call& call,
               std::uint64_t group, std::uint64_t first)
      : job_(job), inputs_(inputs), call_(call), group_(group), first_(first) {}

  void pull_steps() {
    for (int lane = 0; lane < lanes; ++lane) {
      scores_[lane] = path_in(lane).make_scores(0);
    }
    for (int k = 0; k < adjoints; ++k) {
      __builtin_memcpy(adjoint_[k], stored_adjoint(k), sizeof adjoint_[k]);
    }
    for (auto step = static_cast<std::uint32_t>(job_.end_step); step-- > job_.first_step;) {
      const VectorLookup<Model> lookup(inputs_.settings, inputs_.tables,
                                       inputs_.segment.time_of(step));
#pragma omp simd
      for (int lane = 0; lane < lanes; ++lane) {
        pull_lane(step, lookup, lane);
      }
      if constexpr (Pullback<Model>::lookups > 0) {
        score_all_lanes();
      }
    }
    for (int k = 0; k < adjoints; ++k) {
      __builtin_memcpy(stored_adjoint(k), adjoint_[k], sizeof adjoint_[k]);
    }
    for (int lane = 0; lane < lanes; ++lane) {
      Sums sums;
      kept_.load(lane, sums.corners);
      sums.finish(scores_[lane]);
    }
    for (int k = 0; k < gradients; ++k) {
      double* stored = &path_in(0).stored_gradient(k);
#pragma omp simd
      for (int lane = 0; lane < lanes; ++lane) {
        stored[lane] += gradient_[k][lane];
      }
    }
  }

  void pull_prepare() {
    for (int k = 0; k < gradients; ++k) {
      double* stored = &path_in(0).stored_gradient(k);
      __builtin_memcpy(gradient_[k], stored, sizeof gradient_[k]);
      __builtin_memset(stored, 0, sizeof gradient_[k]);
    }
    path_in(0).for_each_parameter([&](const WantedParameter parameter) {
#pragma omp simd
      for (int lane = 0; lane < lanes; ++lane) {
        add_lane_to_parameter(parameter, lane);
      }
    });
  }

 private:
  using Sums = typename Pullback<Model>::Sums;
  using Scores = typename Pullback<Model>::Scores;
  using Corners = typename Scores::Corners;
  static constexpr int outputs = Pullback<Model>::outputs;
  static constexpr int adjoints = Pullback<Model>::adjoints;
  static constexpr int gradients = Pullback<Model>::gradients;
  static constexpr int max_waiting = Pullback<Model>::lookups > 0 ? 4 : 1;

  // The corners of every lane.
  struct LaneCorners {
    void load(int lane, int index, Corner<outputs>& corner) const {
      corner.node = static_cast<int>(nodes[index][lane]);
      for_each_index<outputs>(
          [&](int k) { corner.derivatives[k] = derivatives[index * outputs + k][lane]; });
    }

    void load(int lane, Corners& corners) const {
      for_each_index<Sums::count>([&](int index) { load(lane, index, corners[index]); });
    }

    // Tells whether any output's derivative is not 0. The shift drops the sign bit.
    [[nodiscard]] bool has_sum(std::int64_t lane, std::int64_t index) const {
      std::uint64_t bits = 0;
      for_each_index<outputs>(
          [&](int k) { bits |= to_bits(derivatives[index * outputs + k][lane]); });
      return bits << 1 != 0;
    }

    void store(int lane, const Corners& corners) {
      for_each_index<Sums::count>([&](int k) { nodes[k][lane] = corners[k].node; });
      for_each_index<Sums::count * outputs>(
          [&](int k) { derivatives[k][lane] = corners[k / outputs].derivatives[k % outputs]; });
    }

    std::int64_t nodes[Sums::count][lanes];
    double derivatives[Sums::count * outputs][lanes];
  };

  // What one look-up of each lane has left to be scored.
  struct Waiting {
    std::int64_t table[lanes];
    std::int64_t chosen[lanes];
    LaneCorners corners;
  };

  [[nodiscard]] Pullback<Model> path_in(int lane) const {
    return {job_,
            inputs_.settings,
            inputs_.segment,
            Pullback<Model>::inputs_of(call_, 0, group_, &inputs_.constants),
            job_.first_path + first_ + lane,
            first_ + lane};
  }

  [[nodiscard]] double* stored_adjoint(int k) const { return &path_in(0).stored_adjoint(k); }

  // A function of its own: variables declared in the simd loop itself would not reach registers.
  void pull_lane(std::uint32_t step, const VectorLookup<Model>& lookup, int lane) {
    Pullback<Model> path = path_in(lane);
    for_each_index<adjoints>([&](int k) { path.adjoint(k) = adjoint_[k][lane]; });
    for_each_index<gradients>([&](int k) { path.gradient(k) = gradient_[k][lane]; });
    std::int64_t waiting = 0;
    path.pull_step(step, path.entry(step), lookup,
                   [&](int number, const auto& around, const auto& derivatives) {
                     if (number > 0 && number % max_waiting == 0) {
                       score_full_lane(lane);
                     }
                     Sums sums;
                     kept_.load(lane, sums.corners);
                     sums.add(around, derivatives,
                              [&](int table, const Corners& corners, unsigned chosen) {
                                Waiting& own = waiting_[number % max_waiting];
                                own.table[lane] = table;
                                own.chosen[lane] = chosen;
                                own.corners.store(lane, corners);
                              });
                     kept_.store(lane, sums.corners);
                     waiting = number % max_waiting + 1;
                   });
    waiting_count_[lane] = waiting;
    for_each_index<gradients>([&](int k) { gradient_[k][lane] = path.gradient(k); });
    for_each_index<adjoints>([&](int k) { adjoint_[k][lane] = path.adjoint(k); });
  }

  void add_lane_to_parameter(const WantedParameter& parameter, int lane) const {
    Pullback<Model> path = path_in(lane);
    for_each_index<gradients>([&](int k) { path.gradient(k) = gradient_[k][lane]; });
    path.add_to_parameter(parameter, false);
  }

  // Scores a lane's waiting look-ups within a step, when it makes more than max_waiting of them.
  void score_full_lane(int lane) {
    for (const Waiting& own : waiting_) {
      Corners corners;
      own.corners.load(lane, corners);
      scores_[lane](static_cast<int>(own.table[lane]), corners,
                    static_cast<unsigned>(own.chosen[lane]));
    }
  }

  // A branch on each lane would often be mispredicted, so a bit mask lists the lanes to score.
  void score_all_lanes() {
    std::int64_t count = 0;
#pragma omp simd reduction(max : count)
    for (int lane = 0; lane < lanes; ++lane) {
      count = waiting_count_[lane] > count ? waiting_count_[lane] : count;
    }
    for (int i = 0; i < count; ++i) {
      const Waiting& own = waiting_[i];
      for (int index = 0; index < Sums::count; ++index) {
        for (std::uint64_t mask = lanes_to_score(i, index); mask != 0; mask &= mask - 1) {
          const int lane = __builtin_ctzll(mask);
          Corner<outputs> corner;
          own.corners.load(lane, index, corner);
          scores_[lane].add(static_cast<int>(own.table[lane]), corner);
        }
      }
    }
  }

  // The mask has a bit for each lane whose look-up `i` has left a sum at the corner `index`.
  [[nodiscard]] std::uint64_t lanes_to_score(std::int64_t i, std::int64_t index) const {
    const Waiting& own = waiting_[i];
    std::uint64_t mask = 0;
#pragma omp simd reduction(| : mask)
    for (std::int64_t lane = 0; lane < lanes; ++lane) {
      const bool scores = (i < waiting_count_[lane]) & own.corners.has_sum(lane, index);
      mask |= (static_cast<std::uint64_t>(own.chosen[lane]) >> index & (scores ? 1 : 0)) << lane;
    }
    return mask;
  }

  const mp_job job_;
  const JobInputs<Model, true> inputs_;
  const mp_call call_;
  std::uint64_t group_;
  std::uint64_t first_;
  Scores scores_[lanes];
  // Unless these arrays are aligned, g++ peels the loop, and runs some lanes as scalar code.
  alignas(64) double gradient_[gradients + 1][lanes]{};
  double adjoint_[adjoints][lanes];
  LaneCorners kept_{};
  Waiting waiting_[max_waiting]{};
  std::int64_t waiting_count_[lanes]{};
};

template <class Model, std::uint64_t Function>
void pull_back_tile(const mp_job& job, const JobInputs<Model, true>& inputs, const mp_call& call,
                    std::uint64_t group, std::uint64_t first) {
  if constexpr (Function == MP_CALL_PULL_STEPS && !has_fields<Model>()) {
    if (TilePullback<Model>::suits(job, inputs, first)) {
      TilePullback<Model>(job, inputs, call, group, first).pull_steps();
      return;
    }
  } else if constexpr (Function == MP_CALL_PULL_PREPARE) {
    if (TilePullback<Model>::suits(job, inputs, first)) {
      TilePullback<Model>(job, inputs, call, group, first).pull_prepare();
      return;
    }
  }
  const PullInputs own = Pullback<Model>::inputs_of(call, 0, group, job.constants);
  for (std::uint64_t i = first; i < first + lanes && i < job.paths; ++i) {
    Pullback<Model> path(job, inputs.settings, inputs.segment, own, job.first_path + i, i);
    path.template run<Function>(path.make_scores(0));
  }
}

// The job's calendar starts with the segment of its end_step.
template <class Model, std::uint64_t Function>
void pull_back_paths(const mp_job& job, const mp_call& call) {
  const JobInputs<Model, true> inputs(job);
  for (std::uint64_t first = 0; first < job.paths; first += lanes) {
    for (std::uint64_t group = 0; group < call.groups; ++group) {
      pull_back_tile<Model, Function>(job, inputs, call, group, first);
    }
  }
}

}  // namespace mp::detail
