// The commands that repeat a run, or one of its paths.
#pragma once

#include "cli/arguments.hpp"
#include "io/results.hpp"
#include "run/plan.hpp"

namespace manypaths {

// The model, and the options that fix the results, less those that choose the paths and the file.
// The seed is the one in use, and parameter files have become --set.
std::vector<std::string> repeatable_arguments(const Arguments& arguments, const Request& request,
                                              std::uint64_t seed);

std::string repeat_command_line(const Results& results);

// From those arguments.
std::string trace_command_line(const std::string& program,
                               const std::vector<std::string>& repeatable, std::uint64_t path,
                               std::size_t scenario);

}  // namespace manypaths
