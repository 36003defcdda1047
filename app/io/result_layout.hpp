// The datasets and attributes of a new result file.
#pragma once

#include <manypaths/math/basic.hpp>

#include <array>
#include <filesystem>
#include <map>

#include "io/results.hpp"
#include "plugin/simulation.hpp"

namespace manypaths {

inline constexpr int format_major = 1;
inline constexpr int format_minor = 0;

// Of the datasets that are filled in during the run.
using Offsets = std::map<std::string, std::uint64_t>;

Offsets lay_out(const std::filesystem::path& file, const Simulation& simulation,
                const Results& results);
double estimate_bytes(const Simulation& simulation, const Results& results);

// A count and its complement, so that a torn write shows.
inline std::array<std::uint64_t, 2> progress_record(std::uint64_t paths) { return {paths, ~paths}; }

// Sums of these do not depend on the order of the numbers, so reordered states keep theirs.
std::uint64_t checksum(std::span<const double> numbers);

}  // namespace manypaths
