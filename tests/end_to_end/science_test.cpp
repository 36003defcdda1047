// The models from physics and biology, against published moments and theory.
#include <fmt/format.h>

#include <array>
#include <sstream>

#include "core/text.hpp"
#include "support/estimate.hpp"
#include "support/program.hpp"
#include "support/result_reader.hpp"

namespace manypaths::test {
namespace {

// The variance's standard error comes from the fourth moment: these counts have heavy tails.
void check_counts(const std::vector<double>& counts, double mean, double sd) {
  const auto n = static_cast<double>(counts.size());
  std::array<double, 5> moment{};
  for (const double count : counts) {
    for (const int power : {1, 2, 4}) {
      moment.at(power) += std::pow(count - mean, power) / n;
    }
  }
  BOOST_TEST(std::abs(moment[1]) <= 4 * sd / std::sqrt(n));
  BOOST_TEST(std::abs(moment[2] - sd * sd) <=
             4 * std::sqrt((moment[4] - moment[2] * moment[2]) / n));
}

// T = 1/D int_-1^1 e^(U(y)/D) int_-inf^y e^(-U(z)/D) dz dy, by the midpoint rule.
double mean_passage_time(double diffusion) {
  constexpr double width = 1e-4;
  double inner = 0;
  double outer = 0;
  for (int cell = -40000; cell < 10000; ++cell) {
    const double y = (cell + 0.5) * width;
    const double weight = std::exp(-(y * y - 1) * (y * y - 1) / diffusion);
    outer += y > -1 ? (inner + weight * width / 2) / weight * width : 0;
    inner += weight * width;
  }
  return outer / diffusion;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(science, ScratchFolder)

BOOST_AUTO_TEST_CASE(reactions_pass_the_dsmts_cases) {
  const Words cases = fixture_lines("dsmts_cases.txt");
  BOOST_TEST(cases.size() == 30U);
  int seed = 0;
  for (const std::string& line : cases) {
    BOOST_TEST_INFO_SCOPE(line);
    std::istringstream fields(line);
    std::string name;
    int time = 0;
    fields >> name >> time;
    run_json(fmt::format("reactions --horizon {} --steps 3 --paths {} --seed {} -o r.h5 --force {}",
                         time, on_gpu() ? 1000000 : 10000, ++seed, split(line, '|')[1]));
    const ResultReader result("r.h5");
    for (const std::string& species : result.labels("output")) {
      double mean = 0;
      double sd = 0;
      BOOST_REQUIRE(fields >> mean >> sd);
      check_counts(result.final(species), mean, sd);
    }
  }
}

// A ring of 12 species with 32 reactions, all one way and as fast, shares its molecules evenly.
BOOST_AUTO_TEST_CASE(reactions_take_the_largest_network) {
  Words reactants;
  Words products;
  Words rates;
  for (int r = 0; r < 32; ++r) {
    for (int species = 0; species < 12; ++species) {
      reactants.emplace_back(species == r % 12 ? "1" : "0");
      products.emplace_back(species == (r + 1) % 12 ? "1" : "0");
    }
    rates.emplace_back(r % 12 < 8 ? "2" : "3");
  }
  const auto outputs = outputs_of(run_json(fmt::format(
      "reactions --paths 2000 --steps 1 --horizon 20 --set initial=6,0,0,0,0,0,0,0,0,0,0,0 --set "
      "rates={} --set reactants={} --set products={}",
      join(rates, ","), join(reactants, ","), join(products, ","))));
  BOOST_TEST(outputs.size() == 12U);
  for (const auto& count : outputs) {
    check_estimate(count, 0.5);
  }
}

// Euler's steps are allowed a bias of 2 dt, relative.
BOOST_AUTO_TEST_CASE(the_double_wells_passage_time_matches_quadrature) {
  BOOST_TEST(mean_passage_time(0.25) == 69.2636, boost::test_tools::tolerance(1e-6));
  for (const double diffusion : {0.25, 0.5}) {
    const auto json =
        run_json(fmt::format("double_well --dt 0.002 --steps 1e6 --paths {} --set diffusion={}",
                             on_gpu() ? 4000000 : 30000, diffusion));
    BOOST_TEST(json["stopped"] == json["paths"]);
    const double truth = mean_passage_time(diffusion);
    check_estimate(outputs_of(json)["passage_time"], truth, 2 * 0.002 * truth);
  }
}

// In a large population, log(S_i(0) / S_i(end)) = transmission D sum_j contacts_ij R_j(end) / N_j.
// D is the mean time infectious, in whole steps.
BOOST_AUTO_TEST_CASE(seir_keeps_its_people_and_meets_the_final_size_relation) {
  run_json(
      "seir --paths 2000 --dt 1 --steps 500 --set population=2e8,6e8,2e8 --set "
      "initial_infectious=0,1e5,0 -o r.h5");
  constexpr std::array population{2e8, 6e8, 2e8};
  constexpr double contacts[3][3] = {{8, 6, 1}, {2, 8, 1}, {1, 3, 3}};
  const double days = 1 / -std::expm1(-1.0 / 5);
  std::array<double, 3> attacked{1, 1, 1};
  for (int round = 0; round < 1000; ++round) {
    for (int i = 0; i < 3; ++i) {
      const double force = contacts[i][0] * attacked[0] + contacts[i][1] * attacked[1] +
                           contacts[i][2] * attacked[2];
      attacked[i] = 1 - (1 - (i == 1 ? 1e5 : 0) / population[i]) * std::exp(-0.04 * days * force);
    }
  }
  const ResultReader result("r.h5");
  for (int i = 0; i < 3; ++i) {
    const std::size_t row = 9 + i;  // recovered[i]
    BOOST_TEST(std::abs(result.numbers("final_mean")[row] - attacked[i] * population[i]) <
               4 * result.numbers("final_std_error")[row]);
  }

  run_json("seir --paths 500 --horizon 40 --steps 40 -o midway.h5");
  const std::vector<double> counts = ResultReader("midway.h5").numbers("final");
  for (std::size_t i = 0; i < 1500; ++i) {
    BOOST_TEST_REQUIRE(counts[i] + counts[i + 1500] + counts[i + 3000] + counts[i + 4500] ==
                       population[i / 500] / 1e4);
  }
  BOOST_TEST(ResultReader("midway.h5").numbers("final_mean")[12] > 100);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
