// Rows that fall unevenly: at one step, some of the paths each write many. Each path numbers its
// rows, and counts them in a tally too.
#include <manypaths/model.hpp>

template <class Real>
struct Bursts {
  MP_PARAMETERS((rows, 3, mp::count, "of a burst"), (when, 1, mp::count, "its step"),
                (every, 1, mp::count, "the paths that have one are multiples of this"),
                (level, 1, mp::any, "a path also writes a row at each step above this"),
                (volatility, 1, mp::positive, "of the walk"));
  MP_STATE(x, written);
  MP_RECORDS((row, "number, x", "each row"), (never, "x", "no row"));
  MP_TALLIES((steps, "x", "each step"));
  static constexpr mp::Noise noise{.brownian = 1};

  MP_FN static State init(const Parameters&, auto&) { return {}; }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    s.x += p.volatility * in.dw(0);
    in.tally(steps, s.x, 1);
    const bool bursts = in.step() == p.when && in.path() % static_cast<int>(p.every) == 0;
    const int count = (bursts ? static_cast<int>(p.rows) : 0) + (s.x > p.level ? 1 : 0);
    for (int i = 0; i < count; ++i) {
      in.record(row, s.written, s.x);
      s.written += 1;
    }
  }
};

MP_EXPORT(Bursts, "bursts");
