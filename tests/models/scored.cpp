// Scores the positions of a random walk. Its outputs add up the same scores for one cell.
#include <manypaths/model.hpp>

template <class Real>
struct Scored {
  MP_PARAMETERS((weight, 1, mp::any, "of each score"), (start, 0, mp::any, "of the walk"),
                (fails_above, 1e9, mp::any, "a path fails beyond this"),
                (divisor, 1, mp::any, "of the weight"));
  MP_TALLIES((visits, "time, x", "after each step"), (signs, "x", "x itself, after each step"),
             (corners, "a, b, c, d", "once, from init"));
  MP_STATE(x, above_zero);
  static constexpr mp::Noise noise{.brownian = 1};
  static constexpr int default_steps = 4;

  MP_FN static State init(const Parameters& p, auto& in) {
    const auto digit = [&](int i) { return static_cast<int>(in.path() >> i & 1); };
    in.tally(corners, digit(3), digit(2), digit(1), digit(0), static_cast<int>(in.path() & 15));
    return {p.start, 0};
  }

  MP_FN static mp::Status step(State& s, const Parameters& p, auto& in) {
    s.x += in.dw(0);
    s.above_zero += s.x >= 0 ? p.weight : Real{0};
    in.tally(visits, in.time(), s.x, p.weight / p.divisor);
    in.tally(signs, s.x, s.x * p.weight);
    return s.x > p.fails_above ? mp::failed : mp::running;
  }
};

MP_EXPORT(Scored, "scored");
