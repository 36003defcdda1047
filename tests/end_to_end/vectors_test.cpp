// Which loops the CPU vectorises, and what `check` says of the others.
#include <manypaths/abi.h>
#include "device/cpu/processor.hpp"
#include "support/cpu_check.hpp"
#include "support/estimate.hpp"
#include "support/refusal.hpp"

namespace manypaths::test {
namespace {

void write_walk(const std::string& step) {
  write_file("m.cpp", fmt::format(R"(#include <manypaths/model.hpp>
template <class Real> struct M {{
  MP_PARAMETERS((k[4], mp::list(1, 2, 3, 4), mp::any, ""));
  MP_TABLES((curve, "x", 1, ""));
  MP_STATE(x, y, z[4]);
  static constexpr mp::Noise noise{{.brownian = 1, .on_demand = true}};
  MP_FN static State init(const Parameters&, auto&) {{ return {{}}; }}
  MP_FN static mp::Status step(State& s, const Parameters& p, auto& in) {{
    {}
    s.x += in.dw(0);
    return s.x > 1 ? mp::stopped : mp::running;
  }}
}};
MP_EXPORT(M, "m");
)",
                                  step));
}

// The line of `check` about vectors.
std::string verdict_in(const std::string& out) {
  const std::size_t start = out.find("vectors");
  return start == std::string::npos ? out : out.substr(start, out.find('\n', start) - start);
}

std::string verdict_on(const std::string& arguments) {
  return verdict_in(check_on_cpu("--paths 64 " + arguments).out);
}

bool has_vectors(boost::unit_test::test_unit_id /*test*/) { return best_simd() > MP_SIMD_SCALAR; }

}  // namespace

BOOST_FIXTURE_TEST_SUITE(vectors, ScratchFolder, *boost::unit_test::precondition(has_vectors))

BOOST_AUTO_TEST_CASE(tables_stopping_and_shared_indices_and_conditions_vectorise) {
  for (const char* model :
       {"barrier", "basket", "double_well", "gbm", "heston", "local_vol", "lorenz96", "merton",
        "seir", "drifter", "local_vol --precision single"}) {
    const Finished finished = run(std::string(model) + " --paths 64 --backend cpu");
    BOOST_TEST((finished.status == 0 && !contains(finished.err, "one path at a time")), model);
  }
  for (const char* step : {"s.y -= in.dw(0);", "s.y += p.k[in.step() % 4] * in.table(curve, s.x);",
                           "if (in.has_reached(0.5) && p.k[0] > 0) s.y += p.k[in.step() % 4];"}) {
    write_walk(step);
    BOOST_TEST(contains(verdict_on("m.cpp"), "is vectorised"), step);
  }
}

// The real nvcc takes part here, since without a GPU no other test gives it these functions.
BOOST_AUTO_TEST_CASE(math_and_log_densities_vectorise) {
  for (const char* precision : {" --precision double", " --precision single"}) {
    const std::string verdict = verdict_in(
        manypaths(words("check --paths 64 " + test_file("generic_math.cpp") + precision)).out);
    BOOST_TEST(contains(verdict, "is vectorised"), verdict);
  }
}

BOOST_AUTO_TEST_CASE(samplers_fields_tallies_and_plain_loops_vectorise) {
  BOOST_TEST(contains(verdict_on(test_file("lanes.cpp")), "is vectorised"));
  write_walk(
      "s.y = mp::beta(in, 0.5, p.k[1]) + mp::student_t(in, 4) + mp::weibull(in, 2) + "
      "mp::negative_binomial(in, 3, 0.5) "
      "+ mp::categorical(in, {p.k[0], s.z[0] * s.z[0], 1}) + mp::direction(in).x + mp::pow(p.k[2], "
      "s.x);"
      "for (int i = 0; i < 4; ++i) for (int j = 0; j < 4; ++j) s.z[i] += p.k[j] * mp::sin(s.z[j] - "
      "s.x);"
      "if (mp::abs(s.x) > 0.5 && mp::abs(s.y) < 9) s.z[0] = 0;");
  BOOST_TEST(contains(verdict_on("m.cpp"), "is vectorised"));
}

BOOST_AUTO_TEST_CASE(a_choice_between_two_singles_is_named_with_its_remedy) {
  write_walk("const Real a = in.normal(0); const Real b = a * s.x; s.y += a < 0.2 ? a : b;");
  BOOST_TEST(contains(verdict_on("m.cpp --precision single"), "`c ? +a : +b`"));
  write_walk("const Real a = in.normal(0); const Real b = a * s.x; s.y += a < 0.2 ? +a : +b;");
  BOOST_TEST(contains(verdict_on("m.cpp --precision single"), "is vectorised"));
}

BOOST_AUTO_TEST_CASE(a_scalar_loop_gets_its_own_reason) {
  for (const auto& [step, reason] :
       {std::pair("while (s.y < s.x) s.y += 0.1;", "m.cpp:9 has a loop"),
        {"s.z[static_cast<int>(mp::abs(s.x)) % 4] += 1;",
         "m.cpp:9 writes an array at an index that is not a constant"},
        {"s.y += __builtin_erf(s.x);", "m.cpp:9 calls a function that has no vector form"},
        {"if (s.x > 0) s.y += p.k[in.step() % 4];", "m.cpp:9 reads an array inside an if"}}) {
    write_walk(step);
    const std::string verdict = verdict_on("m.cpp");
    BOOST_TEST(contains(verdict, reason), verdict);
  }
  write_walk("s.y += in.table(curve, s.x);");
  BOOST_TEST(contains(verdict_on("m.cpp --table curve=" + test_file("step_curve.csv")),
                      "two nodes of the table curve"));
  BOOST_TEST(contains(run("reactions --paths 64 --backend cpu").err, "one path at a time"));
  BOOST_TEST(contains(verdict_on(test_file("book.cpp")), "a state of 1,001 numbers"));
}

// A stopped path's own state would index far beyond the array.
BOOST_AUTO_TEST_CASE(a_path_that_has_stopped_takes_no_further_step) {
  write_walk("s.y += p.k[static_cast<int>(1e9 * mp::max(s.x - 1, 0))];");
  BOOST_TEST(outputs_of(run_json("m.cpp --paths 5000 --steps 300 --backend cpu")) ==
             outputs_of(run_json("m.cpp --paths 5000 --steps 300 --backend cpu --simd scalar")));
}

BOOST_AUTO_TEST_CASE(a_large_state_gives_the_numbers_of_a_small_one) {
  write_file("small.cpp", "#define MOST_TRADES 2\n" + read_file(test_file("book.cpp")));
  const std::string arguments = " --paths 500 --steps 200 --set strike=90,110 --set expiry=0.5,1";
  BOOST_TEST(outputs_of(run_json("data/book.cpp" + arguments)) ==
             outputs_of(run_json("small.cpp" + arguments)));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
