#include "core/limits.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <thread>

#include "core/text.hpp"

namespace manypaths {
namespace {

namespace fs = std::filesystem;

// The file's first number, or a later one. "max" and -1 stand for no limit, and give nothing.
std::optional<double> read_limit(const fs::path& file, int position = 0) {
  std::ifstream stream(file);
  double value = 0;
  for (int i = 0; i <= position; ++i) {
    stream >> value;
  }
  return stream && value > 0 ? std::optional(value) : std::nullopt;
}

void tighten(std::optional<double>& limit, std::optional<double> other) {
  if (other && (!limit || *other < *limit)) {
    limit = other;
  }
}

void add_limits_of(const fs::path& group, GroupLimits& limits) {
  const auto add_quota = [&](std::optional<double> quota, std::optional<double> period) {
    if (quota && period) {
      tighten(limits.cores, *quota / *period);
    }
  };
  add_quota(read_limit(group / "cpu.max"), read_limit(group / "cpu.max", 1));
  add_quota(read_limit(group / "cpu.cfs_quota_us"), read_limit(group / "cpu.cfs_period_us"));
  tighten(limits.memory_bytes, read_limit(group / "memory.max"));
  tighten(limits.memory_bytes, read_limit(group / "memory.limit_in_bytes"));
}

const GroupLimits& own_group_limits() {
  static const GroupLimits limits = read_group_limits();
  return limits;
}

std::size_t thread_stack_bytes() {
  pthread_attr_t attributes;
  std::size_t bytes = 0;
  pthread_getattr_default_np(&attributes);
  pthread_attr_getstacksize(&attributes, &bytes);
  pthread_attr_destroy(&attributes);
  return bytes;
}

}  // namespace

// Each line of /proc/self/cgroup is NUMBER:CONTROLLERS:PATH, with no controllers in version 2. A
// container sees its own group at the top of the mount.
GroupLimits read_group_limits(const fs::path& root) {
  GroupLimits limits;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::vector<std::string_view> parts = split(line, ':');
    if (parts.size() < 3) {
      continue;
    }
    fs::path group = root / "sys/fs/cgroup" / parts[1];
    add_limits_of(group, limits);
    for (const fs::path& name : fs::path(parts[2]).relative_path()) {
      add_limits_of(group /= name, limits);
    }
  }
  return limits;
}

unsigned available_cores() {
  cpu_set_t allowed;
  const unsigned cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                             ? CPU_COUNT(&allowed)
                             : std::max(1U, std::thread::hardware_concurrency());
  return static_cast<unsigned>(
      std::min<double>(cores, std::ceil(own_group_limits().cores.value_or(cores))));
}

std::uint64_t available_memory(unsigned threads) {
  const auto page = static_cast<double>(sysconf(_SC_PAGE_SIZE));
  // The pages that are mapped, that are resident, and that hold data.
  const auto used = [&](int position) {
    return page * read_limit("/proc/self/statm", position).value_or(0);
  };
  const double installed = page * static_cast<double>(sysconf(_SC_PHYS_PAGES));
  double bytes = std::min(installed, own_group_limits().memory_bytes.value_or(installed)) - used(1);
  for (const auto& [resource, position] : {std::pair(RLIMIT_AS, 0), {RLIMIT_DATA, 5}}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
      bytes = std::min(bytes, static_cast<double>(limit.rlim_cur) - used(position) -
                                  static_cast<double>(threads * thread_stack_bytes()));
    }
  }
  return static_cast<std::uint64_t>(std::max(0.0, bytes));
}

void reserve_stacks(std::uint64_t bytes) {
  if (rlimit limit{}; getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur < bytes) {
    limit.rlim_cur = std::min<rlim_t>(bytes, limit.rlim_max);
    setrlimit(RLIMIT_STACK, &limit);
  }
  if (thread_stack_bytes() < bytes) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, bytes);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
  }
}

}  // namespace manypaths
