// --generator fast, as a user meets it.
#include <manypaths/random/fast_normal.hpp>
#include <manypaths/random/sfc32.hpp>

#include "support/black_scholes.hpp"
#include "support/estimate.hpp"
#include "support/refusal.hpp"
#include "support/result_reader.hpp"

namespace manypaths::test {

BOOST_FIXTURE_TEST_SUITE(fast_generator, ScratchFolder)

BOOST_AUTO_TEST_CASE(a_steps_draws_are_those_that_the_manual_defines) {
  constexpr std::uint64_t first_path = 5'000'000'000;
  constexpr std::uint32_t step = 130;
  run_json("@last_draws --generator fast --seed 9 --paths 70 --steps 131 --first-path 5e9 -o r.h5");
  const ResultReader result("r.h5");
  for (std::uint64_t i = 0; i < 70; ++i) {
    const auto words_of = [&](mp::Purpose purpose, std::uint32_t count) {
      return mp::Sfc32::before(
          mp::Philox(9)(mp::counter(first_path + i, mp::Purpose::fast_seed, step / 64,
                                    static_cast<std::uint32_t>(purpose))),
          step, count);
    };
    mp::Sfc32 normals = words_of(mp::Purpose::normals, 5);
    BOOST_TEST(result.final("normal[0]")[i] ==
               mp::fast_table_normal(mp::fast_normal_rows, normals.next()));
    BOOST_TEST(result.final("normal[1]")[i] ==
               mp::fast_table_normal(mp::fast_normal_rows, normals.next()));
    BOOST_TEST(result.final("uniform[0]")[i] ==
               (words_of(mp::Purpose::uniforms, 3).next() + 0.5) * 0x1p-32);
  }
}

// Merton's price is his series, and the mean of the reactions' mRNA is 10 (1 - e^-10).
BOOST_AUTO_TEST_CASE(means_match_exact_values) {
  const std::string fast = " --generator fast --paths 2e5 --steps 100";
  check_estimate(outputs_of(run_json("gbm" + fast))["geometric_call"],
                 black_scholes::geometric_call(100));
  check_estimate(outputs_of(run_json("gbm --check-step --antithetic" + fast))["call"],
                 black_scholes::call());
  check_estimate(
      outputs_of(run_json("gbm --sensitivity spot" + fast))["call"]["sensitivities"]["spot"],
      black_scholes::delta());
  double merton = 0;
  const double log_jump = -0.1 + 0.5 * 0.15 * 0.15;
  for (int jumps = 0; jumps < 20; ++jumps) {
    merton += std::exp(-1 - std::lgamma(jumps + 1)) *
              black_scholes::call_on(0.03 - std::expm1(log_jump) - 0.1 * jumps,
                                     0.04 + jumps * 0.15 * 0.15);
  }
  check_estimate(outputs_of(run_json("merton" + fast))["call"], merton);
  for (const std::string steps : {"1", "70"}) {
    const auto mrna = outputs_of(
        run_json("reactions --generator fast --paths 20000 --steps " + steps))["count[0]"];
    check_estimate(mrna, -10 * std::expm1(-10));
    // It is Poisson, so its sample variance has a variance of (2 * 10^2 + 10) / paths.
    BOOST_TEST(std::abs(mrna["variance"].get<double>() - 10) < 4 * std::sqrt(210.0 / 20000));
  }
}

BOOST_AUTO_TEST_CASE(a_pair_is_mirrored_exactly) {
  run_json("@last_draws --generator fast --antithetic --paths 64 --steps 77 -o r.h5");
  const ResultReader result("r.h5");
  for (std::size_t i = 0; i < 64; i += 2) {
    BOOST_TEST(result.final("sum")[i] == -result.final("sum")[i + 1]);
    BOOST_TEST(result.final("uniform[2]")[i] == 1 - result.final("uniform[2]")[i + 1]);
  }
}

BOOST_AUTO_TEST_CASE(saved_states_and_observations_change_no_path) {
  for (const std::string model :
       {"merton --set jump_intensity=30", "heston --set xi=2", "double_well --set diffusion=9"}) {
    const std::string run = model + " --generator fast --dt 0.01 --force ";
    const auto whole = outputs_of(run_json(run + "--paths 500 --steps 150"));
    BOOST_TEST(
        outputs_of(run_json(run + "--paths 500 --steps 150 --observe-every 7 -o r.h5")) == whole,
        model);
    run_json(run + "--paths 500 --steps 70 --save-state -o r.h5");
    BOOST_TEST(outputs_of(run_json(run + "--initial r.h5 --steps 80")) == whole, model);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
