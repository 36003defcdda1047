// Queues that fill at a rate that follows the season, with one room for each row of a book. It has
// shared work, a solver, steps that repeat and a record.
#include <manypaths/model.hpp>

template <class Real>
struct Frozen {
  MP_AXES((rooms, 1, 4));
  MP_PARAMETERS((arrivals, 30, mp::positive, "at the season's level of 1"),
                (service, 2, mp::positive, "for each one who waits"),
                (seats[rooms], 12, mp::positive, "of each room"),
                (crowd, 27, mp::any, "a step that ends on this many is recorded"));
  MP_TABLES((season, "time", 1, "scales the arrivals"));
  MP_STATE(waiting[1], level[1], (solver, mp::Solver<Real>));
  MP_OUTPUTS(standing[rooms], level);
  MP_RECORDS((crowded, "time, waiting", "each crowded step"));
  static constexpr mp::Noise noise{.brownian = 1, .on_demand = true};
  static constexpr double horizon = 8;
  static constexpr int default_steps = 40;

  struct Prepared {
    Real rate;
  };
  static Prepared prepare_step(const Parameters& p, auto& at) {
    return {p.arrivals * at.table(season, at.time())};
  }

  MP_FN static State init(const Parameters&, auto&) { return {}; }

  MP_FN static mp::Status step(State& s, const Parameters& p, auto& in) {
    const auto propensities = [&](const auto& n, auto& a) {
      a[0] = in.prepared().rate;
      a[1] = p.service * n[0];
    };
    static constexpr int changes[2][1] = {{1}, {-1}};
    const mp::Status status = mp::gillespie(s.waiting, s.solver, in, propensities, changes);
    if (status == mp::running) {
      const auto drift = [&](auto, const auto& y, auto& dy) { dy[0] = s.waiting[0] - y[0]; };
      const auto spread = [](auto, const auto& y, auto& dy) { dy[0] = 0.1 * y[0]; };
      mp::milstein(s.level, in, drift, spread);
      if (s.waiting[0] >= p.crowd) {
        in.record(crowded, in.end_time(), s.waiting[0]);
      }
    }
    return status;
  }

  MP_FN static Outputs observe(const State& s, const Parameters& p, auto&) {
    Outputs out{{}, s.level[0]};
    for (int i = 0; i < p.n_rooms; ++i) {
      out.standing[i] = mp::max(s.waiting[0] - p.seats[i], 0);
    }
    return out;
  }
};

MP_EXPORT(Frozen, "frozen", "A sample that later versions must keep working");
