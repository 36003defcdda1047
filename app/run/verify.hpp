// Recomputes what a result file holds, and compares the bits.
#pragma once

#include "run/driver.hpp"

namespace manypaths {

struct Verdict {
  std::string difference;  // the first that was found; empty if there is none
  std::string backend;
  std::string device;
  std::uint64_t paths = 0;           // that were recomputed, of each scenario
  std::vector<std::string> checked;  // in words
  // The arrays of an older file that differ because this release has corrected them.
  std::vector<std::string> corrected;
};

// Recomputes about `sample` paths, spread over the file. If that is most of them, every number of
// the file is compared.
Verdict verify(const StoredResult& stored, Plan plan, const Resources& resources,
               std::uint64_t sample, const ProgressCallback& show_progress);

// As many as take a few seconds on one core.
std::uint64_t default_sample(const Plan& plan);

}  // namespace manypaths
