// A queue and a map in the state, changed at random.
#include <manypaths/model.hpp>

template <class Real>
struct Containers {
  MP_PARAMETERS((keys, 8, mp::count, "different keys; more than 8 overflow the map"));
  MP_STATE(served, (queue, mp::Vector<Real, 8>), (visits, mp::Map<Real, 8>));
  static constexpr mp::Noise noise{.uniforms = 2};

  MP_FN static State init(const Parameters&, auto&) { return {}; }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    const Real key = mp::floor(p.keys * in.uniform(0));
    s.visits.set(key, s.visits.get(key) + 1);
    if (in.uniform(1) < 0.6 && !s.queue.full()) {
      s.queue.push_back(key);
    } else if (!s.queue.empty()) {
      s.served += s.queue[mp::floor(s.queue.size() / 2)];
      s.visits.erase(s.queue.pop_front() + 6);
    }
  }
};

MP_EXPORT(Containers, "containers");
