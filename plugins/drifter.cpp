// Particles that drift on a sphere with a current, by the classical Runge-Kutta method, and spread
// by turbulent diffusion. One that comes near a missing value of the current has reached land, and
// stays.
#include <manypaths/model.hpp>

template <class Real>
struct Drifter {
  MP_PARAMETERS((start_lon, 0, mp::any, "longitude of the release, in degrees east"),
                (start_lat, 0, mp::between(-89, 89), "its latitude, in degrees north"),
                (diffusivity, 100, mp::non_negative, "horizontal, in m^2/s"));
  MP_TABLES((u, "time, lat, lon", 0, "eastward current", mp::Units("m/s"),
             mp::Units("lat", "degrees_north"), mp::Units("lon", "degrees_east"),
             mp::Edges::failing("time"), mp::Edges::wrapped("lon", 360)),
            (v, "time, lat, lon", 0, "northward current", mp::Units("m/s"),
             mp::Units("lat", "degrees_north"), mp::Units("lon", "degrees_east"),
             mp::Edges::failing("time"), mp::Edges::wrapped("lon", 360)));
  MP_TALLIES((residence, "lat, lon", "days afloat in each cell"));
  MP_STATE(beached, lon, lat);
  static constexpr mp::Noise noise{.brownian = 2};
  static constexpr mp::TimeUnit time_unit = mp::TimeUnit::second;
  static constexpr double horizon = 10 * 86400;
  static constexpr int default_steps = 240;

  static constexpr double radian = mp::pi / 180;
  static constexpr double degrees_per_metre = 180 / (mp::pi * 6371000);

  struct Degrees {
    Real lon, lat;
  };

  struct Place {
    MP_FN explicit Place(Degrees at)
        : lon(at.lon), lat(at.lat), cos_lat(mp::cos(at.lat * radian)) {}

    Real lon, lat, cos_lat;
  };

  // A move is in degrees of longitude and latitude. Near a pole, where those bend too much within a
  // step or an eddy, it is in degrees of arc on the azimuthal equidistant map around that pole
  // instead, whose axes point east and north at the step's start.
  template <bool IsPolar>
  struct Map {
    Place start;

    [[nodiscard]] MP_FN Real pole() const { return start.lat < 0 ? Real(-90) : Real(90); }

    [[nodiscard]] MP_FN Degrees place_after(Degrees move, double share) const {
      if constexpr (!IsPolar) {
        return {start.lon + share * move.lon, start.lat + share * move.lat};
      }
      const Real sign = pole() / 90;
      const Real east = share * move.lon;
      const Real outward = sign * (pole() - start.lat - share * move.lat);
      return {start.lon + mp::atan2(east, outward) / radian,
              pole() - sign * mp::hypot(east, outward)};
    }

    [[nodiscard]] MP_FN Degrees move_by(Real east, Real north, const Place& at) const {
      if constexpr (!IsPolar) {
        return {east * degrees_per_metre / at.cos_lat, north * degrees_per_metre};
      }
      const Real arc = mp::abs(pole() - at.lat) * radian;
      const Real around = arc > 0 ? east * arc / mp::sin(arc) : east;
      const Real turn = (at.lon - start.lon) * radian * pole() / 90;
      return {(around * mp::cos(turn) - north * mp::sin(turn)) * degrees_per_metre,
              (around * mp::sin(turn) + north * mp::cos(turn)) * degrees_per_metre};
    }
  };

  // How far the current would carry a particle in a whole step, as it is this share of the way
  // through the step, and through the move `ahead`.
  MP_FN static Degrees drift(const auto& map, Degrees ahead, double share, auto& in) {
    const Real time = in.time() + share * in.dt();
    const Place at(map.place_after(ahead, share));
    return map.move_by(in.table(u, time, at.lat, at.lon) * in.dt(),
                       in.table(v, time, at.lat, at.lon) * in.dt(), at);
  }

  MP_FN static State init(const Parameters& p, auto&) { return {0, p.start_lon, p.start_lat}; }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    const Real east = in.table(u, in.time(), s.lat, s.lon) * in.dt();
    const Real north = in.table(v, in.time(), s.lat, s.lon) * in.dt();
    const Real spread = mp::sqrt(2 * p.diffusivity);
    const Real reach = (mp::abs(east) + mp::abs(north)) * degrees_per_metre;
    const Real to_pole = 90 - mp::abs(s.lat);
    const Place start(Degrees{s.lon, s.lat});
    if (to_pole < 10 && (spread > 0 || to_pole <= 30 * reach)) [[unlikely]] {
      step_on(Map<true>{start}, s, east, north, spread, in);
    } else {
      step_on(Map<false>{start}, s, east, north, spread, in);
    }
  }

  // `east` and `north` are how far the current at the start would carry the particle, in metres.
  MP_FN static void step_on(const auto& map, State& s, Real east, Real north, Real spread,
                            auto& in) {
    const Degrees a = map.move_by(east, north, map.start);
    const Degrees b = drift(map, a, 0.5, in);
    const Degrees c = drift(map, b, 0.5, in);
    const Degrees d = drift(map, c, 1, in);
    if (s.beached == 1 || mp::is_nan(d.lon + d.lat)) {
      s.beached = 1;
      return;
    }
    const Degrees eddy = map.move_by(spread * in.dw(0), spread * in.dw(1), map.start);
    const Degrees end = map.place_after({(a.lon + 2 * (b.lon + c.lon) + d.lon) / 6 + eddy.lon,
                                         (a.lat + 2 * (b.lat + c.lat) + d.lat) / 6 + eddy.lat},
                                        1);
    if (mp::abs(end.lat) > 90) {
      in.fail("a step leapt over a pole: take shorter ones, with --max-dt");
    }
    s.lon = end.lon;
    s.lat = end.lat;
    in.tally(residence, s.lat, s.lon, in.dt() / 86400);
  }
};

MP_EXPORT(Drifter, "drifter", "Particles adrift in a time-dependent ocean current");
