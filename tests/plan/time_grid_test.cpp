#include "plan/time_grid.hpp"

#include <boost/test/unit_test.hpp>
#include <random>

#include "support/refusal.hpp"

namespace manypaths::test {
namespace {

using Times = std::vector<double>;

// `options` are names and values in turn.
Simulation grid_of(const std::string& options) {
  RunSpec spec;
  const Words parts = words(options);
  for (std::size_t i = 0; i < parts.size(); i += 2) {
    spec.set(parts[i], parts[i + 1]);
  }
  complete_spec(spec);
  Simulation simulation{Plugin(test_file("dated.so"))};
  simulation.today = spec.today;
  choose_even_steps(spec, simulation);
  choose_calendar(spec, nullptr, simulation);
  choose_observed_steps(spec, simulation);
  return simulation;
}

Times ends_of(const Simulation& simulation) {
  Times ends;
  for (std::uint64_t step = 1; step <= simulation.steps; ++step) {
    ends.push_back(simulation.time_at(step));
  }
  return ends;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(time_grid)

BOOST_AUTO_TEST_CASE(times_events_and_the_longest_step_make_the_grid) {
  for (const auto& [options, ends] : std::vector<std::pair<std::string, Times>>{
           {"times 0,1/8,6M,2", {0.125, 0.5, 2}},
           {"times 0.25,1 max-dt 0.4", {0.25, 0.625, 1}},
           {"steps 4 event fixing=0.3,0.4,0.5", {0.25, 0.3, 0.4, 0.5, 0.75, 1}},
           {"steps 2 event fixing=0.1,2 event last=0.1,0.7", {0.1, 0.7, 1, 2}},
           {"max-dt 0.5 event fixing=0.25", {0.25, 0.625, 1}},
           {"times 1 today 2027-01-01 event fixing=2027-03-15", {0.2, 1}}}) {
    BOOST_TEST(ends_of(grid_of(options)) == ends, boost::test_tools::per_element());
  }
}

BOOST_AUTO_TEST_CASE(a_grid_that_is_even_needs_no_calendar) {
  for (const char* options : {"", "times 0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9,1", "max-dt 0.1",
                              "times 0.3,1 max-dt 0.1"}) {
    const Simulation simulation = grid_of(options);
    BOOST_TEST((simulation.calendar.empty() && simulation.steps == 10 && simulation.dt == 0.1),
               options);
  }
}

BOOST_AUTO_TEST_CASE(the_default_count_of_steps_reaches_the_last_event) {
  BOOST_TEST(grid_of("dt 1D event fixing=1Y").steps == 365U);
}

BOOST_AUTO_TEST_CASE(rounding_makes_no_sliver_of_a_step) {
  BOOST_TEST(grid_of("steps 365 event fixing=92/365,0.5013698630").steps == 365U);
  BOOST_TEST(
      grid_of("times 0.3,1 event fixing=0.30000000000000004 event last=0.9999999999999999").steps ==
      2U);
}

BOOST_AUTO_TEST_CASE(random_events_each_end_one_step_and_stay_there_when_halved) {
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp): the test is to repeat
  for (int trial = 0; trial < 200; ++trial) {
    std::string options = fmt::format("horizon 1 steps {} ", 1 + random() % 30);
    for (const std::string event : {"fixing=", "last="}) {
      Words times;
      for (std::uint64_t k = 1 + random() % 20; k <= 60; k += 1 + random() % 20) {
        times.push_back(fmt::format("{}/60", k));
      }
      options += "event " + event + join(times, ",") + " ";
    }
    const Simulation simulation = grid_of(options);
    const Times ends = ends_of(simulation);
    BOOST_TEST_REQUIRE(simulation.calendar.step_sizes().front() > 1e-4, options);
    for (const auto& [name, times] : simulation.calendar.events()) {
      BOOST_TEST_REQUIRE(std::ranges::includes(ends, times), options);
    }
    const Calendar halved = simulation.calendar.halved();
    for (std::uint64_t step = 1; step <= simulation.steps; ++step) {
      BOOST_TEST_REQUIRE(halved.time_at(2 * step) == ends[step - 1], options);
    }
    BOOST_TEST(ends.back() == 1);
  }
}

BOOST_AUTO_TEST_CASE(observations_find_their_steps) {
  BOOST_TEST(grid_of("observe-at 0,0.3,1Y").observed_steps ==
             (std::vector<std::uint64_t>{0, 3, 10}));
  BOOST_TEST(grid_of("times 0.1,1 max-dt 0.3 observe-at 0.4").observed_steps ==
             std::vector<std::uint64_t>{2});
}

BOOST_AUTO_TEST_CASE(contradictions_are_refused) {
  for (const auto& [options, cause] : std::vector<std::pair<std::string, std::string>>{
           {"times 1,0.5", "must be finite and rise"},
           {"times -1,1", "no step can end at -1"},
           {"times 0", "a time after the start"},
           {"times 1 steps 4", "--steps cannot"},
           {"times 2027-03-15", "needs --today"},
           {"max-dt 0", "above 0"},
           {"max-dt 1e-12", "the limit is 4,000,000,000"},
           {"event fixin=1", "did you mean 'fixing'"},
           {"event fixing=-0.1,1", "before the start"},
           {"event fixing=0.5 event fixing=1", "given twice"},
           {"horizon 1 event fixing=2", "beyond the horizon"},
           {"observe-at 0.25", "nearest end at 0.2 and 0.3"},
           {"observe-at 1.1", "outside the run"},
           {"observe-at 1 observe-every 2", "keep one"}}) {
    check_refuses([given = options] { grid_of(given); }, cause);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
