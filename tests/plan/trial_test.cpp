#include "run/trial.hpp"

#include <boost/test/unit_test.hpp>
#include <mutex>
#include <set>
#include <thread>

#include "plan/planning.hpp"
#include "support/program.hpp"

namespace manypaths::test {
namespace {

// `options` are names and values in turn.
Plan local_vol_with(const std::string& options) {
  static const Plugin plugin(shipped_plugin("local_vol"));
  RunSpec spec;
  const Words parts = words("steps 4 " + options);
  for (std::size_t i = 0; i < parts.size(); i += 2) {
    spec.set(parts[i], parts[i + 1]);
  }
  complete_spec(spec);
  return plan_run(plugin, spec, Resources{});
}

}  // namespace

BOOST_AUTO_TEST_SUITE(trials)

BOOST_AUTO_TEST_CASE(a_session_repeats_only_a_trial_whose_answer_can_have_changed) {
  const Resources resources{{}, std::make_shared<Pools>()};
  const auto is_tried = [&](const std::string& options) {
    bool has_run = false;
    Trial(local_vol_with(options), resources).recall("a question", [&] { return has_run = true; });
    return has_run;
  };
  BOOST_TEST(is_tried(""));
  BOOST_TEST(!is_tried(""));
  BOOST_TEST(!is_tried("seed 5 paths 99"));
  for (const std::string& change :
       Words{"set spot=101", "steps 5", "horizon 2", "outputs call", "sweep spot=90,110",
             "sweep spot=90,111", "observe-every 2",
             "table volatility=" + test_file("volatility_surface.csv")}) {
    BOOST_TEST(is_tried(change), change);
    BOOST_TEST(!is_tried(change), change);
  }
}

BOOST_AUTO_TEST_CASE(a_trial_keeps_to_the_runs_threads_and_stops_with_it) {
  const Plan plan = local_vol_with("");
  const std::stop_source stop;
  Resources resources{{}, {}, stop.get_token()};
  resources.threads = 1;
  const Trial trial(plan, resources);
  std::mutex mutex;
  std::set<std::thread::id> threads;
  trial.share(100, [&](std::size_t /*index*/) {
    const std::scoped_lock lock(mutex);
    threads.insert(std::this_thread::get_id());
  });
  BOOST_TEST(threads.size() == 1U);
  BOOST_TEST(trial.sample(trial.from_init(1, 8, 4)).paths.size() == 8U);
  stop.request_stop();
  BOOST_CHECK_THROW(static_cast<void>(trial.sample(trial.from_init(1, 8, 4))), Cancelled);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
