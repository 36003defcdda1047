// What a step returns if it can end its path, or take several calls.
#pragma once

#include <manypaths/abi.h>

#include <concepts>
#include <cstdint>
#include <manypaths/detail/usage.hpp>

namespace mp {

// NOLINTNEXTLINE(performance-enum-size): a byte in the step would halve the width of its vectors.
enum class Status : std::int32_t { running = MP_RUNNING, stopped = MP_STOPPED, failed = MP_FAILED };
inline constexpr Status running = Status::running;
inline constexpr Status stopped = Status::stopped;
inline constexpr Status failed = Status::failed;

namespace detail {

// Steps that repeat need other loops, for which no other model should pay. So a plugin notes
// whether any of its code turns mp::again into a Status.
struct Again {
  template <std::same_as<Status> Target>
  MP_FN constexpr operator Target() const {  // NOLINT(google-explicit-constructor)
    note_use<Again, Target>();
    return static_cast<Target>(MP_AGAIN);
  }

  MP_FN friend constexpr bool operator==(Status status, Again /*again*/) {
    return static_cast<int>(status) == MP_AGAIN;
  }
};

// Where the next call of a step begins in its stream, if the last began at `start` and drew as far
// as `end`.
template <class Position>
MP_FN Position next_position(Position start, Position end) {
  return end > start ? end : start + 1;
}

// A path's status once its step has returned, with the next call's position.
template <class Outcome, class Position>
MP_FN Outcome within_call_limit(Outcome status, Position next) {
  return ((status == MP_AGAIN) & (next >= MP_MAX_STEP_CALLS)) ? MP_FAILED : status;
}

}  // namespace detail

// The step is to be called again within the same time step, with fresh draws on demand and the same
// declared noise.
inline constexpr detail::Again again;

}  // namespace mp
