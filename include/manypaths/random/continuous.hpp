// Continuous distributions; see samplers.hpp.
#pragma once

#include <manypaths/detail/precision.hpp>
#include <manypaths/detail/usage.hpp>
#include <manypaths/random/counters.hpp>
#include <manypaths/random/inverse_normal.hpp>

namespace mp {
namespace detail {

// Every rejection loop here accepts more than half of its tries, so only a broken stream gets this
// far.
inline constexpr int max_tries = 200;

// A caller's own source of bits may have a fail() that takes no reason.
template <class In>
MP_FN double fail_draw(In& in, [[maybe_unused]] const char* reason = "a sampler found no value") {
  if constexpr (requires { in.fail(reason); }) {
    in.fail(reason);
  } else {
    in.fail();
  }
  return not_a_number();
}

// What a context's samplers take and give. A caller's own source of bits gets doubles.
template <class In>
struct DrawType {
  using Type = double;
};

template <class In>
  requires requires { typename In::Scalar; }
struct DrawType<In> {
  using Type = typename In::Scalar;
};

template <class In>
using Draw = typename DrawType<In>::Type;

// A sampler's argument, which may be a Real of --fused.
template <class Scalar>
struct Argument {
  template <class Number>
    requires std::is_convertible_v<Unfused<Number>, Scalar>
  // NOLINTNEXTLINE(google-explicit-constructor)
  MP_FN Argument(Number given) : value(static_cast<Scalar>(given)) {}

  Scalar value;
};

template <class In>
using Given = Argument<Draw<In>>;

// Samplers work in doubles, whatever the model's precision. These are their own draws.
MP_FN double uniform_of(std::uint64_t bits) {
  return from_bits(0x3ff0000000000000 | bits >> 12) - (1 - 0x1p-53);
}

MP_FN double fine_uniform(auto& in) { return uniform_of(in.bits()); }

MP_FN double fine_exponential(auto& in) { return -normal_log(fine_uniform(in)); }

MP_FN double fine_normal(auto& in) { return normal_of(fine_uniform(in)); }

// One try of a sampler that may need several. The CPU makes these for many paths at once.
struct Attempt {
  double value;
  double verdict;  // 1 to accept it, -1 to try again, and 0 if only Sampler::draw can tell
};

// What a GPU makes of a draw with the help of floats.
template <class Value>
struct Shortcut {
  Value value;
  bool is_sure;
};

// x, for use in a condition. g++ 12 cannot vectorise a choice by two conditions that all lanes
// share, so a context of the CPU's vector loop hides that they do.
template <class Number>
MP_FN Number per_lane([[maybe_unused]] auto& in, Number x) {
  if constexpr (requires { in.per_lane(x); }) {
    return in.per_lane(x);
  } else {
    return x;
  }
}

// A context of the CPU's vector loop cannot run a sampler's loop, and asks for the value instead.
template <class Sampler, class In>
MP_FN double draw_or_ask(In& in, double a, double b) {
  if constexpr (requires { in.template ask<Sampler>(a, b); }) {
    return in.template ask<Sampler>(in.per_lane(a), in.per_lane(b));
  } else {
    return Sampler::draw(in, a, b);
  }
}

// A count that float32 would round fails the path.
template <class Sampler, class Scalar>
MP_FN Scalar draw_rounded(auto& in, Scalar a, Scalar b) {
  const double value = draw_or_ask<Sampler>(in, static_cast<double>(a), static_cast<double>(b));
  if constexpr (is_single<Scalar> && Sampler::counts) {
    if (max(value, static_cast<double>(a)) > 0x1p24) {
      return fail_draw(in,
                       "a count is beyond 16,777,216, which float32 cannot hold exactly; use "
                       "--precision double");
    }
  }
  return value;
}

template <class Scalar, class Source>
struct Drawn {
  Scalar value;
  Source source;
};

template <class Sampler, class Scalar, class Source>
MP_OUTLINED_FN Drawn<Scalar, Source> draw_in_a_call(Source source, Scalar a, Scalar b) {
  const Scalar value = draw_rounded<Sampler>(source, a, b);
  return {value, source};
}

// On the GPU a long sampler exists once, and is called: a copy for each of a step's draws would
// outgrow the instruction cache, and run several times slower. Only its shortcut is inlined. That
// works on a copy of the stream, and gives `draw`'s value, or says that it is not sure.
template <class Sampler, class In>
MP_FN Draw<In> draw_long(In& in, Draw<In> a = 0, Draw<In> b = 0) {
#ifdef __CUDA_ARCH__
  if constexpr (requires { in.source(); }) {
    if constexpr (requires { Sampler::shortcut(in.source(), a, b); }) {
      auto ahead = in.source();
      if (const auto [value, is_sure] = Sampler::shortcut(ahead, a, b); MP_USUAL(is_sure)) {
        in.source().catch_up(ahead);
        return value;
      }
    }
    const auto drawn = draw_in_a_call<Sampler>(in.source(), a, b);
    in.source().catch_up(drawn.source);
    return drawn.value;
  } else {
    return draw_rounded<Sampler>(in, a, b);
  }
#else
  return draw_rounded<Sampler>(in, a, b);
#endif
}

// A sampler has `draw`. For the CPU's vectors, one that loops also has
//
//   takes         whether these arguments draw anything; otherwise `without_draw` gives the result
//   likely        a value that it might well give
//   attempt       one try, without a loop, that takes up to `max_pairs` pairs of words
struct Normal {
  static constexpr bool counts = false;
  static constexpr int max_pairs = 1;

  MP_FN static bool takes(double /*a*/, double /*b*/) { return true; }
  MP_FN static double without_draw(auto& /*in*/, double /*a*/, double /*b*/) { return 0; }
  MP_FN static double likely(double /*a*/, double /*b*/) { return 0.5; }
  MP_FN static Attempt attempt(auto& in, double /*a*/, double /*b*/) {
    const double p = fine_uniform(in);
    return {usual_normal_of(p), pick(abs(p - 0.5) <= usual_distance, 1, 0)};
  }
  MP_FN static double draw(auto& in, double /*a*/, double /*b*/) { return fine_normal(in); }
};

}  // namespace detail

// The middle of one of 2^52 cells of (0, 1); in float32, of 2^32 cells and rounded.
template <class In>
MP_FN detail::Draw<In> uniform(In& in) {
  if constexpr (detail::is_single<detail::Draw<In>>) {
    return float_uniform(static_cast<float>(static_cast<std::uint32_t>(in.bits() >> 32)));
  } else {
    return detail::fine_uniform(in);
  }
}

// Standard normal, out to 8.2 sigma. A declared normal costs far less.
template <class In>
MP_FN detail::Draw<In> normal(In& in) {
  return detail::draw_long<detail::Normal>(in);
}

// nvcc 12.0 crashes on a default argument beside an `auto&` parameter, so the type is named.
template <class In>
MP_FN detail::Draw<In> exponential(In& in, detail::Given<In> given_rate = 1) {
  using namespace detail;
  const Draw<In> rate = given_rate.value;
  if (const auto own = per_lane(in, rate); !(own > 0 && own < infinity)) {
    return fail_draw(in, "mp::exponential needs a finite rate above 0");
  }
  if constexpr (is_single<Draw<In>>) {
    return -log(uniform(in)) / rate;
  } else {
    double length = 0;
    if constexpr (requires { in.standard_exponential(); }) {
      length = in.standard_exponential();
    } else {
      length = fine_exponential(in);
    }
    return !is_fused_build ? length / rate : length * (1 / rate);
  }
}

}  // namespace mp
