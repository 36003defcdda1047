// Takes a thread's path through steps that may return mp::again. The threads of a warp call the
// step together, each in its own time step, so none waits for another's step to end.
#pragma once

#include <manypaths/detail/cuda/walker.cuh>

namespace mp::detail {

template <class Model, class Layout>
class RepeatWalker : public Walker<Model, Layout> {
  using Base = Walker<Model, Layout>;

 public:
  using Base::Base;

  // Also returns false for a path that reached end_step in an earlier launch of this job.
  MP_DEVICE bool take(std::uint32_t number) {
    if (!Base::take(number)) {
      return false;
    }
    const bool is_at_end_step = job_.start == MP_START_CONTINUE &&
                                job_.first_step < job_.end_step && !Base::has_steps_left();
    if (is_at_end_step) {
      status_ = Base::no_path;
      return false;
    }
    mark_.position = job_.start == MP_START_INIT ? 0 : job_.steps_taken[index()] >> 32;
    calls_left_ = must_pause() ? 0 : static_cast<int>(arguments_.max_calls);
    phase_ = Phase::taken_up;
    return true;
  }

  MP_DEVICE bool has_steps_left() const { return Base::has_steps_left() && calls_left_ > 0; }

  // Makes a few calls, all within one time step.
  MP_DEVICE void advance() {
    if (phase_ != Phase::within_step) {
      begin_step();
    }
    const bool is_last_round = must_pause();  // read early, to hide the load's latency
    int status = MP_AGAIN;
#pragma unroll 1
    for (int call = 0; call < calls_per_round && status == MP_AGAIN; ++call) {
      auto input = input_at([&](Stream& stream) { stream.go_to(mark_); });
      status = this->call_step(input);
      if constexpr (Layout::on_demand) {
        if (status == MP_AGAIN && input.stream_position() == mark_.position) {
          input.bits();  // every call must move the position on
        }
        mark_ = input.source().stream().mark();
      } else {
        ++mark_.position;
      }
      status = within_call_limit(status, mark_.position);
    }
    calls_left_ = is_last_round ? 0 : calls_left_ - calls_per_round;
    if (status != MP_AGAIN) {
      status_ = status;
      mark_.position = 0;
      phase_ = Phase::between_steps;
      ++step_;
      this->check_and_observe();
    }
  }

  // A path with steps left is paused. Its position within the step goes into steps_taken.
  MP_DEVICE void put_back() {
    if (Base::has_steps_left()) {
      atomicAdd(arguments_.paused, 1);
    }
    Base::put_back();
    if (mark_.position != 0) {
      job_.steps_taken[index()] = std::int64_t{mark_.position} << 32 | step_;
    }
  }

 private:
  using Base::arguments_, Base::job_, Base::noise_;
  using Base::index, Base::path_, Base::status_, Base::step_;

  enum class Phase : std::uint8_t { taken_up, between_steps, within_step };

  // Longer rounds share the cost of ending steps among more threads, and leave more of them idle.
  // With an even count, threads that draw one pair a call all need a new block of Philox at once.
  static constexpr int calls_per_round = 4;

  MP_DEVICE bool must_pause() const { return arguments_.settings.records.need_emptying(); }

  // Returns the context for one call. `place_stream` moves its stream to where the call begins.
  MP_DEVICE auto input_at(const auto& place_stream) const {
    return this->input_of(draws_.normals, draws_.uniforms, static_cast<int>(step_),
                          [&](Stream& stream) {
                            if constexpr (Layout::fast) {
                              noise_.open_with(demand_word_, stream);
                            }
                            place_stream(stream);
                          });
  }

  // Draws the declared noise that all calls of this time step share. A path that was paused within
  // the step also gets its stream's mark back.
  MP_DEVICE void begin_step() {
    if constexpr (Layout::calendar) {
      this->leave_ended_segment();
    }
    if constexpr (Layout::fast) {
      noise_.seek(path_, step_, phase_ == Phase::taken_up);
      demand_word_ = noise_.next_demand_word();
    }
    noise_.template draw<1>(path_, index(), step_, {step_, step_ + 1}, draws_);
    if constexpr (Layout::on_demand) {
      if (!MP_USUAL(mark_.position == 0)) {
        mark_ =
            input_at([&](Stream& stream) { stream.seek(mark_.position); }).source().stream().mark();
      }
    }
    phase_ = Phase::within_step;
  }

  GroupDraws<Layout, 1> draws_;
  Stream::Mark mark_{};  // where the next call's draws begin
  std::uint32_t demand_word_ = 0;
  int calls_left_ = 0;  // until the path is paused
  Phase phase_ = Phase::taken_up;
};

}  // namespace mp::detail
