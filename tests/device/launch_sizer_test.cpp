#include "device/launch_sizer.hpp"

#include <boost/test/unit_test.hpp>

namespace manypaths::test {

BOOST_AUTO_TEST_SUITE(sizer)

// Against a made-up processor, so that no clock is involved.
BOOST_AUTO_TEST_CASE(jobs_settle_at_the_wished_length_whatever_a_step_costs) {
  for (const double step_seconds : {1e-7, 1e-5, 1e-3, 0.02}) {
    const LaunchSizer rule({0.1, 1000, 1000, 1 << 30});
    double steps = rule.opening(10);
    double seconds = 0;
    std::uint64_t step = 0;
    for (int job = 0; job < 15; ++job) {
      const std::uint64_t end = rule.end_of_job(step, 1'000'000'000, steps);
      seconds = static_cast<double>(end - step) * step_seconds;
      BOOST_TEST(seconds < 0.101);
      steps = rule.adjusted(steps, end - step, seconds);
      step = end;
    }
    BOOST_TEST(seconds > 0.07);
  }
}

BOOST_AUTO_TEST_CASE(batches_shrink_where_one_step_is_too_long) {
  LaunchSizer rule({0.1, 1e9, 1000, 1 << 30});
  rule.learn(80'000, rule.adjusted(1, 1, 0.8));
  BOOST_TEST(rule.max_paths() == 10'000U);
}

BOOST_AUTO_TEST_CASE(only_a_batch_that_ends_soon_may_be_too_large_for_a_checkpoint) {
  LaunchSizer rule({0.125, 1e9, 1000, 1 << 30, 4000});
  BOOST_TEST(rule.max_paths() == 4000U);
  rule.learn_whole(4000, 0.125 / 8);
  BOOST_TEST(rule.max_paths() == 32'000U);
  rule.learn_whole(32'000, 60);
  BOOST_TEST(rule.max_paths() == 4000U);
}

BOOST_AUTO_TEST_CASE(a_batch_takes_all_its_steps_in_one_job_only_if_earlier_ones_ended_soon) {
  LaunchSizer rule({0.1, 1000, 1000, 1 << 30});
  BOOST_TEST(rule.paths_in_one_job(100) == 0U);
  rule.learn_all_ended(1000, 100, 0.2);
  BOOST_TEST(rule.paths_in_one_job(100) == 0U);
  rule.learn_all_ended(1000, 100, 0.001);
  const std::uint64_t paths = rule.paths_in_one_job(100);
  BOOST_TEST(paths > 1000U);
  BOOST_TEST(rule.end_of_job(0, 100, rule.opening(paths)) == 100U);
  BOOST_TEST(rule.end_of_job(0, 100, rule.opening(2 * paths)) < 100U);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
