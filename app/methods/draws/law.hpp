// A distribution, as its quantile function. The CPU and the GPU share this code, so they give the
// same bits.
#pragma once

#include <cstdint>
#include <manypaths/math.hpp>

namespace manypaths {

// A table holds a function of a standard normal z, as polynomials on equal pieces of this range. A
// uniform of 52 bits gives a z within 8.21.
inline constexpr double table_reach = 8.25;
inline constexpr int piece_terms = 8;

// Each polynomial has Newton's form on these Chebyshev nodes of [0, 1].
MP_FN constexpr double piece_node(int i) {
  constexpr double nodes[piece_terms] = {0.0096073597983848, 0.0842651938487274, 0.2222148834901989,
                                         0.4024548389919359, 0.5975451610080641, 0.7777851165098011,
                                         0.9157348061512726, 0.9903926402016152};
  return nodes[i];
}

// `table` is [piece][term].
MP_FN double table_value(const double* table, std::int32_t pieces, double z) {
  const double place = (z + table_reach) * (pieces / (2 * table_reach));
  const auto piece = static_cast<std::int32_t>(place);
  const double within = place - piece;
  double value = table[piece * piece_terms + piece_terms - 1];
  MP_UNROLL
  for (int i = piece_terms - 2; i >= 0; --i) {
    value = mp::fma(value, within - piece_node(i), table[piece * piece_terms + i]);
  }
  return value;
}

struct Law {
  // Its quantile at u, where z is the normal quantile of u and t(z) is the table's function.
  enum class Form : std::uint8_t {
    uniform,     // a + b u
    loguniform,  // exp(a + b u)
    normal,      // a + b z
    lognormal,   // a exp(b z)
    gamma,       // a exp(t(z))
    beta         // 1 / (1 + a exp(-t(z)))
  };

  Form form;
  double a;
  double b;
  double least = -mp::infinity;  // rounding takes no draw beyond these two
  double most = mp::infinity;
  std::int32_t pieces = 0;  // of its table
};

// Calls use(quantile) with the law's quantile function, so that a loop in `use` has no branch.
MP_FN void with_quantile(const Law law, const double* table, const auto& use) {
  const auto use_within_range = [&](const auto& quantile) {
    use([&](double u) { return mp::detail::clamp(quantile(u), law.least, law.most); });
  };
  const auto tabled = [&](double u) {
    return table_value(table, law.pieces, mp::normal_quantile(u));
  };
  switch (law.form) {
    case Law::Form::uniform:
      return use_within_range([&](double u) { return mp::fma(law.b, u, law.a); });
    case Law::Form::loguniform:
      return use_within_range([&](double u) { return mp::exp(mp::fma(law.b, u, law.a)); });
    case Law::Form::normal:
      return use_within_range(
          [&](double u) { return mp::fma(law.b, mp::normal_quantile(u), law.a); });
    case Law::Form::lognormal:
      return use_within_range(
          [&](double u) { return law.a * mp::exp(law.b * mp::normal_quantile(u)); });
    case Law::Form::gamma:
      return use_within_range([&](double u) { return law.a * mp::exp(tabled(u)); });
    case Law::Form::beta:
      return use_within_range([&](double u) { return 1 / (1 + law.a * mp::exp(-tabled(u))); });
  }
}

}  // namespace manypaths
