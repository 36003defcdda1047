// A Real that stands for one number in each lane of a tile; see lockstep.hpp.
#pragma once

#include <concepts>
#include <manypaths/detail/cpu/lanes.hpp>
#include <manypaths/detail/cpu/targets.hpp>
#include <manypaths/detail/precision.hpp>
#include <manypaths/math/basic.hpp>

namespace mp::detail {

// What one pass of a step works with. Each operation on numbers that differ between lanes writes a
// new row, and no row is freed until the next pass.
struct LanePass {
  static constexpr std::uint32_t capacity = 4096;

  alignas(64) double rows[capacity][lanes];
  // Never read. A 16-bit store makes g++ unroll from_lanes over the whole tile and interleave the
  // vectors' instructions, which hides their latency.
  std::uint16_t narrow[lanes];
  std::uint32_t used;
  int leader;         // the lane whose branches the pass takes
  LaneSet followers;  // the lanes that would have taken them all too
  bool has_avx512;
};

// Returns this thread's pass. gnu::const lets g++ hoist the call out of a loop.
[[gnu::const, gnu::noinline]] inline LanePass& lane_pass() {
  static thread_local LanePass pass;
  return pass;
}

// Nothing else is in this namespace, so a model's unqualified calls mean what they do for doubles.
namespace lockstep {

// It holds either a double that all lanes share, or the number of a row, within a signalling NaN.
// So a struct of doubles, such as a model's constants, is also a valid struct of these.
class LaneReal {
 public:
  LaneReal() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): a constant is a Real
  constexpr LaneReal(double shared) : bits_(__builtin_bit_cast(std::uint64_t, shared)) {}

  // Stores make(lane) for each lane. Once the rows have run out, only the leader goes on.
  static LaneReal from_lanes(LanePass& pass, const auto& make) {
    const std::uint32_t number = pass.used;
    double* row = pass.rows[number];
#pragma omp simd
    for (int lane = 0; lane < lanes; ++lane) {
      row[lane] = make(lane);
      pass.narrow[lane] = 0;
    }
    if (!MP_USUAL(number + 1 < LanePass::capacity)) {
      pass.followers &= LaneSet{1} << pass.leader;
      return row[pass.leader];
    }
    pass.used = number + 1;
    return from_bits(std::uint64_t{row_mark} << 32 | number);
  }

  [[nodiscard]] bool is_shared() const { return bits_ >> 32 != row_mark; }
  [[nodiscard]] double shared() const { return from_bits(bits_); }
  [[nodiscard]] const double* row(const LanePass& pass) const {
    return pass.rows[bits_ % LanePass::capacity];
  }
  [[nodiscard]] double in_lane(const LanePass& pass, int lane) const {
    return is_shared() ? shared() : row(pass)[lane];
  }

  // A cast gives the leader's value. Lanes with a different value drop out of the pass.
  explicit operator double() const { return is_shared() ? shared() : settled(lane_pass()); }
  explicit operator float() const { return static_cast<float>(static_cast<double>(*this)); }
  explicit operator bool() const { return *this != 0; }
  template <std::integral Whole>
  explicit operator Whole() const {
    const auto whole_part = [](double x) { return flip_sign(floor(abs(x)), to_bits(x)) + 0.0; };
    return static_cast<Whole>(static_cast<double>(apply(whole_part, *this)));
  }

  // function(x...) in each lane. It must vectorise, and must not capture anything. It may have a
  // `shortcut` with the same bits, which is taken if `has_shortcut` holds in all lanes.
  template <class Function, std::same_as<LaneReal>... Operands>
  static LaneReal apply(Function /*function*/, Operands... x) {
    LanePass& pass = lane_pass();
    if constexpr (has_vector_level(MP_SIMD_AVX512)) {
      if (!has_vector_level(MP_SIMD_AVX2) || pass.has_avx512) {
        return apply_with_avx512<Function>(pass, x...);
      }
    }
    if constexpr (has_vector_level(MP_SIMD_AVX2)) {
      return apply_with_avx2<Function>(pass, x...);
    }
    __builtin_unreachable();
  }

#define MP_LANE_ARITHMETIC(op)                                     \
  friend LaneReal operator op(LaneReal a, LaneReal b) {            \
    return apply([](double x, double y) { return x op y; }, a, b); \
  }                                                                \
  friend LaneReal& operator op##=(LaneReal & a, LaneReal b) { return a = a op b; }
#define MP_LANE_COMPARISON(op)                                                \
  friend bool operator op(LaneReal a, LaneReal b) {                           \
    const auto holds = [](double x, double y) { return x op y ? 1.0 : 0.0; }; \
    return static_cast<double>(apply(holds, a, b)) != 0;                      \
  }
  MP_LANE_ARITHMETIC(+)
  MP_LANE_ARITHMETIC(-)
  MP_LANE_ARITHMETIC(*)
  MP_LANE_ARITHMETIC(/)
  MP_LANE_COMPARISON(==)
  MP_LANE_COMPARISON(<)
  MP_LANE_COMPARISON(>)
  MP_LANE_COMPARISON(<=)
  MP_LANE_COMPARISON(>=)
#undef MP_LANE_ARITHMETIC
#undef MP_LANE_COMPARISON

  friend LaneReal operator+(LaneReal a) { return a; }
  friend LaneReal operator-(LaneReal a) {
    return a.is_shared() ? -a.shared() : apply([](double x) { return -x; }, a);
  }

 private:
  static constexpr std::uint32_t row_mark = 0x7ff4a5e1;

  [[gnu::noinline, gnu::flatten]] double settled(LanePass& pass) const {
    const double* own = row(pass);
    const double led = own[pass.leader];
    pass.followers &= lanes_where([&](int lane) { return to_bits(own[lane]) == to_bits(led); });
    return led;
  }

  // Calls use(read...), where each read(lane) gives an operand. Shared ones stay in registers.
  static LaneReal with_readers(const LanePass& /*pass*/, const auto& use) { return use(); }
  static LaneReal with_readers(const LanePass& pass, const auto& use, LaneReal first,
                               auto... rest) {
    const auto go_on = [&](auto read) {
      return with_readers(pass, [&](auto... others) { return use(read, others...); }, rest...);
    };
    return first.is_shared() ? go_on([x = first.shared()](int /*lane*/) { return x; })
                             : go_on([x = first.row(pass)](int lane) { return x[lane]; });
  }

  template <class Function>
  static LaneReal apply_inline(LanePass& pass, auto... x) {
    if ((x.is_shared() && ...)) {
      return Function{}(x.shared()...);
    }
    const auto in_lanes = [&](auto... read) {
      if constexpr (requires { Function::shortcut(read(0)...); }) {
        if (lanes_where([&](int lane) { return Function::has_shortcut(read(lane)...); }) ==
            all_lanes) {
          return from_lanes(pass, [&](int lane) { return Function::shortcut(read(lane)...); });
        }
      }
      return from_lanes(pass, [&](int lane) { return Function{}(read(lane)...); });
    };
    return with_readers(pass, in_lanes, x...);
  }

  // Each operation is compiled once, and called, so a long step compiles quickly.
  template <class Function>
  __attribute__((noinline, MP_AVX2())) static LaneReal apply_with_avx2(LanePass& pass, auto... x) {
    return apply_inline<Function>(pass, x...);
  }
  template <class Function>
  __attribute__((noinline, MP_AVX512())) static LaneReal apply_with_avx512(LanePass& pass,
                                                                           auto... x) {
    return apply_inline<Function>(pass, x...);
  }

  std::uint64_t bits_;
};

}  // namespace lockstep
}  // namespace mp::detail
