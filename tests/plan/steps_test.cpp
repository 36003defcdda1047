#include "plan/steps.hpp"

#include <boost/test/unit_test.hpp>
#include <random>

#include "support/refusal.hpp"

namespace manypaths::test {
namespace {

using Times = std::vector<double>;

// `options` are names and values in turn.
Plan grid_of(const std::string& options) {
  RunSpec spec;
  const Words parts = words(options);
  for (std::size_t i = 0; i < parts.size(); i += 2) {
    spec.set(parts[i], parts[i + 1]);
  }
  complete_spec(spec);
  Plan plan;
  plan.model = PlannedModel::of(Plugin(test_file("dated.so")));
  plan.grid.today = spec.grid.today;
  choose_even_steps(spec, plan);
  choose_calendar(spec, nullptr, plan);
  choose_observed_steps(spec, plan);
  return plan;
}

Times ends_of(const Plan& plan) {
  Times ends;
  for (std::uint64_t step = 1; step <= plan.grid.steps; ++step) {
    ends.push_back(plan.grid.time_at(step));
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
    const Plan plan = grid_of(options);
    BOOST_TEST((plan.grid.calendar.empty() && plan.grid.steps == 10 && plan.grid.dt == 0.1),
               options);
  }
}

BOOST_AUTO_TEST_CASE(the_default_count_of_steps_reaches_the_last_event) {
  BOOST_TEST(grid_of("dt 1D event fixing=1Y").grid.steps == 365U);
}

BOOST_AUTO_TEST_CASE(rounding_makes_no_sliver_of_a_step) {
  BOOST_TEST(grid_of("steps 365 event fixing=92/365,0.5013698630").grid.steps == 365U);
  BOOST_TEST(grid_of("times 0.3,1 event fixing=0.30000000000000004 event last=0.9999999999999999")
                 .grid.steps == 2U);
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
    const Plan plan = grid_of(options);
    const Times ends = ends_of(plan);
    BOOST_TEST_REQUIRE(plan.grid.calendar.step_sizes().front() > 1e-4, options);
    for (const auto& [name, times] : plan.grid.calendar.events()) {
      BOOST_TEST_REQUIRE(std::ranges::includes(ends, times), options);
    }
    const Calendar halved = plan.grid.calendar.halved();
    for (std::uint64_t step = 1; step <= plan.grid.steps; ++step) {
      BOOST_TEST_REQUIRE(halved.time_at(2 * step) == ends[step - 1], options);
    }
    BOOST_TEST(ends.back() == 1);
  }
}

BOOST_AUTO_TEST_CASE(observations_find_their_steps) {
  BOOST_TEST(grid_of("observe-at 0,0.3,1Y").grid.observed_steps ==
             (std::vector<std::uint64_t>{0, 3, 10}));
  BOOST_TEST(grid_of("times 0.1,1 max-dt 0.3 observe-at 0.4").grid.observed_steps ==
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
