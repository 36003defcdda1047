// A Poisson process whose step is called again for each arrival. Each path numbers its rows.
#include <manypaths/model.hpp>

template <class Real>
struct Arrivals {
  MP_PARAMETERS((rate, 10, mp::positive, "of arrivals"),
                (flood, 0, mp::count, "further rows at one arrival of path 1"));
  MP_STATE(clock, written);
  MP_RECORDS((row, "number, time", "each arrival"));
  MP_TALLIES((waits, "time", "each call"));
  static constexpr mp::Noise noise{.on_demand = true};

  MP_FN static State init(const Parameters&, auto&) { return {}; }

  MP_FN static mp::Status step(State& s, const Parameters& p, auto& in) {
    const Real wait = -mp::log(mp::uniform(in)) / p.rate;
    in.tally(waits, s.clock, wait);
    s.clock += wait;
    if (s.clock > in.end_time()) {
      s.clock = in.end_time();
      return mp::running;
    }
    const int count = 1 + (in.path() == 1 && s.written == 50 ? static_cast<int>(p.flood) : 0);
    for (int i = 0; i < count; ++i) {
      in.record(row, s.written, s.clock);
      s.written += 1;
    }
    return mp::again;
  }
};

MP_EXPORT(Arrivals, "arrivals");
