// A pathwise derivative misses any jump of an output, and its error bar does not show that.
//
// An output can jump only at a branch, and even a rare jump's branch is tested on ordinary paths.
// So the search steers a path's noise, however far, until a branch goes the other way, and closes
// in on that point. If an output still differs across it, and the point moves with a parameter,
// then the pathwise derivative of that output by that parameter is wrong.
#pragma once

#include <map>

#include "methods/derivatives/method.hpp"
#include "run/trial.hpp"

namespace manypaths {

struct Jumps {
  // The typical size of the jumps, by {parameter or table, column}; 0 if a path fails across them.
  std::map<std::pair<std::string, std::size_t>, double> sizes;
  bool is_complete = true;  // or else any output may jump
};

// Searches every scenario. Unless it is `thorough`, it gives up where that would take long.
Jumps find_jumps(const Trial& trial, bool thorough);

}  // namespace manypaths
