#include <boost/test/unit_test.hpp>

#include <fmt/format.h>
#include <cmath>

#include "support/estimate.hpp"
#include "support/program.hpp"
#include "support/result_reader.hpp"

namespace manypaths::test {
namespace {

long double central_moment(const std::vector<double>& values, int order) {
  const auto average = [&](const auto& term) {
    long double sum = 0;
    for (const long double value : values) {
      sum += term(value);
    }
    return sum / values.size();
  };
  const long double mean = average([](long double value) { return value; });
  return average([&](long double value) { return std::pow(value - mean, order); });
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(skewness, ScratchFolder)

// The smallest volatility puts the mean a million standard deviations from 0.
BOOST_AUTO_TEST_CASE(it_equals_two_passes_over_the_stored_paths) {
  for (const std::string options : {"--paths 70001", "--paths 4096 --antithetic", "--paths 5"}) {
    const nlohmann::json json = run_json(
        "gbm --steps 3 --sweep volatility=1e-6,0.2,1.5 --skewness --force -o r.h5 " + options);
    for (std::size_t scenario = 0; scenario < 3; ++scenario) {
      const std::vector<double> prices = ResultReader("r.h5").final("price", scenario);
      const long double variance = central_moment(prices, 2);
      const nlohmann::json& found = json["scenarios"][scenario]["outputs"]["price"];
      BOOST_TEST(std::abs(found["skewness"].get<double>() -
                          central_moment(prices, 3) / std::pow(variance, 1.5L)) < 1e-7,
                 options << found);
      BOOST_TEST(std::abs(found["excess_kurtosis"].get<double>() + 3 -
                          central_moment(prices, 4) / (variance * variance)) < 1e-7,
                 options << found);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_constant_has_none) {
  const auto call = outputs_of(run_json("gbm --steps 1 --set strike=1e9 --skewness"))["call"];
  BOOST_TEST((call.at("skewness").is_null() && call.at("excess_kurtosis").is_null()));
}

BOOST_AUTO_TEST_CASE(shards_merge_to_it_and_every_writer_has_it) {
  const std::string arguments = "gbm --steps 3 --paths 8192 --outputs price --skewness";
  const double whole = outputs_of(run_json(arguments))["price"]["skewness"];
  run_json(arguments + " --shard 0/2 -o a.h5");
  run_json(arguments + " --shard 1/2 -o b.h5");
  BOOST_TEST(manypaths(words("merge a.h5 b.h5 -o r.h5")).status == 0);
  BOOST_TEST(ResultReader("r.h5").numbers("final_skewness").at(0) == whole);
  BOOST_TEST(contains(manypaths(words("export r.h5")).out, fmt::format(",{},", whole)));
  BOOST_TEST(contains(manypaths(words("show r.h5")).out, fmt::format(" {:.2f} ", whole)));
  BOOST_TEST(contains(manypaths(words("show r.h5 --command")).out, "--skewness"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
