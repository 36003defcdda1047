// The sources that the shipped models had in earlier releases. Results record their source's hash,
// and those of an earlier source still verify, resume and merge wherever it gave today's numbers.
#pragma once

#include <string>
#include <vector>

#include "model/parameters.hpp"

namespace manypaths {

// The SHA-256 hashes of those that give this plugin's bits for these parameters, step size and run.
// There are none unless its source is a shipped model's.
std::vector<const char*> matching_earlier_sources(const Plugin& plugin,
                                                  const Parameters& parameters, double dt,
                                                  double horizon);

// Whether the hash is that of an earlier source of the shipped model with this source.
bool is_earlier_source(std::string_view hash, std::string_view source);

}  // namespace manypaths
