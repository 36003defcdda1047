#include "device/cuda/curand_on_host.hpp"

#include "support/estimate.hpp"
#include "support/program.hpp"
#include "support/result_reader.hpp"

namespace manypaths::test {

BOOST_FIXTURE_TEST_SUITE(curand_generator, ScratchFolder)

// Five normals a step leave a spare at every second step, and 400 steps span several buffers.
BOOST_AUTO_TEST_CASE(normals_are_curands_pairs_in_order) {
  const auto json = run_json(
      "@last_draws --generator curand --paths 40 --first-path 5 --steps 400 --seed 11 -o r.h5");
  BOOST_TEST(contains(json["warnings"].dump(), "exempt"));
  const ResultReader result("r.h5");
  BOOST_TEST(result.text_attribute("same_bits") == "off: --generator curand");
  for (int path = 0; path < 40; ++path) {
    curandStatePhilox4_32_10_t state;
    curand_init(11, 5 + path, 0, &state);
    std::vector<double> normals;
    double sum = 0;
    while (normals.size() < 2000) {
      const double2 pair = curand_normal2_double(&state);
      normals.insert(normals.end(), {pair.x, pair.y});
      sum += (pair.x + pair.y) / 20;
    }
    BOOST_TEST(std::abs(result.final("normal[0]")[path] - normals[1995]) < 1e-14);
    BOOST_TEST(std::abs(result.final("normal[4]")[path] - normals[1999]) < 1e-14);
    BOOST_TEST(std::abs(result.final("sum")[path] - sum) < 1e-12);
  }
}

BOOST_AUTO_TEST_CASE(models_that_stop_or_price_work_with_it) {
  const auto stopping = outputs_of(run_json("@endings --generator curand --steps 2001 --dt 1"));
  check_estimate(stopping["steps"], 100);
  check_estimate(stopping["x"], 0);
  check_estimate(
      outputs_of(run_json("basket --generator curand --steps 70 --params-memory constant"))["call"],
      8.4910);
}

// A vector loop steps the lanes without a path too, and this step would never end on a 0.
BOOST_AUTO_TEST_CASE(empty_lanes_get_uniforms_in_range) {
  write_file("m.cpp", R"(#include <manypaths/model.hpp>
template <class Real> struct M {
  MP_PARAMETERS((a, 1, mp::any, ""));
  MP_STATE(n);
  static constexpr mp::Noise noise{.brownian = 1, .uniforms = 1};
  MP_FN static State init(const auto&, auto&) { return {}; }
  MP_FN static void step(State& s, const auto&, auto& in) {
    for (Real u = in.uniform(0); u < 0.5; u *= 2) s.n += 1;
  }
};
MP_EXPORT(M, "m");
)");
  const std::string arguments = "m.cpp --backend cpu --paths 6 --steps 100 --simd avx2";
  BOOST_TEST(outputs_of(run_json(arguments + " --generator curand")) ==
             outputs_of(run_json(arguments)));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
