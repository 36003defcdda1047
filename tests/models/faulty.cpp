// A random walk that stops by chance, and at one path and step does what the environment's FAULT
// says: "crash" writes through a null pointer, and "hang" never returns. On the CPU, "exit" ends
// the process and "recurse" overflows the stack.
#include <manypaths/model.hpp>

#include <cstdlib>
#include <string>

template <class Real>
struct Faulty {
  MP_PARAMETERS((hazard, 0, mp::probability, "chance to stop at each step"),
                (at_path, 0, mp::count, "the path of the fault"),
                (at_step, 5, mp::count, "its step"));
  MP_STATE(x, highest);
  static constexpr mp::Noise noise{.brownian = 1, .uniforms = 1};

  struct Constants {
    Parameters p;
    double* nowhere;
    bool crashes;
    bool hangs;
    bool exits;
    bool recurses;
  };

  static Constants prepare(const Parameters& p, double) {
    const char* variable = std::getenv("FAULT");
    const std::string fault = variable != nullptr ? variable : "";
    return {p, nullptr, fault == "crash", fault == "hang", fault == "exit", fault == "recurse"};
  }

  [[gnu::noinline]] static double descend(const volatile double* above) {
    const volatile double here = *above;
    return here == mp::infinity ? 0 : descend(&here) + here;
  }

  MP_FN static State init(const Constants&, auto&) { return {}; }

  MP_FN static mp::Status step(State& s, const Constants& c, auto& in) {
    if (in.step() == c.p.at_step && in.path() == c.p.at_path) {
      if (c.crashes) {
        *c.nowhere = 1;
      }
#ifndef __CUDA_ARCH__
      if (c.exits) {
        std::exit(0);
      }
      s.x += c.recurses ? descend(&s.x) : 0;
#endif
      for (const volatile bool hangs = c.hangs; hangs;) {
      }
    }
    s.x += in.dw(0);
    s.highest = mp::max(s.highest, s.x);
    return in.uniform(0) < c.p.hazard ? mp::stopped : mp::running;
  }
};

MP_EXPORT(Faulty, "faulty");
