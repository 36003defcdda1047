// Particles that drift on a sphere with a current, by the classical Runge-Kutta method, and spread
// by turbulent diffusion. One that comes near a missing value of the current has reached land, and
// stays.
#include <manypaths/model.hpp>

template <class Real>
struct Drifter {
  MP_PARAMETERS((start_lon, 0, mp::any, "longitude of the release, in degrees east"),
                (start_lat, 0, mp::between(-89, 89), "its latitude, in degrees north"),
                (diffusivity, 100, mp::non_negative, "horizontal, in m^2/s"));
  MP_TABLES((u, "time, lat, lon", 0, "eastward current, in m/s", mp::Edges::failing("time")),
            (v, "time, lat, lon", 0, "northward current, in m/s", mp::Edges::failing("time")));
  MP_TALLIES((residence, "lat, lon", "days afloat in each cell"));
  MP_STATE(beached, lon, lat);
  static constexpr mp::Noise noise{.brownian = 2};
  static constexpr mp::TimeUnit time_unit = mp::TimeUnit::second;
  static constexpr double horizon = 10 * 86400;
  static constexpr int default_steps = 240;

  struct Degrees {
    Real lon, lat;
  };

  MP_FN static Degrees from_metres(Real east, Real north, Real lat) {
    constexpr double degrees_per_metre = 180 / (mp::pi * 6371000);
    return {east * degrees_per_metre / mp::cos(lat * (mp::pi / 180)), north * degrees_per_metre};
  }

  // How far the current would carry a particle in a whole step, as it is this share of the way
  // through the step, and through the move `ahead`.
  MP_FN static Degrees drift(const State& s, Degrees ahead, double share, auto& in) {
    const Real time = in.time() + share * in.dt();
    const Real lat = s.lat + share * ahead.lat;
    const Real lon = s.lon + share * ahead.lon;
    return from_metres(in.table(u, time, lat, lon) * in.dt(), in.table(v, time, lat, lon) * in.dt(),
                       lat);
  }

  MP_FN static State init(const Parameters& p, auto&) { return {0, p.start_lon, p.start_lat}; }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    const Degrees a = drift(s, {0, 0}, 0, in);
    const Degrees b = drift(s, a, 0.5, in);
    const Degrees c = drift(s, b, 0.5, in);
    const Degrees d = drift(s, c, 1, in);
    if (s.beached == 1 || mp::is_nan(d.lon + d.lat)) {
      s.beached = 1;
      return;
    }
    const Real spread = mp::sqrt(2 * p.diffusivity);
    const Degrees eddy = from_metres(spread * in.dw(0), spread * in.dw(1), s.lat);
    s.lon += (a.lon + 2 * (b.lon + c.lon) + d.lon) / 6 + eddy.lon;
    s.lat += (a.lat + 2 * (b.lat + c.lat) + d.lat) / 6 + eddy.lat;
    in.tally(residence, s.lat, s.lon, in.dt() / 86400);
  }
};

MP_EXPORT(Drifter, "drifter", "Particles adrift in a time-dependent ocean current");
