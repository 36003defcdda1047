// European options under Merton's jump diffusion. Given their Poisson number, a step's lognormal
// jumps add up to one normal, so any step size is exact.
#include <manypaths/model.hpp>

template <class Real>
struct Merton {
  MP_PARAMETERS((spot, 100, mp::positive, "price at time 0"),
                (volatility, 0.2, mp::non_negative, "annual volatility between jumps"),
                (rate, 0.05, mp::any, "continuous interest rate"),
                (dividend_yield, 0, mp::any, "continuous dividend yield"),
                (strike, 100, mp::any, "strike of the call and the put"),
                (jump_intensity, 1, mp::non_negative, "expected jumps a year"),
                (jump_mean, -0.1, mp::any, "mean of a jump in the log price"),
                (jump_sd, 0.15, mp::non_negative, "standard deviation of a jump in the log price"));
  MP_STATE(log_return);
  MP_OUTPUTS(price, call, put);
  static constexpr mp::Noise noise{.brownian = 1, .on_demand = true};
  static constexpr mp::TimeUnit time_unit = mp::TimeUnit::year;

  struct Constants {
    Parameters p;
    Real drift;  // net of the mean jump, so that the discounted price is a martingale
  };

  static Constants prepare(const Parameters& p, double) {
    const Real jump_drift = p.jump_intensity * mp::expm1(p.jump_mean + 0.5 * p.jump_sd * p.jump_sd);
    return {p, p.rate - p.dividend_yield - 0.5 * p.volatility * p.volatility - jump_drift};
  }

  MP_FN static State init(const Constants&, auto&) { return {}; }

  MP_FN static void step(State& s, const Constants& c, auto& in) {
    s.log_return += c.drift * in.dt() + c.p.volatility * in.dw(0);
    const Real jumps = mp::poisson(in, c.p.jump_intensity * in.dt());
    if (jumps > 0) {
      s.log_return += jumps * c.p.jump_mean + mp::sqrt(jumps) * c.p.jump_sd * mp::normal(in);
    }
  }

  MP_FN static Outputs observe(const State& s, const Constants& c, auto& at) {
    const Real price = c.p.spot * mp::exp(s.log_return);
    const Real discount = mp::exp(-c.p.rate * at.time());
    return {price, discount * mp::max(price - c.p.strike, 0),
            discount * mp::max(c.p.strike - price, 0)};
  }
};

MP_EXPORT(Merton, "merton", "European options under Merton's jump diffusion");
