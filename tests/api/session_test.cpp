// The engine as a library, called in this process on the back end under test.
#include "api/session.hpp"

#include <malloc.h>
#include <boost/test/unit_test.hpp>

#include <csignal>
#include <cstring>
#include <future>

#include <cfenv>
#include "support/estimate.hpp"
#include "support/refusal.hpp"
#include "support/result_reader.hpp"

namespace manypaths::test {
namespace {

RunSpec small_spec(std::uint64_t seed = 0) {
  RunSpec spec;
  spec.sampling.paths = 1024;
  spec.grid.steps = 4;
  spec.noise.seed = seed;
  return spec.set("backend", on_gpu() ? "cuda" : "cpu");
}

std::vector<double> doubles_of(const RunResult& result, const std::string& dataset) {
  const std::vector<char>& bytes = result.paths.datasets.at(dataset).bytes;
  std::vector<double> values(bytes.size() / sizeof(double));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

std::vector<double> means_of(const RunResult& result) {
  return result.results.arrays.at("final_mean");
}

std::string constant_model(int value) {
  return R"(#include <manypaths/model.hpp>
template <class Real> struct Model {
  MP_PARAMETERS((unused, 0, mp::any, "nothing"));
  MP_STATE(x);
  MP_FN static State init(const Parameters&, auto&) { return {}; }
  MP_FN static void step(State& s, const Parameters&, auto&) { s.x = )" +
         std::to_string(value) + R"(; }
};
MP_EXPORT(Model, "constant", "A constant");
)";
}

// The open files, the threads and the bytes of heap that this process holds.
std::array<std::ptrdiff_t, 3> holdings() {
  const auto entries = [](const char* folder) {
    return std::distance(std::filesystem::directory_iterator(folder), {});
  };
  return {entries("/proc/self/fd"), entries("/proc/self/task"),
          static_cast<std::ptrdiff_t>(mallinfo2().uordblks + mallinfo2().hblkhd)};
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(sessions, ScratchFolder)

BOOST_AUTO_TEST_CASE(arrays_in_and_out_have_the_bits_of_the_command_lines_files) {
  write_file("rows.csv", "spot\n95\n105\n");
  write_file("scenarios.csv", "strike\n90\n100\n110\n");
  write_file("surface.csv", "t\\s,50,150\n0,0.3,0.1\n1,0.25,0.2\n");
  run_json(
      "local_vol --steps 4 --path-params rows.csv --replicates 2500 --scenarios scenarios.csv "
      "--table volatility=surface.csv --set rate=0.01 --quantiles 0.5 --save-state -o r.h5");
  RunSpec spec;
  spec.set("backend", on_gpu() ? "cuda" : "cpu").set("steps", "4").set("replicates", "2500");
  spec.set("quantiles", "0.5").set("save-state").set("batch", "1024");
  spec.parameters.push_back({"rate", {{0.01}}, "the test"});
  spec.arrays["path-params"] = ParameterTable{{"spot"}, {95, 105}, 2, {}, "the rows", {}};
  spec.arrays["scenarios"] = ParameterTable{{"strike"}, {90, 100, 110}, 3, {}, "the scenarios", {}};
  spec.tables["volatility"] = {{{0, 1}, {50, 150}}, {0.3, 0.1, 0.25, 0.2}};
  const RunResult result = Session().run("local_vol", spec);
  const ResultReader file("r.h5");
  for (const char* name : {"final_mean", "final_std_error", "final_quantile"}) {
    BOOST_TEST(result.results.arrays.at(name) == file.numbers(name), name);
  }
  for (const char* name : {"final", "state"}) {
    BOOST_TEST(doubles_of(result, name) == file.numbers(name), name);
  }
}

BOOST_AUTO_TEST_CASE(bad_arrays_are_refused_and_the_session_goes_on) {
  Session session;
  const std::vector<double> before = means_of(session.run("gbm", small_spec()));
  const auto check_scenarios = [&](const ParameterTable& scenarios, const std::string& cause) {
    RunSpec spec = small_spec();
    spec.arrays["scenarios"] = scenarios;
    check_refuses([&] { session.run("gbm", spec); }, cause);
  };
  check_scenarios({{"strik"}, {90}, 1, {}, "mine", {}}, "strik");
  check_scenarios({{"strike"}, {std::nan("")}, 1, {}, "mine", {}}, "finite");
  check_scenarios({{"strike", "spot"}, {90, 100, 110}, 1, {}, "mine", {}}, "mine");
  for (const InputTable& table : {InputTable{{{0, 1}, {50, 150}}, std::vector{0.2}},
                                  InputTable{{{1, 1}, {50}}, {0.2, 0.2}}}) {
    RunSpec spec = small_spec();
    spec.tables["volatility"] = table;
    check_refuses([&] { session.run("local_vol", spec); }, "volatility");
  }
  RunSpec twice = small_spec().set("table", "volatility=surface.csv");
  twice.tables["volatility"] = {{{0.0}, {100}}, std::vector{0.2}};
  check_refuses([&] { session.run("local_vol", twice); }, "both as a file and as an array");
  check_refuses([&] { session.run("gbm", small_spec().set("paths", "1e14")); }, "free memory");
  RunSpec stepless = small_spec();
  stepless.grid.steps = 0;
  check_refuses([&] { session.run("gbm", stepless); }, "steps");
  BOOST_TEST(means_of(session.run("gbm", small_spec())) == before);
}

BOOST_AUTO_TEST_CASE(a_file_made_from_arrays_verifies_and_its_command_does_no_other_run) {
  RunSpec spec = small_spec();
  spec.tables["volatility"] = {{{0.0}, {100}}, std::vector{0.7}};
  Session().run("local_vol", spec, {.file = "r.h5"});
  BOOST_TEST(manypaths(words("verify r.h5")).status == 0);
  const std::string command = manypaths(words("show r.h5 --command")).out;
  const Finished repeated =
      execute({"sh", "-c", "manypaths() { \"$0\" \"$@\"; }\n" + command, program()});
  check_refused(repeated, "an array that a program gave");
}

BOOST_AUTO_TEST_CASE(the_callers_rounding_mode_changes_no_bit_and_is_kept) {
  const std::vector<double> expected = means_of(Session().run("basket", small_spec()));
  std::fesetround(FE_UPWARD);
  const std::vector<double> found = means_of(Session().run("basket", small_spec()));
  const int mode = std::fegetround();
  std::fesetround(FE_TONEAREST);
  BOOST_TEST(found == expected);
  BOOST_TEST(mode == FE_UPWARD);
}

BOOST_AUTO_TEST_CASE(a_run_leaves_nothing_behind_that_changes_the_next) {
  Session warm;
  for (const char* model : {"double_well", "basket", "seir", "gbm", "double_well"}) {
    for (const char* option : {"histograms", "antithetic", "covariance"}) {
      const RunSpec spec = small_spec(7).set(option);
      BOOST_TEST(doubles_of(warm.run(model, spec), "final") ==
                     doubles_of(Session().run(model, spec), "final"),
                 model << " " << option);
      BOOST_TEST(means_of(warm.run(model, spec)) == means_of(Session().run(model, spec)),
                 model << " " << option);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_cancelled_run_leaves_the_session_usable) {
  Session session;
  const std::vector<double> before = means_of(session.run("gbm", small_spec()));
  std::stop_source stop;
  RunCall call{.stop = stop.get_token()};
  call.events.progress = [&](const ProgressReport& /*progress*/) { stop.request_stop(); };
  BOOST_CHECK_THROW(session.run("gbm", small_spec().set("paths", "1e14").set("no-paths"), call),
                    Cancelled);
  BOOST_TEST(means_of(session.run("gbm", small_spec())) == before);
}

BOOST_AUTO_TEST_CASE(an_edited_source_and_a_rebuilt_plugin_are_loaded_again) {
  Session session;
  for (const int value : {3, 4}) {
    write_file("constant.cpp", constant_model(value));
    BOOST_TEST(means_of(session.run("constant.cpp", small_spec())).at(0) == value);
    const Finished built = manypaths(words("build constant.cpp --cpu-only -o constant.so"));
    BOOST_TEST_REQUIRE(built.status == 0, built.err);
    BOOST_TEST(means_of(session.run("./constant.so", small_spec().set("backend", "cpu"))).at(0) ==
               value);
  }
  std::filesystem::last_write_time("constant.so", {});
  check_refuses([&] { session.run("./constant.so", small_spec().set("backend", "cpu")); },
                "was written to");
}

BOOST_AUTO_TEST_CASE(the_process_keeps_its_signal_handlers_and_its_hdf5_settings) {
  const auto settings = [] {
    std::vector<void*> all;
    for (int signal = 1; signal < SIGSYS; ++signal) {
      struct sigaction action{};
      sigaction(signal, nullptr, &action);
      all.push_back(reinterpret_cast<void*>(action.sa_handler));
    }
    H5E_auto2_t printer = nullptr;
    unsigned plugins = 0;
    H5Eget_auto2(H5E_DEFAULT, &printer, nullptr);
    H5PLget_loading_state(&plugins);
    return std::tuple(all, printer, plugins);
  };
  const auto before = settings();
  Session session;
  session.run("gbm", small_spec(), {.file = "r.h5"});
  BOOST_TEST((settings() == before));
  BOOST_TEST(files() == Words{"r.h5"});
}

// The allocator's own caches move the heap by some kilobytes. A leak of 32 bytes a run is more.
BOOST_AUTO_TEST_CASE(ten_thousand_runs_leak_nothing) {
  Session session;
  const auto holdings_after = [&](std::uint64_t runs) {
    for (std::uint64_t seed = 0; seed < runs; ++seed) {
      session.run("gbm", small_spec(seed));
    }
    return holdings();
  };
  const auto before = holdings_after(200);
  const auto after = holdings_after(10'000);
  BOOST_TEST(after[0] == before[0]);
  BOOST_TEST(after[1] <= before[1] + 1);
  BOOST_TEST(after[2] - before[2] < 200'000);
}

BOOST_AUTO_TEST_CASE(two_sessions_on_two_threads_agree_with_one) {
  const auto work = [](const std::string& name) {
    Session session;
    std::vector<std::vector<double>> means;
    for (std::uint64_t seed = 0; seed < 12; ++seed) {
      const RunCall call{.file = seed % 2 == 0 ? name : "", .replaces_file = true};
      means.push_back(means_of(
          session.run(seed % 3 == 0 ? "heston" : "basket",
                      small_spec(seed).set("paths", "5000").set("quantiles", "0.5"), call)));
    }
    return means;
  };
  auto first = std::async(std::launch::async, work, "first.h5");
  auto second = std::async(std::launch::async, work, "second.h5");
  const auto together = std::pair(first.get(), second.get());
  const auto alone = work("alone.h5");
  BOOST_TEST((together.first == alone && together.second == alone));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
