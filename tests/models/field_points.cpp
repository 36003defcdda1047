// Hashes the bits of look-ups in fields: at random points, on nodes and beyond the edges.
#include <manypaths/model.hpp>

template <class Real>
struct FieldPoints {
  MP_PARAMETERS();
  MP_TABLES((u, "z, y, x", 0, "linear and flat"), (v, "z, y, x", 0, "the same"),
            (cells, "z, y, x", 0, "nearest", mp::Interpolation::nearest),
            (ring, "z, y, x", 0, "periodic in x", mp::Edges::periodic("x", 1.02)),
            (band, "z, y, x", 0, "periodic in y", mp::Edges::periodic("y", 1)),
            (line, "x", 0, "of one axis", mp::Edges::periodic("x", 1)));
  MP_STATE(hash);
  static constexpr mp::Noise noise{.uniforms = 6};
  static constexpr int default_steps = 20;

  // The nodes of the tests lie in [0, 1], and many at multiples of a tenth.
  MP_FN static double coordinate(double kind, double uniform) {
    const double x = 1.5 * uniform - 0.25;
    const double odd = kind < 0.01 ? mp::not_a_number() : kind < 0.02 ? 1e300 * x : 1e-310 * x;
    return kind < 0.03 ? odd : kind < 0.3 ? mp::floor(10 * x) / 10 : x;
  }

  MP_FN static void absorb(Real& hash, double value) {
    const std::uint64_t bits = mp::detail::to_bits(mp::is_nan(value) ? mp::not_a_number() : value);
    const std::uint64_t mixed = 31 * mp::detail::to_bits(hash) + bits + (bits >> 32);
    hash = mp::detail::from_bits(0x3ff0000000000000 | (mixed & 0x000fffffffffffff));
  }

  MP_FN static State init(const Parameters&, auto&) { return {1}; }

  MP_FN static void step(State& s, const Parameters&, auto& in) {
    const double z = coordinate(in.uniform(0), in.uniform(1));
    const double y = coordinate(in.uniform(2), in.uniform(3));
    const double x = coordinate(in.uniform(4), in.uniform(5));
    absorb(s.hash, in.table(u, z, y, x));
    absorb(s.hash, in.table(v, z, y, x));
    absorb(s.hash, in.table(u, y, z, x));
    absorb(s.hash, in.table(v, y, x, z));
    absorb(s.hash, in.table(cells, z, y, x));
    absorb(s.hash, in.table(ring, z, y, x));
    absorb(s.hash, in.table(band, z, y, x));
    absorb(s.hash, in.table(line, x));
  }
};

MP_EXPORT(FieldPoints, "field_points");
