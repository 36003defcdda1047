// Takes a thread's path through groups of steps, which share the cost of their draws.
#pragma once

#include <manypaths/detail/cuda/speculation.cuh>
#include <manypaths/detail/cuda/walker.cuh>

namespace mp::detail {

template <class Model, class Layout>
class GroupWalker : public Walker<Model, Layout> {
  using Base = Walker<Model, Layout>;

 public:
  using Base::Base;

  // Steps as far as the next test of the state, observation or visit to the queue.
  MP_DEVICE void advance() {
    const std::uint32_t next_check =
        (step_ |
         (can_stop<Model> ? arguments_.refill_mask | (group - 1) : MP_FINITE_CHECK_STEPS - 1)) +
        1;
    const auto every = static_cast<std::uint32_t>(job_.observe_every);
    std::uint32_t end = ::min(next_check, static_cast<std::uint32_t>(job_.end_step));
    if (every != 0) {
      end = step_ + ::min(end - step_, every - step_ % every);
    }
    if constexpr (steps_by_segment) {
      MP_KEEP_LOOP
      while (status_ == MP_RUNNING && step_ < end) {
        leave_ended_segment();
        step_to(::min(end, segment_.end_step));
      }
    } else {
      step_to(end);
    }
    this->check_and_observe();
  }

 private:
  using Base::arguments_, Base::job_, Base::noise_, Base::segment_;
  using Base::index, Base::leave_ended_segment;
  using Base::path_, Base::state_, Base::status_, Base::step_;
  using Scalar = typename Layout::Scalar;
  using State = typename Model::State;
  template <int Steps>
  using Draws = GroupDraws<Layout, Steps>;

  static constexpr int group = Layout::group;

  // The loop of steps is leanest within one segment. But steps that share their draws would make
  // them again for each short segment, so those test for its end at every step.
  static constexpr bool steps_by_segment = Layout::calendar && group == 1;

  // Takes the steps up to `end`, in groups. One of Philox's groups starts at a multiple of its
  // size. The fast generator gives its words only in order, so its groups may start anywhere.
  MP_DEVICE void step_to(std::uint32_t end) {
    if constexpr (Layout::fast) {
      noise_.seek(path_, step_, step_ == static_cast<std::uint32_t>(job_.first_step));
      if (group > 1 && noise_.level() == 0) {
        if constexpr (Layout::speculates) {
          speculate_while_fits(end);
        } else {
          step_while_fits<group>(end);
        }
      }
      step_while_fits<1>(end);
    } else {
      if (Layout::speculates && step_ % group == 0) {
        speculate_while_fits(end);
      }
#pragma unroll 1
      while (status_ == MP_RUNNING && step_ < end) {
        step_group(end);
      }
    }
  }

  MP_DEVICE bool fits(std::uint32_t steps, std::uint32_t end) const {
    return status_ == MP_RUNNING && step_ + steps <= end;
  }

  // Takes those steps of the group around step_ that lie in [step_, end).
  MP_DEVICE void step_group(std::uint32_t end) {
    const std::uint32_t first = step_ / group * group;
    Draws<group> draws;
    noise_.template draw<group>(path_, index(), first, {step_, end}, draws);
    constexpr bool unrolls = Layout::unrolls_group && !Layout::speculates;
    if (group == 1 || (unrolls && step_ == first && first + group <= end)) {
      take_unrolled(draws, NotSpeculating{});
    } else if constexpr (group > 1) {
      take_in_loop(draws, first, ::min(first + group, end));
    }
  }

  template <int Steps>
  MP_DEVICE void step_while_fits(std::uint32_t end) {
#pragma unroll 1
    while (fits(Steps, end)) {
      Draws<Steps> draws;
      noise_.template draw<Steps>(path_, index(), step_, {}, draws);
      take_unrolled(draws, NotSpeculating{});
    }
  }

  // The inner loop has no sampler in it, and so keeps its numbers in registers. The threads leave
  // it together, and one that speculated wrongly takes its last group again. After several such
  // misses, they give up for the rest of these steps.
  MP_DEVICE void speculate_while_fits([[maybe_unused]] std::uint32_t end) {
    if constexpr (Layout::speculates) {
      if (!fits(group, end) || !counts_are_rare()) {
        return;
      }
      constexpr int max_misses = 6;
#pragma unroll 1
      for (int misses = 0; misses < max_misses && fits(group, end);) {
        Speculation speculation;
        State before;
        std::uint32_t first = 0;
        Draws<group> draws;
#pragma unroll 1
        do {
          speculation = {};
          before = state_;
          first = step_;
          noise_.template draw<group>(path_, index(), step_, {step_, end}, draws);
          take_unrolled(draws, Speculating{speculation});
        } while (holds_in_warp(speculation.holds & fits(group, end)));
        misses += holds_in_warp(speculation.holds) ? 0 : 1;
        if (!speculation.holds) {
          take_back(before, first);
          take_in_loop(draws, first, first + group);
        }
      }
    }
  }

  // Tries one step on made-up draws, and returns whether all of its counts had small means. Where a
  // mean is the same at every step, the answer also lets the compiler drop its test from the steps
  // that follow.
  MP_DEVICE bool counts_are_rare() {
    Scalar draws[Layout::normals + Layout::uniforms];
    MP_UNROLL
    for (Scalar& draw : draws) {
      draw = 0.5;
    }
    const State before = state_;
    Speculation speculation;
    step(draws, draws, static_cast<int>(step_), Speculating{speculation});
    take_back(before, step_ - 1);
    return speculation.all_rare;
  }

  // Rewinds the path to an earlier step. The declared noise is not rewound, since the caller still
  // has those draws.
  MP_DEVICE void take_back(const State& state, std::uint32_t step) {
    noise_.take_back_demand(step_ - step);
    state_ = state;
    step_ = step;
    status_ = MP_RUNNING;
  }

  template <int Steps, class AsContext>
  MP_DEVICE void take_unrolled(const Draws<Steps>& draws, const AsContext& as_context) {
    const auto first = static_cast<int>(step_);  // signed, so that nvcc can fold i into addresses
    MP_UNROLL
    for (int i = 0; i < Steps; ++i) {
      if (i == 0 || status_ == MP_RUNNING) {
        step(draws.normals + i * Layout::normals, draws.uniforms + i * Layout::uniforms, first + i,
             as_context);
      }
    }
  }

  // Takes the steps up to `end`, with draws that begin at step `first`.
  MP_DEVICE void take_in_loop(Draws<group>& draws, std::uint32_t first, std::uint32_t end) {
#pragma unroll 1
    for (std::uint32_t at = first; at < end; ++at) {
      if (at == step_ && status_ == MP_RUNNING) {
        step(draws.normals, draws.uniforms, static_cast<int>(at), NotSpeculating{});
      }
      drop_one_step<Layout::normals>(draws.normals);
      drop_one_step<Layout::uniforms>(draws.uniforms);
    }
  }

  template <int Count>
  MP_DEVICE static void drop_one_step(Scalar* draws) {
    MP_UNROLL
    for (int i = Count; i < group * Count; ++i) {
      draws[i - Count] = draws[i];
    }
  }

  template <class AsContext>
  MP_DEVICE void step(const Scalar* normals, const Scalar* uniforms, int number,
                      const AsContext& as_context) {
    if constexpr (Layout::calendar && !steps_by_segment) {
      leave_ended_segment();
    }
    auto input = this->input_of(normals, uniforms, number, [&]([[maybe_unused]] Stream& stream) {
      if constexpr (Layout::fast) {
        noise_.open(stream);
      }
    });
    auto&& context = as_context(input);
    status_ = this->call_step(context);
    if constexpr (Layout::tapes) {
      double* entry =
          job_.tape +
          (step_ - job_.first_step) * (Layout::numbers + Layout::normals) * job_.stride + index();
      store_column(state_, entry, job_.stride);
      MP_UNROLL
      for (int slot = 0; slot < Layout::normals; ++slot) {
        entry[(Layout::numbers + slot) * job_.stride] = normals[slot];
      }
    }
    ++step_;
  }
};

}  // namespace mp::detail
