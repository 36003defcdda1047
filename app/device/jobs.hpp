// Making and cutting up the jobs of abi.h.
#pragma once

#include <manypaths/abi.h>

#include "device/bridge.hpp"
#include "device/path_program.hpp"

namespace manypaths {

// Returns the run's Brownian bridge. The caller sets its direction numbers.
Bridge bridge_of(const PathProgram& program);

// What Bridge::directions points to.
std::vector<std::uint32_t> bridge_directions(const PathProgram& program);

// What Bridge::weights points to; empty if the steps are even.
std::vector<double> bridge_weights(const PathProgram& program);

std::uint64_t cpu_features(const PathProgram& program);

// A job from the first step to the last, still without its paths and arrays. `constants` are the
// program's, wherever they have been placed.
mp_job blank_job(const PathProgram& program, std::uint64_t features, const void* constants);

// Returns the blank job with the paths of a batch.
mp_job batch_job(const PathProgram& program, mp_job blank, Range batch);

// Paths [first, first + count) of one scenario. Its constants are those of its first path.
mp_job part_of(const PathProgram& program, mp_job job, std::uint64_t scenario, std::uint64_t first,
               std::uint64_t count);

// A job's paths span this many entries of each of its rows, with the gaps between scenarios.
std::uint64_t entries_of(const mp_job& job);

// The observations that a job makes before its end.
std::uint64_t inner_times(const mp_job& job);

}  // namespace manypaths
