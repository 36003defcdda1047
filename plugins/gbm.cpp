// European and Asian options on one lognormal asset, stepped exactly. The averages take the price
// at the end of every step.
#include <manypaths/model.hpp>

template <class Real>
struct Gbm {
  MP_PARAMETERS((spot, 100, mp::positive, "price at time 0"),
                (volatility, 0.2, mp::non_negative, "annual volatility"),
                (rate, 0.05, mp::any, "continuous interest rate"),
                (dividend_yield, 0, mp::any, "continuous dividend yield"),
                (strike, 100, mp::any, "strike of every option"),
                (average_includes_spot, 0, mp::flag, "1 counts the spot as a fixing"));
  MP_STATE(log_return, growth_sum, log_return_sum);
  MP_OUTPUTS(price, call, put, asian_call, asian_put, geometric_call);
  static constexpr mp::Noise noise{.brownian = 1};
  static constexpr mp::TimeUnit time_unit = mp::TimeUnit::year;

  MP_FN static State init(const Parameters&, auto&) { return {}; }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    const Real drift = p.rate - p.dividend_yield - 0.5 * p.volatility * p.volatility;
    s.log_return += drift * in.dt() + p.volatility * in.dw(0);
    s.growth_sum += mp::exp(s.log_return);
    s.log_return_sum += s.log_return;
  }

  MP_FN static Outputs observe(const State& s, const Parameters& p, auto& at) {
    const Real spot_fixings = at.step() == 0 ? Real{1} : p.average_includes_spot;
    const Real fixings = spot_fixings + at.step();
    const Real price = p.spot * mp::exp(s.log_return);
    const Real arithmetic = p.spot * (spot_fixings + s.growth_sum) / fixings;
    const Real geometric = p.spot * mp::exp(s.log_return_sum / fixings);
    const Real discount = mp::exp(-p.rate * at.time());
    return {.price = price,
            .call = discount * mp::max(price - p.strike, 0),
            .put = discount * mp::max(p.strike - price, 0),
            .asian_call = discount * mp::max(arithmetic - p.strike, 0),
            .asian_put = discount * mp::max(p.strike - arithmetic, 0),
            .geometric_call = discount * mp::max(geometric - p.strike, 0)};
  }
};

MP_EXPORT(Gbm, "gbm", "European and Asian options on one lognormal asset");
