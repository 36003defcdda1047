// Shards into the file that one run would have written. No model is loaded.
#pragma once

#include <functional>
#include <stop_token>

#include "core/events.hpp"
#include "store/output_file.hpp"
#include "store/stored_result.hpp"

namespace manypaths {

using ResultOpener = std::function<StoredResult(const std::string& file)>;

// Refuses a shard that is missing, repeated, unfinished or of another run, before it writes
// anything.
Results merge_shards(const std::vector<std::string>& files, const ResultOpener& open,
                     OutputFile& output, const std::string& command_line, const Events& events,
                     const std::stop_token& stop);

}  // namespace manypaths
