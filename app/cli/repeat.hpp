// The commands that repeat a run, or one of its paths.
#pragma once

#include "stats/results.hpp"

namespace manypaths {

std::string repeat_command_line(const Results& results);

// `repeatable` are the words of repeatable_arguments.
std::string trace_command_line(const std::string& program,
                               const std::vector<std::string>& repeatable, std::uint64_t path,
                               std::size_t scenario);

}  // namespace manypaths
