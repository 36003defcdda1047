// --fused and --fast, as a user meets them.
#include "device/cpu/processor.hpp"
#include "support/cpu_check.hpp"
#include "support/estimate.hpp"
#include "support/new_model.hpp"
#include "support/result_reader.hpp"

namespace manypaths::test {
namespace {

std::string fused_hash(const std::string& arguments) {
  run_json(arguments + " -o fused.h5 --force");
  return ResultReader("fused.h5").hash();
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(fused, ScratchFolder)

BOOST_AUTO_TEST_CASE(it_has_its_own_bits_which_are_near_the_exact_ones) {
  write_file("model.cpp", new_model());
  run_json("model.cpp --set sigma=0.3 --paths 999 -o exact.h5");
  BOOST_TEST(run_json("model.cpp --set sigma=0.3 --paths 999 -o fused.h5 --fused")["same_bits"] ==
             true);
  const ResultReader exact("exact.h5");
  const ResultReader fused("fused.h5");
  BOOST_TEST(fused.final("x") == exact.final("x"), boost::test_tools::tolerance(1e-9)
                                                       << boost::test_tools::per_element());
  BOOST_TEST(fused.hash() != exact.hash());
  BOOST_TEST(manypaths({"verify", "fused.h5", "--model", "model.cpp"}).status == 0);
}

BOOST_AUTO_TEST_CASE(fast_is_the_fast_generator_and_fused) {
  BOOST_TEST(fused_hash("heston --paths 500 --steps 70 --fast") ==
             fused_hash("heston --paths 500 --steps 70 --fused --generator fast"));
  BOOST_TEST(contains(run("heston --fast --generator sobol").err, "--fast"));
}

BOOST_AUTO_TEST_CASE(every_processor_gives_the_recorded_bits) {
  for (const std::string& line : fixture_lines("recorded_hashes_fused.txt")) {
    const std::string arguments = line.substr(line.find(' ') + 1);
    for (const char* way : {"", " --backend cpu --simd scalar"}) {
      const std::string hash = fused_hash(arguments + way);
      BOOST_TEST(hash == line.substr(0, line.find(' ')), "got " << hash << " " << arguments << way);
    }
  }
}

BOOST_AUTO_TEST_CASE(overflow_and_bad_arguments_fail_a_path) {
  write_file("m.cpp", R"(#include <manypaths/model.hpp>
template <class Real> struct M {
  MP_PARAMETERS((big, 710, mp::any, ""), (zero, 0, mp::any, ""));
  MP_STATE(x);
  MP_FN static State init(const Parameters&, auto&) { return {}; }
  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    const Real all[] = {mp::exp(p.big), mp::log(p.zero), mp::log(-p.big), mp::pow(-p.big, 0.5), mp::pow(p.big, p.big),
                        p.big / p.zero, p.zero / p.zero, mp::sin(p.big * 1e14), mp::sqrt(-p.big), p.big / p.big};
    s.x = all[in.path() % 10];
  }
};
MP_EXPORT(M, "m");
)");
  BOOST_TEST(contains(run("m.cpp --fast --paths 100 --steps 1").err, "90 of 100 paths failed"));
}

BOOST_AUTO_TEST_CASE(derivatives_and_methods_stay_near_their_exact_results) {
  for (const char* arguments :
       {"heston --sensitivity spot", "local_vol --sensitivity spot --adjoint", "american",
        "gbm --total-error call=0.2", "heston --precision single"}) {
    const std::string size = contains(arguments, "total-error") ? "" : " --paths 4096 --steps 50";
    const auto exact = outputs_of(run_json(arguments + size)).flatten();
    const auto fused = outputs_of(run_json(arguments + size + " --fused")).flatten();
    int means = 0;
    for (const auto& [key, number] : exact.items()) {
      if (key.ends_with("/mean") && number.is_number()) {
        const double tolerance = contains(arguments, "single") ? 1e-4 : 1e-8;
        BOOST_TEST(std::abs(fused[key].get<double>() - number.get<double>()) <=
                       tolerance * (1 + std::abs(number.get<double>())),
                   arguments << key);
        ++means;
      }
    }
    BOOST_TEST(means > 0);
  }
}

BOOST_AUTO_TEST_CASE(check_compares_it_with_exact_arithmetic) {
  write_file("model.cpp", new_model());
  const Finished sound = check_on_cpu("model.cpp --fast");
  BOOST_TEST(
      (sound.status == 0 && contains(sound.out, "against exact arithmetic on the same noise")),
      sound.out);
  // Only a fused product keeps what this subtracts.
  write_file("frail.cpp", new_model("s.x += p.rate",
                                    "const Real a = 1 + p.sigma * 1e-9; const Real square = a * a; "
                                    "s.x += 1e20 * (a * a - square) + p.rate"));
  const Finished frail = check_on_cpu("frail.cpp --fast");
  BOOST_TEST((frail.status == 1 && contains(frail.out, "--fused is too coarse")), frail.out);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
