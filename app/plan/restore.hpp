// From a result file back to its simulation.
#pragma once

#include "design/simulation.hpp"
#include "store/stored_result.hpp"

namespace manypaths {

// Refuses a source that neither made the file nor names the hash of the one that did. `name` is the
// model as the user knows it.
void check_source(const StoredResult& stored, std::string_view source, const std::string& name);

// Refuses a plugin that would not give the file's numbers.
Simulation restore_simulation(const StoredResult& stored, const Plugin& model);

// Turns the simulation of a whole file into one of more paths. If it missed its tolerance, they are
// the cap of a new search.
void lengthen(Simulation& simulation, std::uint64_t paths);

}  // namespace manypaths
