// How paths ended.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>

namespace manypaths {

struct PathCounts {
  std::uint64_t stopped = 0;
  std::uint64_t failed = 0;
  std::uint64_t path_steps = 0;  // the steps that were taken

  PathCounts& operator+=(const PathCounts& other) {
    stopped += other.stopped;
    failed += other.failed;
    path_steps += other.path_steps;
    return *this;
  }
  PathCounts& operator-=(const PathCounts& other) {
    stopped -= other.stopped;
    failed -= other.failed;
    path_steps -= other.path_steps;
    return *this;
  }
  static auto fields(auto& self) { return std::tie(self.stopped, self.failed, self.path_steps); }
};

struct FailedPath {
  std::uint64_t position;  // in the run
  std::uint64_t scenario;
  std::uint64_t step;  // by which it had failed

  static auto fields(auto& self) { return std::tie(self.position, self.scenario, self.step); }
};

// A run names this many of its failed paths, the lowest position first.
inline constexpr std::size_t named_failures = 5;

}  // namespace manypaths
