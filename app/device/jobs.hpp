// Making and cutting up the jobs of abi.h.
#pragma once

#include <manypaths/abi.h>

#include "design/simulation.hpp"
#include "device/bridge.hpp"

namespace manypaths {

// Of a simulation under Sobol, still without its tables.
Bridge bridge_of(const Simulation& simulation);

// What Bridge::weights points to; empty if the steps are even.
std::vector<double> bridge_weights(const Simulation& simulation);

std::uint64_t cpu_features(const Simulation& variant);

// A job from the first step to the last, still without its paths and arrays. `constants` are the
// simulation's, wherever they have been placed.
mp_job blank_job(const Simulation& simulation, std::uint64_t features, const void* constants);

// The same with the paths of a batch.
mp_job batch_job(const Simulation& simulation, mp_job blank, Range batch);

// Paths [first, first + count) of one scenario. Its constants are those of its first path.
mp_job part_of(const Simulation& simulation, mp_job job, std::uint64_t scenario,
               std::uint64_t first, std::uint64_t count);

// A job's paths span this many entries of each of its rows, with the gaps between scenarios.
std::uint64_t entries_of(const mp_job& job);

// The observations that a job makes before its end.
std::uint64_t inner_times(const mp_job& job);

}  // namespace manypaths
