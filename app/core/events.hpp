// What a run tells its caller on the way. The engine itself prints nothing.
#pragma once

#include <functional>
#include <string>

namespace manypaths {

// How far a run is, in path-steps. `all` is 0 if the run's length is not known.
struct ProgressReport {
  double at_start;
  double settled;
  double all;
};
using ProgressCallback = std::function<void(const ProgressReport&)>;

struct Events {
  using Listener = std::function<void(const std::string&)>;

  Listener note = [](const std::string& /*line*/) {};    // on how the run is carried out
  Listener advice = [](const std::string& /*line*/) {};  // on how it could be faster
  Listener alert = [](const std::string& /*line*/) {};   // of lost work
  Listener compiler_output = [](const std::string& /*text*/) {};
  // This is called about ten times a second.
  ProgressCallback progress = [](const ProgressReport& /*progress*/) {};
  std::function<void()> computing = [] {};  // the checks are over, and there will be work to save
  std::function<void(bool)> resumable = [](bool /*now*/) {
  };  // whether a partial file could be resumed
};

}  // namespace manypaths
