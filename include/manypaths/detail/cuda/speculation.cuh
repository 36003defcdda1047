// A speculative step assumes that each count with a small mean is 0. The compiler can then drop the
// sampler, and whatever the model does after an event. A walker takes the step again if that guess
// was wrong.
#pragma once

#include <cstdint>
#include <manypaths/detail/compiler.hpp>

namespace mp::detail {

struct Speculation {
  bool holds = true;     // every count that was assumed to be 0 is 0
  bool all_rare = true;  // no count had a large mean
};

template <class Input>
struct SpeculativeInput : Input {
  // The model must meet only what could really happen. So a count with a large mean is drawn, and
  // so is any after the first few, in case the model draws until one is not 0.
  MP_DEVICE bool assumes_below(bool is_rare, std::uint32_t limit) {
    constexpr int max_guesses = 8;
    speculation.all_rare &= is_rare;
    if (!is_rare || guesses == max_guesses) {
      return false;
    }
    ++guesses;
    speculation.holds &= static_cast<std::uint32_t>(this->bits() >> 32) < limit;
    return true;
  }

  // A row cannot be taken back, so a step that writes one is taken again without guessing.
  MP_DEVICE void record(auto /*name*/, auto... /*numbers*/) const { speculation.holds = false; }

  Speculation& speculation;
  int guesses = 0;
};

// These make a step's context from its plain one.
struct Speculating {
  template <class Input>
  MP_DEVICE SpeculativeInput<Input> operator()(const Input& input) const {
    return {input, speculation};
  }

  Speculation& speculation;
};

struct NotSpeculating {
  template <class Input>
  MP_DEVICE Input& operator()(Input& input) const {
    return input;
  }
};

}  // namespace mp::detail
