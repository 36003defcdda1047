// What a user has added to a result file: datasets, groups, links and attributes.
#pragma once

#include <filesystem>

#include "store/stored_result.hpp"

namespace manypaths {

// Copies them into the draft of the file that is to replace this one. The draft is not touched if
// there are none.
void copy_additions(const StoredResult& stored, const std::filesystem::path& draft);

}  // namespace manypaths
