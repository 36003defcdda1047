// A walker on a ring that counts its visits to each site: a large state, indexed at run time.
#include <manypaths/model.hpp>

#ifndef SITES
#define SITES 255
#endif
#ifndef SHARED
#define SHARED false
#endif

template <class Real>
struct LargeState {
  MP_PARAMETERS();
  MP_STATE(site, visits[SITES]);
  static constexpr mp::Noise noise{.brownian = 1};
  static constexpr bool state_in_shared_memory = SHARED;

  MP_FN static State init(const Parameters&, auto&) { return {}; }

  MP_FN static void step(State& s, const Parameters&, auto& in) {
    const int site = (static_cast<int>(s.site) + (in.normal(0) > 0 ? 7 : SITES - 3)) % SITES;
    s.visits[site] += 1;
    s.site = site;
  }
};

MP_EXPORT(LargeState, "large_state");
