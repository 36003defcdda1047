// Events that change the state of mp::dopri5, mp::rosenbrock or mp::gillespie when a condition
// turns true, as SBML defines them.
//
// The State has a `solver` and `(events, mp::EventState<Real, count>)`. A struct describes the
// events, with those of these functions whose counts are not 0:
//
//   static constexpr int count, value_count, switch_count, margin_count;
//   switches(s, c, Real* out)              the times at which a comparison of now.since() changes
//   margins(s, c, now, Real* out)          left less right, for each comparison of smooth values
//   triggers(s, c, now, mp::Trigger* out)  one for each event
//   evaluate(event, s, c, now, Real* values)
//   assign(event, s, c, now, const Real* values, in)
//
// The solver stops at each switch. It finds where a margin changes its sign by bisection.
#pragma once

#include <manypaths/math.hpp>
#include <manypaths/solvers/solver.hpp>

namespace mp {

namespace detail {

template <class Real>
inline constexpr double time_rounding = is_single<ScalarFor<Real>> ? 0x1p-22 : 0x1p-50;

template <class Real>
MP_FN bool is_same_time(Real time, Real other) {
  return mp::abs(time - other) <= time_rounding<Real> * mp::abs(time);
}

}  // namespace detail

// A time, or the instant after it. The rates get the instant after their substep's start, so that
// their comparisons with the switches stay as they are until its end.
template <class Real>
struct Moment {
  Real time;
  bool is_just_after = false;

  // The time since a switch. At the switch it is exactly 0, although 3 * 0.1 is not 0.3.
  [[nodiscard]] MP_FN Real since(Real when) const {
    return detail::is_same_time(time, when) ? Real(is_just_after ? 0x1p-120 : 0)
                                            : Real(time - when);
  }
};

struct Trigger {
  bool is_true;
  bool persists;             // the event happens even if an earlier one makes this false again
  bool uses_trigger_values;  // they are evaluated before any event of this moment happens
};

template <class Real, int Count>
struct EventState {
  static constexpr int room = Count > 0 ? Count : 1;
  static constexpr mp_field mp_members[] = {
      {"was_true", 1, {room, 1}}, {"limit", 0, {1, 1}}, {"crossed_by", 0, {1, 1}}};

  Real was_true[room];
  Real limit;       // of the next substep, if it lies ahead
  Real crossed_by;  // a time by which a margin has changed its sign, if it lies ahead
};

namespace detail {

inline constexpr int max_events_at_once = 10'000;

struct NextSwitch {
  bool is_now;
  double time;  // of the first that is neither now nor at the step's end
};

template <class Events, class Real>
MP_FN NextSwitch find_switch([[maybe_unused]] const auto& s, [[maybe_unused]] const auto& c,
                             [[maybe_unused]] Real now, [[maybe_unused]] Real end) {
  NextSwitch next{false, infinity};
  if constexpr (Events::switch_count > 0) {
    Real times[Events::switch_count];
    Events::switches(s, c, times);
    for (const Real& time : times) {
      if (is_same_time(now, time)) {
        next.is_now = true;
      } else if (time > now && !is_same_time(end, time)) {
        next.time = mp::min(next.time, in_double(time));
      }
    }
  }
  return next;
}

// Carries out the events that are due, and those that they trigger. Of several, the first goes
// first.
template <class Events, class Real>
MP_FN void run_events([[maybe_unused]] auto& s, [[maybe_unused]] const auto& c,
                      [[maybe_unused]] Moment<Real> now, [[maybe_unused]] auto& in) {
  if constexpr (Events::count > 0) {
    bool is_due[Events::count]{};
    Real values[Events::value_count > 0 ? Events::value_count : 1]{};
    MP_KEEP_LOOP
    for (int done = 0; done < max_events_at_once; ++done) {
      Trigger triggers[Events::count];
      Events::triggers(s, c, now, triggers);
      int first = -1;
      for (int i = 0; i < Events::count; ++i) {
        const bool rises = triggers[i].is_true && s.events.was_true[i] == 0;
        s.events.was_true[i] = triggers[i].is_true ? 1 : 0;
        if (rises && is_due[i]) {
          in.fail("an event was triggered again before it had happened");
          return;
        }
        is_due[i] = rises || (is_due[i] && (triggers[i].is_true || triggers[i].persists));
        first = first < 0 && is_due[i] ? i : first;
        if (triggers[i].uses_trigger_values ? rises : first == i) {
          Events::evaluate(i, s, c, now, values);
        }
      }
      if (first < 0) {
        return;
      }
      is_due[first] = false;
      Events::assign(first, s, c, now, values, in);
    }
    in.fail("events trigger each other without end");
  }
}

// Tries a substep, and takes it back if a margin changed its sign more than a moment before its
// end.
template <class Events, class Real>
MP_FN Status advance_to_crossing(auto& s, const auto& c, Moment<Real> start, Real until, auto& in,
                                 const auto& advance) {
  const auto before = s;
  const Real limit = s.events.limit > start.time ? mp::min(until, s.events.limit) : +until;
  const Status status = advance(start, limit);
  const Real end = s.solver.time();
  const Real length = end - start.time;
  if (status == failed || length == 0) {
    return status;
  }
  Real first[Events::margin_count];
  Real last[Events::margin_count];
  Events::margins(before, c, start, first);
  Events::margins(s, c, Moment<Real>{end, true}, last);
  bool has_crossed = false;
  Real ahead = in.dt();  // by the secants, to the next crossing
  for (int i = 0; i < Events::margin_count; ++i) {
    has_crossed |= (first[i] > 0) != (last[i] > 0) || (first[i] < 0) != (last[i] < 0);
    if (mp::abs(last[i]) < mp::abs(first[i])) {
      ahead = mp::min(ahead, length * mp::abs(last[i] / (first[i] - last[i])));
    }
  }
  constexpr double resolution = time_rounding<Real> < 0x1p-36 ? 0x1p-36 : 4 * time_rounding<Real>;
  const Real moment = resolution * mp::abs(end) + 0x1p-50 * in.dt();
  if (has_crossed && length > moment) {
    s = before;
    s.events.crossed_by = end;
    s.events.limit = start.time + 0.5 * length;
    return again;
  }
  if (const Real left = s.events.crossed_by - end; left > 0 && !has_crossed) {
    s.events.limit = left > moment ? end + 0.5 * left : +s.events.crossed_by;
  } else {
    // A longer substep could take a margin across 0 and back.
    s.events.crossed_by = end;
    s.events.limit = end + 1.0625 * mp::max(ahead, in.dt() / 64);
  }
  return status;
}

}  // namespace detail

// In init: carries out the events whose triggers are true, unless s.events.was_true says that they
// were before the start.
template <class Events, class State>
MP_FN void start_events(State& s, const auto& c, auto& in) {
  detail::run_events<Events>(s, c, Moment<typename State::MpReal>{in.time()}, in);
}

// A whole step. advance(start, until) calls the solver once, with that `.until`.
template <class Events, class State>
MP_FN Status step_with_events(State& s, const auto& c, auto& in, const auto& advance) {
  using Real = typename State::MpReal;
  const Moment<Real> start{s.solver.mp_is_within_step() ? s.solver.time() : Real(in.time()), true};
  detail::NextSwitch next = detail::find_switch<Events, Real>(s, c, start.time, in.end_time());
  // A run that starts from given states may find a trigger already true.
  if (next.is_now || !s.solver.mp_is_within_step()) {
    detail::run_events<Events>(s, c, start, in);
    next = detail::find_switch<Events, Real>(s, c, start.time, in.end_time());
  }
  Status status = failed;
  if constexpr (Events::margin_count > 0) {
    status = detail::advance_to_crossing<Events, Real>(s, c, start, next.time, in, advance);
  } else {
    status = advance(start, next.time);
  }
  if (status != failed) {
    const Real end = s.solver.time();
    detail::run_events<Events>(s, c, Moment<Real>{end, detail::is_same_time(end, start.time)}, in);
  }
  return status;
}

}  // namespace mp
