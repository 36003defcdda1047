// The datasets and attributes of a new result file.
#pragma once

#include <array>
#include <filesystem>

#include "stats/results.hpp"
#include "store/layout_writer.hpp"

namespace manypaths {

inline constexpr int format_major = 1;
inline constexpr int format_minor = 2;

// The room for the reasons of the first failed paths, a line each.
inline constexpr std::uint64_t failure_reason_bytes = 3000;

// `totals_bytes` is the room for the record from which the run can be extended or merged.
void lay_out(LayoutWriter& writer, const Results& results, std::uint64_t totals_bytes);
void lay_out(const std::filesystem::path& file, const Results& results, std::uint64_t totals_bytes);
double estimate_bytes(const Results& results);

// A count and its complement, so that a torn write shows.
inline std::array<std::uint64_t, 2> progress_record(std::uint64_t paths) { return {paths, ~paths}; }

}  // namespace manypaths
