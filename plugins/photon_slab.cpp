// A pencil beam of light in a scattering slab, after Wang, Jacques and Zheng (1995). A photon is a
// packet of weight. One step is one flight, to the next scattering or to a face of the slab.
#include <manypaths/model.hpp>

template <class Real>
struct PhotonSlab {
  MP_PARAMETERS((absorption, 1, mp::non_negative, "absorption coefficient, per unit of length"),
                (scattering, 100, mp::non_negative, "scattering coefficient, per unit of length"),
                (anisotropy, 0.9, mp::between(-1, 1), "Henyey and Greenstein's g"),
                (thickness, 0.2, mp::positive, "of the slab"),
                (index_inside, 1, mp::positive, "refractive index of the slab"),
                (index_outside, 1, mp::positive, "refractive index above and below it"));
  MP_TALLIES((absorbed, "r, z", "weight absorbed, by distance from the beam and depth"));
  MP_STATE(x, y, z, ux, uy, uz, weight, reflected, transmitted);
  MP_OUTPUTS(reflectance, transmittance);
  static constexpr mp::Noise noise{.uniforms = 4};
  static constexpr mp::TimeUnit time_unit = mp::TimeUnit::none;
  static constexpr int default_steps = 100000;

  struct Constants {
    Real free_path, albedo, absorbed_share, g, thickness, index_ratio;
  };

  static Constants prepare(const Parameters& p, double /*dt*/) {
    // In a clear layer, every flight reaches a face.
    const Real free_path = 1 / mp::max(p.absorption + p.scattering, 1e-30);
    const Real albedo = p.scattering * free_path;
    // Rounding can swamp a weak absorption in 1 - albedo.
    const Real share = p.absorption * free_path;
    const bool is_swamped = share > 0 && mp::abs(1 - albedo - share) > 1e-4 * share;
    return {free_path,    albedo,      is_swamped ? share : 1 - albedo,
            p.anisotropy, p.thickness, p.index_inside / p.index_outside};
  }

  // Fresnel's reflectance for unpolarised light that meets a face from inside, at this cosine.
  MP_FN static Real fresnel(Real cosine, Real ratio) {
    const Real outer = mp::sqrt(mp::max(1 - ratio * ratio * (1 - cosine * cosine), 0));
    const Real across = (ratio * cosine - outer) / (ratio * cosine + outer);
    const Real along = (cosine - ratio * outer) / (cosine + ratio * outer);
    return 0.5 * (across * across + along * along);
  }

  MP_FN static State init(const Constants& c, auto&) {
    const Real specular = fresnel(1, c.index_ratio);
    return {0, 0, 0, 0, 0, 1, 1 - specular, specular, 0};
  }

  // Turns the direction by an angle of Henyey and Greenstein's law, about a uniform azimuth. The
  // new direction is drawn about the nearer pole, and rotated with that pole onto the old one.
  MP_FN static void scatter(State& s, Real g, Real polar_draw, Real azimuth_draw) {
    const Real t = 2 * polar_draw - 1;
    const Real q = 1 + g * t;  // the inverse distribution function, in a form that holds at g = 0
    const Real turned = ((t + g) * q + 0.5 * g * (1 - t * t) * (1 - g * g)) / (q * q);
    const Real cosine = mp::abs(g) == 1 ? g : turned;
    const Real sine = mp::sqrt(mp::max(1 - cosine * cosine, 0));
    const Real turn = mp::cos(2 * mp::pi * azimuth_draw);
    const Real side = mp::sqrt(1 - turn * turn);
    const Real a = sine * turn;
    const Real b = sine * (azimuth_draw < 0.5 ? side : -side);
    const Real sign = s.uz < 0 ? -1 : 1;
    const Real tilt = a * s.ux + b * s.uy;
    const Real along = cosine - tilt / (1 + sign * s.uz);
    s.ux = a + along * s.ux;
    s.uy = b + along * s.uy;
    s.uz = cosine * s.uz - sign * tilt;
  }

  MP_FN static mp::Status step(State& s, const Constants& c, auto& in) {
    Real length = -c.free_path * mp::log(in.uniform(0));
    const Real depth = s.z + length * s.uz;
    const bool meets_face = depth < 0 || depth > c.thickness;
    const Real new_depth = mp::clamp(depth, 0, c.thickness);
    if (meets_face) {
      length = (new_depth - s.z) / s.uz;
    }
    s.x += length * s.ux;
    s.y += length * s.uy;
    s.z = new_depth;
    if (meets_face) {
      const Real kept =
          c.index_ratio == 1 ? Real{0} : s.weight * fresnel(mp::abs(s.uz), c.index_ratio);
      const Real escaped = s.weight - kept;
      s.reflected += s.uz < 0 ? escaped : Real{0};
      s.transmitted += s.uz < 0 ? Real{0} : escaped;
      s.weight = kept;
      s.uz = -s.uz;
    } else {
      in.tally(absorbed, mp::sqrt(s.x * s.x + s.y * s.y), s.z, s.weight * c.absorbed_share);
      s.weight *= c.albedo;
      scatter(s, c.g, in.uniform(1), in.uniform(2));
    }
    if (s.weight < 1e-3) {  // Russian roulette ends faint packets without bias
      s.weight = in.uniform(3) < 0.1 ? 10 * s.weight : Real{0};
    }
    return s.weight > 0 ? mp::running : mp::stopped;
  }

  MP_FN static Outputs observe(const State& s, const Constants&, auto&) {
    return {s.reflected, s.transmitted};
  }
};

MP_EXPORT(PhotonSlab, "photon_slab", "Light in a scattering slab, with a map of what it absorbs");
