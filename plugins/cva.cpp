// The credit valuation adjustment of a netting set of interest rate swaps, under Hull and White's
// model. Fixed coupons are paid every six months, counting back from a swap's end, and floating
// interest is settled as it accrues. The exposure is taken at the end of every step, just before
// any payment that is due then. A calendar's months are not twelfths of a year, so that includes a
// payment up to half a month, or half the step, before its end.
//
// The short rate is x plus a function of time that fits the curve. With B(t) = (1 - e^(-a t)) / a,
// and V(t) the variance of x's integral, a bond that ends at T is worth at time t
//
//   P(0, T) / P(0, t) exp((V(T - t) - V(T) + V(t)) / 2 - B(T - t) x).
#include <manypaths/model.hpp>

template <class Real>
struct Cva {
  static constexpr int max_months = 360;

  MP_AXES((swaps, 1, 5000));
  MP_PARAMETERS((notional[swaps], mp::OneElement{-100}, mp::any,
                 "above 0 if we pay the fixed rate"),
                (rate[swaps], 0.03, mp::any, "the fixed rate"),
                (months[swaps], 120, mp::whole_between(1, max_months), "to the last payment"),
                (mean_reversion, 0.03, mp::between(1e-3, 10), "of the short rate"),
                (volatility, 0.01, mp::positive, "normal volatility of the short rate"),
                (hazard, 0.02, mp::non_negative, "the counterparty's rate of default"),
                (loss, 0.6, mp::probability, "given default"));
  MP_TABLES((zero, "time", 0.03, "continuous zero rate"));
  MP_STATE(x, integral, worth, expected_loss);
  MP_OUTPUTS(cva, exposure, value);
  static constexpr mp::Noise noise{.brownian = 2};
  static constexpr mp::TimeUnit time_unit = mp::TimeUnit::year;
  static constexpr double horizon = 10;
  static constexpr int default_steps = 120;

  // The swaps, netted month by month.
  struct Constants {
    Real a, sigma, hazard, loss;
    Real worth;  // at time 0
    Real payment[max_months + 1];
    Real ending[max_months + 1];  // the notional that ends in that month
    bool has_payment[max_months + 1];
  };

  static Constants prepare(const Parameters& p, double /*dt*/, auto& run) {
    Constants c{};
    c.a = p.mean_reversion;
    c.sigma = p.volatility;
    c.hazard = p.hazard;
    c.loss = p.loss;
    for (int i = 0; i < p.n_swaps; ++i) {
      const int end = static_cast<int>(p.months[i]);
      mp::warn_if(end > 12 * run.horizon() + 0.5,
                  "some swaps outlast the horizon, and cva leaves out any default after it");
      c.ending[end] += p.notional[i];
      c.payment[end] -= p.notional[i];
      for (int month = end; month > 0; month -= 6) {
        c.payment[month] -= p.notional[i] * p.rate[i] * (month < 6 ? month : 6) / 12;
        c.has_payment[month] = true;
      }
    }
    for (int month = 1; month <= max_months; ++month) {
      const double end = month / 12.0;
      c.worth += c.ending[month] + c.payment[month] * mp::exp(-run.table(zero, end) * end);
    }
    return c;
  }

  // At a step's end, the set is worth `floating` plus the sum of amount e^(-duration x).
  struct Prepared {
    Real amount[max_months];
    Real duration[max_months];
    Real floating;
    Real decay, carry, x_noise, shared_noise, own_noise;  // the exact step of x and its integral
    Real log_discount, loss_chance;
    int bonds;
  };

  static Prepared prepare_step(const Constants& c, auto& at) {
    const auto b = [](Real a, double t) { return -mp::expm1(-a * t) / a; };
    const auto v = [&](double t) {
      return c.sigma * c.sigma / (c.a * c.a) * (t - 2 * b(c.a, t) + b(2 * c.a, t));
    };
    const auto log_price = [&](double t) { return -at.table(zero, t) * t - v(t) / 2; };
    const auto dt = static_cast<double>(at.dt());
    const auto now = static_cast<double>(at.end_time());
    Prepared w{};
    w.log_discount = log_price(now);
    const double first_month = mp::ceil(12 * now - mp::min(6 * dt, 0.5));
    for (int month = static_cast<int>(first_month); month <= max_months; ++month) {
      w.floating += c.ending[month];
      if (const double end = month / 12.0; c.has_payment[month]) {
        w.duration[w.bonds] = b(c.a, end - now);
        w.amount[w.bonds++] =
            c.payment[month] * mp::exp(log_price(end) - w.log_discount + v(end - now) / 2);
      }
    }
    w.decay = mp::exp(-c.a * dt);
    w.carry = b(c.a, dt);
    w.x_noise = c.sigma * mp::sqrt(b(2 * c.a, dt));
    w.shared_noise = c.sigma * c.sigma * w.carry * w.carry / (2 * w.x_noise);
    w.own_noise = mp::sqrt(mp::max(v(dt) - w.shared_noise * w.shared_noise, 0));
    w.loss_chance = c.loss * mp::exp(-c.hazard * now) * mp::expm1(c.hazard * dt);
    return w;
  }

  MP_FN static State init(const Constants& c, auto&) { return {0, 0, c.worth, 0}; }

  MP_FN static void step(State& s, const Constants&, auto& in) {
    const Prepared& w = in.prepared();
    s.integral += w.carry * s.x + w.shared_noise * in.normal(0) + w.own_noise * in.normal(1);
    s.x = w.decay * s.x + w.x_noise * in.normal(0);
    Real worth = w.floating;
    for (int i = 0; i < w.bonds; ++i) {
      worth += w.amount[i] * mp::exp(-w.duration[i] * s.x);
    }
    s.worth = worth * mp::exp(w.log_discount - s.integral);
    s.expected_loss += w.loss_chance * mp::max(s.worth, 0);
  }

  // All are discounted to time 0.
  MP_FN static Outputs observe(const State& s, const Constants&, auto&) {
    return {.cva = s.expected_loss, .exposure = mp::max(s.worth, 0), .value = s.worth};
  }
};

MP_EXPORT(Cva, "cva", "Credit valuation adjustment of interest rate swaps under Hull-White");
