// Draws points in the unit disc by rejection, on demand, beside one declared normal.
#include <manypaths/model.hpp>

template <class Real>
struct Rejection {
  MP_PARAMETERS((waste, 0, mp::count, "further 64-bit draws in the first step"));
  MP_STATE(start, radius_squared, w);
  static constexpr mp::Noise noise{.brownian = 1, .on_demand = true};

  MP_FN static double coordinate(auto& in) {
    return static_cast<double>(in.bits() >> 11) * 0x1p-53;
  }

  MP_FN static State init(const Parameters&, auto& in) { return {coordinate(in), 0, 0}; }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    for (std::int64_t i = 0; in.step() == 0 && static_cast<double>(i) < p.waste; ++i) {
      in.bits();
    }
    do {
      const Real x = coordinate(in);
      const Real y = coordinate(in);
      s.radius_squared = x * x + y * y;
    } while (s.radius_squared > 1);
    s.w += in.dw(0);
  }
};

MP_EXPORT(Rejection, "rejection");
