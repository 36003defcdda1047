// What the source of an SBML model needs beyond <manypaths/model.hpp>: the rest of MathML's
// functions, whole counts, and declarations whose names are text.
#pragma once

#include <manypaths/declarations.hpp>
#include <manypaths/math.hpp>

namespace mp::sbml {

// The two numbers may be of different kinds, such as a literal and a dual number.
MP_FN auto choose(bool condition, auto if_true, auto if_false) {
  using Number = decltype(if_true + if_false);
  return condition ? Number(if_true) : Number(if_false);
}

template <int Exponent>
MP_FN auto power(auto x) {
  if constexpr (Exponent == 1) {
    return x;
  } else {
    return power<Exponent - 1>(x) * x;
  }
}

// A negative number has a real root of each odd degree.
MP_FN auto root(auto degree, auto x) {
  const double sign = x < 0 && mp::abs(mp::fmod(degree, 2.0)) == 1 ? -1 : 1;
  return sign * mp::pow(sign * x, 1 / degree);
}

// It rounds towards 0, to go with the remainder mp::fmod.
MP_FN auto quotient(auto x, auto y) { return mp::round((x - mp::fmod(x, y)) / y); }

// Gamma(x + 1). It is exact for whole numbers up to 15.
MP_FN auto factorial(auto x) {
  const auto gamma = mp::exp(mp::lgamma(x + 1));
  return choose(x > -1, choose(x == mp::floor(x), mp::round(gamma), gamma), not_a_number());
}

MP_FN auto asinh(auto x) {
  const double sign = x < 0 ? -1 : 1;
  const auto size = sign * x;
  return choose(mp::is_finite(x),
                sign * mp::log1p(size + size * (size / (1 + mp::hypot(size, 1.0)))), x);
}

MP_FN auto acosh(auto x) { return mp::log1p(x - 1 + mp::sqrt(x - 1) * mp::sqrt(x + 1)); }

MP_FN auto atanh(auto x) { return 0.5 * (mp::log1p(x) - mp::log1p(-x)); }

// Whether an amount is a whole number from 0, but for the rounding of a concentration times a size.
MP_FN bool is_count(auto amount) {
  constexpr bool is_single = detail::is_single<detail::ScalarFor<decltype(amount)>>;
  return amount <= (is_single ? 0x1p24 : 0x1p53) &&
         mp::abs(amount - mp::round(amount)) <= (is_single ? 0x1p-22 : 0x1p-48) * amount;
}

// The count that an amount stands for. If there is none, prepare refuses the parameters.
template <class Real>
Real count(Real amount, const char* fault) {
  mp::require(is_count(amount), fault);
  return mp::round(amount);
}

// The same on a path, which then fails.
MP_FN auto count(auto amount, auto& in, const char* fault) {
  if (!is_count(amount)) {
    in.fail(fault);
  }
  return mp::round(amount);
}

// The least size among the numbers that are not 0, and at most 1.
template <class Real, int Count>
Real smallest(const Real (&numbers)[Count]) {
  Real least = 1;
  for (const Real& number : numbers) {
    least = choose(number != 0, mp::min(least, mp::abs(number)), least);
  }
  return least;
}

struct ListedParameter {
  const char* name;
  double value;
  Rule rule;
  const char* help;
};

template <class Real>
struct OneNumber {
  Real value;
};

}  // namespace mp::sbml

// These two stand in for MP_PARAMETERS and MP_OUTPUTS where there are many numbers, or names that
// C++ cannot have. The members come first, in parentheses, and then their entries in the same
// order: MP_LISTED_PARAMETERS((k, new_), {"k", 1, mp::any, "help"}, {"new", 2, mp::any, "help"}).
#define MP_LISTED_PARAMETERS(members, ...)                                                         \
  struct Parameters : MpAxes {                                                                     \
    Real MP_WITHOUT_PARENTHESES members;                                                           \
  };                                                                                               \
  static void mp_visit_parameters(auto&& visit) {                                                  \
    static constexpr mp::sbml::ListedParameter entries[] = {__VA_ARGS__};                          \
    MP_REQUIRE_AN_ENTRY_EACH(Parameters);                                                          \
    for (const mp::sbml::ListedParameter& entry : entries) {                                       \
      visit(entry.name, static_cast<mp::sbml::OneNumber<Real>*>(nullptr), entry.value, entry.rule, \
            entry.help);                                                                           \
    }                                                                                              \
  }                                                                                                \
  using MpParameterAxes = MpAxes

// MP_LISTED_OUTPUTS((x, new_), "x", "new")
#define MP_LISTED_OUTPUTS(members, ...)                              \
  static void mp_visit_outputs(auto&& visit) {                       \
    static constexpr const char* entries[] = {__VA_ARGS__};          \
    MP_REQUIRE_AN_ENTRY_EACH(Outputs);                               \
    for (const char* name : entries) {                               \
      visit(name, static_cast<mp::sbml::OneNumber<Real>*>(nullptr)); \
    }                                                                \
  }                                                                  \
  struct Outputs {                                                   \
    using MpReal = Real;                                             \
    using MpScalar = mp::detail::ScalarFor<Real>;                    \
    Real MP_WITHOUT_PARENTHESES members;                             \
  }

#define MP_WITHOUT_PARENTHESES(...) __VA_ARGS__
#define MP_REQUIRE_AN_ENTRY_EACH(Type)                                             \
  static_assert(sizeof(Type) / sizeof(Real) == sizeof entries / sizeof entries[0], \
                "each member of " #Type " needs one entry in the list")
