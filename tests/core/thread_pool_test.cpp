#include "core/thread_pool.hpp"

#include <boost/test/unit_test.hpp>

#include <algorithm>
#include <latch>
#include <stdexcept>
#include <vector>

namespace manypaths::test {

BOOST_AUTO_TEST_SUITE(thread_pool)

BOOST_AUTO_TEST_CASE(each_item_is_done_once) {
  ThreadPool pool;
  std::vector<int> visits(10'000);
  pool.share_out(4, visits.size(),
                 [&](std::size_t /*thread*/, std::uint64_t item) { ++visits[item]; });
  BOOST_TEST(std::ranges::count(visits, 1) == 10'000);
}

BOOST_AUTO_TEST_CASE(tasks_run_at_the_same_time) {
  ThreadPool pool;
  std::latch meeting(3);
  ThreadPool::Task first(pool, [&] { meeting.arrive_and_wait(); });
  ThreadPool::Task second(pool, [&] { meeting.arrive_and_wait(); });
  meeting.arrive_and_wait();
  BOOST_CHECK_NO_THROW(first.get());
  BOOST_CHECK_NO_THROW(second.get());
}

BOOST_AUTO_TEST_CASE(a_thread_serves_again_after_its_task_has_thrown) {
  ThreadPool pool;
  thread_local int tasks = 0;
  BOOST_CHECK_THROW(ThreadPool::Task(pool,
                                     [] {
                                       ++tasks;
                                       throw std::domain_error("bad");
                                     })
                        .get(),
                    std::domain_error);
  int seen = 0;
  ThreadPool::Task(pool, [&] { seen = ++tasks; }).get();
  BOOST_TEST(seen == 2);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
