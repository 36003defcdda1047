#pragma once

#include <boost/test/unit_test.hpp>
#include <nlohmann/json.hpp>

#include <cmath>

namespace manypaths::test {

inline nlohmann::json outputs_of(const nlohmann::json& run) {
  return run.at("scenarios").at(0).at("outputs");
}

// The mean must lie within four standard errors of the truth, plus any stated bias.
inline void check_estimate(const nlohmann::json& output, double truth, double bias = 0) {
  const double mean = output.at("mean");
  const double error = output.at("std_error");
  BOOST_TEST(std::abs(mean - truth) <= 4 * error + bias,
             mean << " +- " << error << ", not " << truth);
}

}  // namespace manypaths::test
