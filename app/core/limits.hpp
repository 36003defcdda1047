// What this process may use of the machine, under its resource limits and its control group.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace manypaths {

// The tightest limits among a process's control group and those above it, of version 1 or 2.
struct GroupLimits {
  std::optional<double> cores;
  std::optional<double> memory_bytes;
};

// `root` holds the folders proc and sys.
GroupLimits read_group_limits(const std::filesystem::path& root = "/");

// The cores that the process may run on, or fewer if its group has a quota of processor time.
unsigned available_cores();

// The bytes that the process can still allocate, once this many threads have their stacks.
std::uint64_t available_memory(unsigned threads);

// Gives the main thread, and threads that start from now on, a stack of at least this size, as far
// as the hard limit allows.
void reserve_stacks(std::uint64_t bytes);

}  // namespace manypaths
