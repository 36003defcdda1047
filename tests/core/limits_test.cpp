#include "core/limits.hpp"

#include <boost/test/unit_test.hpp>

#include "support/program.hpp"

namespace manypaths::test {
namespace {

void write_under_folders(const std::filesystem::path& file, const std::string& text) {
  std::filesystem::create_directories(file.parent_path());
  write_file(file, text);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(limits, ScratchFolder)

BOOST_AUTO_TEST_CASE(the_tightest_group_of_version_2_counts) {
  write_under_folders("proc/self/cgroup", "0::/job/step\n");
  write_under_folders("sys/fs/cgroup/job/cpu.max", "250000 100000\n");
  write_under_folders("sys/fs/cgroup/job/memory.max", "max\n");
  write_under_folders("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
  BOOST_CHECK(read_group_limits(".").cores == 2.5 && !read_group_limits(".").memory_bytes);
  write_under_folders("sys/fs/cgroup/job/step/memory.max", "3000000\n");
  write_under_folders("sys/fs/cgroup/memory.max", "2000000\n");
  BOOST_CHECK(read_group_limits(".").memory_bytes == 2e6);
}

BOOST_AUTO_TEST_CASE(a_container_of_version_1_finds_its_group_at_the_top) {
  write_under_folders("proc/self/cgroup", "4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n");
  write_under_folders("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  write_under_folders("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  write_under_folders("sys/fs/cgroup/memory/memory.limit_in_bytes", "5000000\n");
  BOOST_CHECK(!read_group_limits(".").cores && read_group_limits(".").memory_bytes == 5e6);
  write_under_folders("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "200000\n");
  BOOST_CHECK(read_group_limits(".").cores == 2);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
