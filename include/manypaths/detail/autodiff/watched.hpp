// A double that reports each branch that is taken on it: the Real of a model's branch probe. It
// allows what a Dual does, so a model that has derivative code has this code too.
#pragma once

#include <manypaths/extensions.h>

#include <concepts>
#include <manypaths/detail/tables/interpolation.hpp>

namespace mp {
namespace detail {

inline thread_local mp_branch_record* branch_record = nullptr;

// Counts the branches of each line since a step began, which tells those of a loop apart.
inline thread_local std::uint8_t branch_visits[MP_BRANCH_SITES];

inline void record_branch(int line, std::uint64_t outcome) {
  const unsigned visit = branch_visits[line % MP_BRANCH_SITES]++ % 16;
  const unsigned site = (17 * line + visit) % MP_BRANCH_SITES;
  branch_record->hash[site] = (branch_record->hash[site] + outcome + 1) * 0x9e3779b97f4a7c15;
  branch_record->hash[site] ^= branch_record->hash[site] >> 32;
  branch_record->ways[site] |= outcome == 0 ? 1 : 2;
}

inline bool recorded(bool outcome, int line = __builtin_LINE()) {
  record_branch(line, outcome ? 1 : 0);
  return outcome;
}

inline double recorded_whole(double whole, int line = __builtin_LINE()) {
  record_branch(line, is_nan(whole) ? 1 : to_bits(whole + 0.0));
  return whole;
}

}  // namespace detail

struct Watched {
  Watched() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): a constant is a Real
  constexpr Watched(double constant) : value(constant) {}

  explicit constexpr operator double() const { return value; }

  template <std::integral Whole>
  explicit operator Whole() const {
    detail::record_branch(__LINE__, static_cast<Whole>(value));
    return static_cast<Whole>(value);
  }

  double value;
};

// An operator has no default arguments, so its operands note the line that they stand on.
struct WatchedOperand {
  // NOLINTBEGIN(google-explicit-constructor)
  WatchedOperand(Watched x, int its_line = __builtin_LINE()) : value(x.value), line(its_line) {}
  WatchedOperand(double x, int its_line = __builtin_LINE()) : value(x), line(its_line) {}
  // NOLINTEND(google-explicit-constructor)

  double value;
  int line;
};

#define MP_WATCHED_ARITHMETIC(op)                                                    \
  constexpr Watched operator op(Watched a, Watched b) { return a.value op b.value; } \
  constexpr Watched& operator op##=(Watched & a, Watched b) { return a = a op b; }
#define MP_WATCHED_COMPARISON(op)                               \
  inline bool operator op(WatchedOperand a, WatchedOperand b) { \
    return detail::recorded(a.value op b.value, a.line);        \
  }

MP_WATCHED_ARITHMETIC(+)
MP_WATCHED_ARITHMETIC(-)
MP_WATCHED_ARITHMETIC(*)
MP_WATCHED_ARITHMETIC(/)
MP_WATCHED_COMPARISON(==)
MP_WATCHED_COMPARISON(<)
MP_WATCHED_COMPARISON(>)
MP_WATCHED_COMPARISON(<=)
MP_WATCHED_COMPARISON(>=)
#undef MP_WATCHED_ARITHMETIC
#undef MP_WATCHED_COMPARISON

constexpr Watched operator+(Watched a) { return a; }
constexpr Watched operator-(Watched a) { return -a.value; }

namespace detail {

inline Watched vanished(Watched /*x*/) { return 0; }
inline Watched pick(bool condition, Watched if_true, Watched if_false) {
  return condition ? if_true : if_false;
}
inline Watched select(bool condition, Watched if_true, Watched if_false) {
  return pick(condition, if_true, if_false);
}

template <int Axes, bool Guided>
Watched interpolate(const Table<double>& table, Watched x, Watched y) {
  return interpolate<Axes, Guided>(table, x.value, y.value);
}

}  // namespace detail

template <class A, class B, class C>
  requires(std::is_same_v<detail::CommonReal<A, B, C>, Watched>)
Watched fma(A a, B b, C c) {
  return fma(Watched(a).value, Watched(b).value, Watched(c).value);
}

inline bool is_nan(Watched x) { return detail::recorded(is_nan(x.value)); }
inline bool is_finite(Watched x) { return detail::recorded(is_finite(x.value)); }
inline Watched floor(Watched x) { return detail::recorded_whole(floor(x.value)); }

}  // namespace mp
