#include "stats/rounding.hpp"

#include <fmt/format.h>

#include <cmath>

namespace manypaths {
namespace {

int leading_place(double value) {
  return static_cast<int>(std::floor(std::log10(std::abs(value))));
}

}  // namespace

std::string rounded(double value, double scale, int digits) {
  if (std::isnan(value)) {
    return "-";
  }
  if (!std::isfinite(value) || !std::isnormal(scale) || value == 0) {
    return fmt::format("{:.10g}", value);
  }
  const int last_place = std::max(leading_place(scale) - digits + 1, leading_place(value) - 16);
  if ((last_place > 2 || std::max(leading_place(value), leading_place(scale)) < -5) &&
      leading_place(value) >= last_place) {
    return fmt::format("{:.{}e}", value, leading_place(value) - last_place);
  }
  if ((last_place > 2 || last_place < -16) && leading_place(value) < last_place) {
    return "0";
  }
  const double unit = std::pow(10.0, std::max(last_place, 0));
  const std::string text =
      fmt::format("{:.{}f}", last_place > 0 ? std::round(value / unit) * unit : value,
                  std::max(-last_place, 0));
  return text.find_first_not_of("-0.") == std::string::npos && text[0] == '-' ? text.substr(1)
                                                                              : text;
}

std::string with_error(const Results& results, const std::string& kind, const Place& place) {
  const double error = results.at(kind + "_std_error", place);
  return rounded(results.at(kind + "_mean", place), error, 2) + " +- " + rounded(error, error, 2);
}

std::string to_spread(double value, const Results& results, const Place& place) {
  return rounded(value, std::sqrt(results.at("final_variance", place)), 3);
}

}  // namespace manypaths
