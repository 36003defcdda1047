// Rebuilds a run's plan from its result file.
#pragma once

#include "device/backend.hpp"
#include "plan/plan.hpp"
#include "store/stored_result.hpp"

namespace manypaths {

// Refuses a source that neither made the file nor names the hash of the one that did. `name` is the
// model as the user knows it.
void check_source(const StoredResult& stored, std::string_view source, const std::string& name);

// Refuses a plugin that would not give the file's numbers.
Plan restore_plan(const StoredResult& stored, const Plugin& model, const Resources& resources);

// The plan of a whole file, with more paths. If it missed its goal, they are the cap of a new
// search.
Plan lengthened(Plan plan, std::uint64_t paths);

}  // namespace manypaths
