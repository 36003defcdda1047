// Hashes the bits of every math function, over ordinary, extreme and special arguments.
#include <manypaths/model.hpp>

template <class Real>
struct AllMath {
  MP_PARAMETERS();
  MP_STATE(hash);
  static constexpr mp::Noise noise{.brownian = 2, .uniforms = 4};

  // A normal, a subnormal, any double at all, a whole number, a zero or an infinity.
  MP_FN static double argument(double normal, double kind, double pattern) {
    const double any = mp::detail::from_bits(mp::detail::to_bits(1 + pattern) << 12);
    const double extreme = kind < 0.1 ? normal * 1e-310 : any;
    const double special =
        kind < 0.5 ? mp::floor(4 * normal) : normal * (pattern < 0.5 ? 0 : mp::infinity);
    const double unusual = kind < 0.4 ? extreme : special;
    return kind < 0.6 ? unusual : normal;
  }

  // A 52-bit hash kept in the fraction of a number in [1, 2).
  MP_FN static void absorb(Real& hash, double value) {
    const std::uint64_t bits = mp::detail::to_bits(mp::is_nan(value) ? mp::not_a_number() : value);
    const std::uint64_t old = mp::detail::to_bits(hash);
    const std::uint64_t mixed = (old << 5) + (old >> 7) + bits + (bits >> 32);
    hash = mp::detail::from_bits(0x3ff0000000000000 | (mixed & 0x000fffffffffffff));
  }

  MP_FN static State init(const Parameters&, auto&) { return {1}; }

  MP_FN static void step(State& s, const Parameters&, auto& in) {
    const Real x = argument(in.normal(0), in.uniform(0), in.uniform(1));
    const Real y = argument(in.normal(1), in.uniform(2), in.uniform(3));
    absorb(s.hash, mp::exp(100 * x));
    absorb(s.hash, mp::expm1(x));
    absorb(s.hash, mp::log(x));
    absorb(s.hash, mp::log1p(x));
    absorb(s.hash, mp::pow(x, y));
    absorb(s.hash, mp::sin(x));
    absorb(s.hash, mp::cos(1000 * x));
    absorb(s.hash, mp::tanh(x));
    absorb(s.hash, mp::sqrt(x));
    absorb(s.hash, mp::min(x, y));
    absorb(s.hash, mp::max(x, y));
    absorb(s.hash, mp::abs(x) / y);
    absorb(s.hash, mp::normal_cdf(8 * x));
    absorb(s.hash, mp::normal_quantile(x));
  }
};

MP_EXPORT(AllMath, "all_math");
