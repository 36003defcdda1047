// A manypaths model. As it stands: noisy relaxation, dx = rate (level - x) dt + sigma dW.
//
//   manypaths run my_model.cpp --set sigma=0.3
//   manypaths check my_model.cpp
#include <manypaths/model.hpp>

template <class Real>
struct Model {
  // Each parameter: name, default, allowed values, help.
  MP_PARAMETERS((rate, 2, mp::positive, "speed of relaxation"),
                (level, 1, mp::any, "where x settles"),
                (sigma, 0.5, mp::non_negative, "noise strength"));
  MP_STATE(x);                                      // what a path carries; arrays as v[3]
  MP_OUTPUTS(x, above_level);                       // what is stored and averaged
  static constexpr mp::Noise noise{.brownian = 1};  // gives in.dw(0)
  static constexpr double horizon = 1;

  MP_FN static State init(const Parameters&, auto&) { return {.x = 0}; }

  // Use mp::exp, mp::log, mp::sqrt and so on: std::exp differs between the CPU and the GPU.
  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    s.x += p.rate * (p.level - s.x) * in.dt() + p.sigma * in.dw(0);
  }

  MP_FN static Outputs observe(const State& s, const Parameters& p, auto&) {
    return {.x = s.x, .above_level = s.x > p.level ? 1.0 : 0.0};
  }
};

MP_EXPORT(Model, "my_model", "Noisy relaxation to a level");
