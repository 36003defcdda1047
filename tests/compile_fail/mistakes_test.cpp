// The usual mistakes in a model. The first line of the error says what to fix.
#include <boost/test/unit_test.hpp>

#include "model/toolchain.hpp"
#include "support/new_model.hpp"

namespace manypaths::test {
namespace {

void check_first_line(const Finished& finished, const std::string& advice) {
  BOOST_TEST(finished.status == 2);
  BOOST_TEST(contains(std::string(split(finished.err, '\n')[0]), advice), finished.err);
  BOOST_TEST(split(finished.err, '\n').size() < 100U);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(mistakes, ScratchFolder)

BOOST_AUTO_TEST_CASE(in_the_models_form) {
  const std::array<const char*, 3> cases[] = {
      {"void step(", "void stepp(", "the model has no step: add MP_FN static void step("},
      {"step(State& s, const Parameters& p, auto& in)",
       "step(State s, const Parameters& p, auto& in)", "declare step as"},
      {"step(State& s, const Parameters& p, auto& in)",
       "step(const Parameters& p, State& s, auto& in)", "declare step as"},
      {"static void step", "void step", "declare step as"},
      {"void step(", "mp::Status step(", "no return statement"},
      {"init(const Parameters&, auto&)", "init()", "declare init as"},
      {"observe(const State& s, const Parameters& p, auto&)",
       "observe(const State& s, const Parameters& p)", "declare observe as"},
      {"MP_STATE(x);", "MP_STATE(x); static int prepare();", "declare prepare as"},
      {"in.dw(0);\n", "in.dw(1);\n", "draws beyond its declared noise: raise the count"},
      {"in.dw(0);\n", "in.uniform(0);\n", "set .uniforms"},
      {"in.dw(0);\n", "mp::poisson(in, 1);\n", "add .on_demand = true"},
      {"MP_STATE(x)", "MP_STATE(x, y, x[2])", "a name is declared twice"},
      {"MP_STATE(x)", "MP_STATE(x, (n, int))", "write n alone, in place of (n, int)"},
      {"auto&) { return {.x = 0};", "auto& in) { return {.x = in.normal(0)};",
       "in init, write mp::normal(in)"},
      {"(level, 1, mp::any,", "(level, 1,", "write each parameter as (name, default, rule"},
      {"(level, 1,", "(rate, 1,", "a name is declared twice"},
      {"static constexpr double horizon", "double horizon", "write static constexpr"},
      {"MP_EXPORT(", "// MP_EXPORT(", "end it with MP_EXPORT"},
      {"p.sigma", "p.sigm", "model.cpp:"}};
  for (const auto& [from, to, advice] : cases) {
    BOOST_TEST_INFO_SCOPE(to);
    write_file("model.cpp", new_model(from, to));
    check_first_line(run("model.cpp --quiet"), advice);
  }
}

BOOST_AUTO_TEST_CASE(a_step_that_no_gpu_can_take, *boost::unit_test::precondition([](auto) {
                       return find_nvcc().has_value();
                     })) {
  write_file("model.cpp", new_model("in.dw(0);\n", "in.dw(0) * std::stod(\"2\");\n"));
  check_first_line(manypaths({"build", "model.cpp"}), "has no GPU code");
  BOOST_TEST(files() == Words{"model.cpp"});
}

BOOST_AUTO_TEST_CASE(a_draw_beyond_the_noise_at_run_time_fails_the_path) {
  write_file("model.cpp", new_model("in.dw(0);\n", "in.dw(in.step() / 5);\n"));
  BOOST_TEST(contains(run("model.cpp --paths 1").err, "path 0 by step 6"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
