// --precision single, as a user meets it.
#include "support/black_scholes.hpp"
#include "support/cpu_check.hpp"
#include "support/diagnostics.hpp"
#include "support/estimate.hpp"
#include "support/new_model.hpp"
#include "support/refusal.hpp"
#include "support/result_reader.hpp"

namespace manypaths::test {
namespace {

// A model with the parameter `a` and the state `x`, which starts at `a`.
void write_step(const std::string& step) {
  write_file("m.cpp", fmt::format(R"(#include <manypaths/model.hpp>
template <class Real> struct M {{
  MP_PARAMETERS((a, 1, mp::any, ""));
  MP_STATE(x);
  static constexpr mp::Noise noise{{.brownian = 1}};
  MP_FN static State init(const Parameters& p, auto&) {{ return {{p.a}}; }}
  MP_FN static void step(State& s, const Parameters& p, auto& in) {{ {} }}
}};
MP_EXPORT(M, "m");
)",
                                  step));
}

const std::string single = " --precision single ";

}  // namespace

BOOST_FIXTURE_TEST_SUITE(precision, ScratchFolder)

// The noise is the same, so the means agree far more closely than their error bars.
BOOST_AUTO_TEST_CASE(the_shipped_models_follow_float64_and_get_no_warning) {
  for (const std::string model : {"barrier", "basket --set correlation=1", "double_well", "heston",
                                  "local_vol --table volatility=data/volatility_surface.csv",
                                  "lorenz96", "merton", "reactions", "seir"}) {
    const std::string arguments =
        model + " --steps 400 --paths " + (model == "seir" ? "300" : "4096");
    const auto exact = run_json(arguments);
    const auto rounded = run_json(arguments + single);
    BOOST_TEST(warning_codes(rounded) == warning_codes(exact), model);
    const nlohmann::json outputs = outputs_of(exact);
    for (const auto& [name, output] : outputs.items()) {
      if (output["std_error"].is_null()) {
        continue;  // it rests on one or two paths
      }
      const double gap =
          outputs_of(rounded)[name]["mean"].get<double>() - output["mean"].get<double>();
      // One count that rounding changes sends a whole epidemic another way.
      BOOST_TEST(std::abs(gap) <= (model == "seir" ? 4 : 0.1) * output["std_error"].get<double>(),
                 model << " " << name);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_result_holds_floats_and_keeps_its_precision) {
  const std::string arguments = "gbm --paths 2048 --steps 50 --generator fast ";
  const auto result = run_json(arguments + single + "--shard 0/2 -o 0.h5");
  BOOST_TEST(result["precision"] == "single");
  for (const double price : ResultReader("0.h5").final("price")) {
    BOOST_TEST_REQUIRE(price == static_cast<float>(price));
  }
  run_json(arguments + "--shard 1/2 -o 1.h5");
  check_refused(manypaths(words("merge 0.h5 1.h5 -o r.h5")), "--precision is double, not single");
  BOOST_TEST(manypaths(words("verify 0.h5")).status == 0);
  BOOST_TEST(contains(manypaths(words("show 0.h5 --command")).out, "--precision single"));

  const auto whole = outputs_of(run_json(arguments + single + "--dt 0.01 --save-state -o r.h5"));
  run_json("gbm --paths 2048 --steps 20 --dt 0.01 --generator fast --save-state -o first.h5" +
           single);
  const std::string rest = "gbm --initial first.h5 --steps 30 --generator fast";
  BOOST_TEST(outputs_of(run_json(rest + single)) == whole);
  BOOST_TEST(warns_of(run_json(rest), "changed_precision"));

  const auto delta = outputs_of(
      run_json("gbm --steps 1 --sensitivity spot" + single))["call"]["sensitivities"]["spot"];
  check_estimate(delta, black_scholes::delta());
  check_refused(run("gbm --sensitivity spot --bump 1e-5" + single),
                "float32 would lose so small a move");
}

BOOST_AUTO_TEST_CASE(models_that_use_plain_numbers_run_unchanged) {
  for (const char* step : {"s.x += s.x > 0 ? 0.5 * in.dw(0) : 0.0;",
                           "const double z = in.dw(0); s.x += s.x > 0 ? z * s.x : 0;",
                           "const int n = s.x; s.x += in.dw(0) * (n % 2 + 1);"}) {
    write_step(step);
    const double exact = outputs_of(run_json("m.cpp --steps 9"))["x"]["mean"];
    const double rounded = outputs_of(run_json("m.cpp --steps 9" + single))["x"]["mean"];
    BOOST_TEST((rounded != exact && std::abs(rounded - exact) < 1e-4), step);
  }
  BOOST_TEST(!contains(run("m.cpp --steps 9" + single).err, "compiling"));
  write_step("const double z = in.dw(0); s.x = z > 0 ? s.x : 0.0;");
  const Finished refused = run("m.cpp --quiet" + single);
  BOOST_TEST((refused.status == 2 && contains(refused.err, "keep the model's numbers in Real")),
             refused.err);
}

BOOST_AUTO_TEST_CASE(what_float32_cannot_serve_is_refused) {
  check_refused(run("seir --quiet --set population=1e8" + single),
                "whole numbers up to 16,777,216");
  BOOST_TEST(contains(
      run("merton --steps 1 --paths 9 --set jump_intensity=1e8 --set jump_sd=0 --set jump_mean=0" +
          single)
          .err,
      "a count is beyond 16,777,216"));

  write_step("s.x += in.dt() + 0.1 * in.dw(0);");
  check_refused(run("m.cpp --quiet --set a=1e39" + single), "sizes from 1.2e-38 to 3.4e38");
  BOOST_TEST(warning_codes(run_json("m.cpp --paths 99" + single)).empty());
  check_refused(run("m.cpp --quiet --paths 99 --set a=1e6" + single), "too coarse for x");
  write_file("rows.csv", "a\n0\n1e6\n1\n2\n3\n");
  for (const std::string rows :
       {"m.cpp --quiet --path-params rows.csv", "m.cpp --quiet --paths 99 --scenarios rows.csv"}) {
    check_refused(run(rows + single), "too coarse for x");
  }
  check_refused(run("m.cpp --quiet --paths 99 --steps 2e5 --set a=1e4" + single),
                "too coarse for x");
  const Finished sound = manypaths(words("check m.cpp" + single));
  BOOST_TEST((sound.status == 0 && contains(sound.out, "against float64 on the same noise")),
             sound.out);
  const Finished coarse = check_on_cpu("m.cpp --set a=1e6" + single);
  BOOST_TEST((coarse.status == 1 && contains(coarse.out, "x moves by -1")), coarse.out);
}

// Its constants take less room than a kernel would like to keep in registers.
BOOST_AUTO_TEST_CASE(a_small_matrix_gives_the_same_bits_and_compiles_without_warnings) {
  write_file("m.cpp", R"(#include <manypaths/model.hpp>
template <class Real> struct M {
  MP_PARAMETERS((a[100], 0.01, mp::any, ""));
  MP_STATE(x[10]);
  MP_FN static State init(const Parameters&, auto&) { return {{1}}; }
  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    const State old = s;
    for (int i = 0; i < 10; ++i)
      for (int j = 0; j < 10; ++j) s.x[i] += p.a[10 * i + j] * old.x[j] * in.dt();
  }
};
MP_EXPORT(M, "m");
)");
  const Finished first = run("m.cpp --steps 9" + single);
  BOOST_TEST((first.status == 0 && !contains(first.err, ".hpp")), first.err);
  BOOST_TEST(outputs_of(run_json("m.cpp --steps 9" + single)) ==
             outputs_of(run_json("m.cpp --steps 9 --backend cpu --simd scalar" + single)));
}

BOOST_AUTO_TEST_CASE(a_plugin_that_is_built_with_float32_code_gives_the_bits_of_its_source) {
  write_file("m.cpp", new_model());
  BOOST_TEST(manypaths(words("build m.cpp --single --cpu-only")).status == 0);
  BOOST_TEST(outputs_of(run_json("m.so --steps 9 --backend cpu" + single)) ==
             outputs_of(run_json("m.cpp --steps 9" + single)));
  BOOST_TEST(outputs_of(run_json("m.so --steps 9 --backend cpu")) ==
             outputs_of(run_json("m.cpp --steps 9")));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
