// Carries out jobs of one scenario on the calling thread.
#pragma once

#include <cstring>

#include "device/backend.hpp"
#include "device/cpu/tile_walker.hpp"

namespace manypaths {

inline PathCounts count_paths(const mp_job& job) {
  PathCounts counts;
  for (std::uint64_t i = 0; i < job.paths; ++i) {
    counts += {job.status[i] == MP_STOPPED ? 1U : 0U, job.status[i] == MP_FAILED ? 1U : 0U,
               static_cast<std::uint64_t>(job.steps_taken[i])};
  }
  return counts;
}

inline void copy_on_host(const Copy& copy) {
  for (std::size_t row = 0; row < copy.rows; ++row) {
    std::memcpy(static_cast<char*>(copy.to) + row * copy.to_pitch,
                static_cast<const char*>(copy.from) + row * copy.from_pitch, copy.bytes);
  }
}

class ThreadStepper : public Stepper {
 public:
  explicit ThreadStepper(TileWalker& walker) : walker_(walker) {}

  void copy(const Copy& copy) override { copy_on_host(copy); }
  void clear(void* memory, std::size_t bytes) override { std::memset(memory, 0, bytes); }

  std::vector<PathCounts> advance(const mp_job& job, std::uint64_t /*running*/,
                                  Control& control) override {
    walker_.run(job, control);
    return {count_paths(job)};
  }

  void call(const mp_job& job, const mp_call& call) override { walker_.call(job, call); }

 private:
  TileWalker& walker_;
};

}  // namespace manypaths
