// Knock-out and knock-in options on one lognormal asset. Unless a direction is given, a barrier
// below the spot is a down barrier, and one above it an up barrier. A spot that starts beyond the
// barrier has hit it at time 0.
//
// A path carries its probability of not having hit. Under continuous monitoring a Brownian bridge
// between distances d0 and d1 from the barrier hits it with probability exp(-2 d0 d1 / variance),
// which is exact at any step size. A knock-out's rebate is paid at the hit, taken to be the middle
// of its step; a knock-in's is paid at the end if there was no hit.
#include <manypaths/model.hpp>

template <class Real>
struct Barrier {
  MP_PARAMETERS((spot, 100, mp::positive, "price at time 0"),
                (volatility, 0.2, mp::positive, "annual volatility"),
                (rate, 0.05, mp::any, "continuous interest rate"),
                (dividend_yield, 0, mp::any, "continuous dividend yield"),
                (strike, 100, mp::any, "strike of every option"),
                (barrier, 90, mp::positive, "level of the barrier, below or above the spot"),
                (rebate, 0, mp::any, "paid on a knock-out, or in the end if not knocked in"),
                (continuous, 1, mp::flag, "1 watches all the time, 0 at the end of each step"),
                (direction, 0, mp::whole_between(-1, 1),
                 "1 up, -1 down, 0 inferred from the spot"));
  MP_STATE(distance, survival, rebate_value);
  MP_OUTPUTS(price, out_call, out_put, in_call, in_put, hit);
  static constexpr mp::Noise noise{.brownian = 1};
  static constexpr mp::TimeUnit time_unit = mp::TimeUnit::year;

  struct Constants {
    Parameters p;
    Real side;  // distance = side * log(price / barrier), which is 0 or less at a hit
    Real drift;
    Real sd;
    Real bridge_factor;
  };

  static Constants prepare(const Parameters& p, double dt) {
    const bool is_down = p.direction == 0 ? p.barrier <= p.spot : p.direction < 0;
    if (p.direction == 0) {
      mp::warn_if_mixed(
          is_down,
          "the barrier is below the spot in part of this run and above it in the rest, so it "
          "changes from a down to an up barrier; set direction to 1 or -1");
    }
    const Real side = is_down ? 1 : -1;
    const Real variance = p.volatility * p.volatility * dt;
    return {p, side, side * ((p.rate - p.dividend_yield) * dt - 0.5 * variance),
            side * mp::sqrt(variance), -2 / variance};
  }

  MP_FN static State init(const Constants& c, auto&) {
    const Real distance = c.side * mp::log(c.p.spot / c.p.barrier);
    return distance < 0 ? State{distance, 0, c.p.rebate} : State{distance, 1, 0};
  }

  MP_FN static void step(State& s, const Constants& c, auto& in) {
    const Real before = s.distance;
    s.distance += c.drift + c.sd * in.normal(0);
    const Real bridge = mp::exp(c.bridge_factor * mp::max(before * s.distance, 0));
    const Real hits = s.survival * (s.distance <= 0 ? Real{1} : c.p.continuous * bridge);
    const Real hit_time = in.time() + in.dt() * (1 - 0.5 * c.p.continuous);
    s.rebate_value += hits * c.p.rebate * mp::exp(-c.p.rate * hit_time);
    s.survival -= hits;
  }

  MP_FN static Outputs observe(const State& s, const Constants& c, auto& at) {
    const Real price = c.p.barrier * mp::exp(c.side * s.distance);
    const Real discount = mp::exp(-c.p.rate * at.time());
    const Real call = discount * mp::max(price - c.p.strike, 0);
    const Real put = discount * mp::max(c.p.strike - price, 0);
    const Real hit = 1 - s.survival;
    const Real in_rebate = s.survival * discount * c.p.rebate;
    return {.price = price,
            .out_call = s.survival * call + s.rebate_value,
            .out_put = s.survival * put + s.rebate_value,
            .in_call = hit * call + in_rebate,
            .in_put = hit * put + in_rebate,
            .hit = hit};
  }
};

MP_EXPORT(Barrier, "barrier",
          "Knock-out and knock-in options, watched continuously or at each step");
