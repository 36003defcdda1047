// Plugins compiled on demand, in a folder of the user's own.
//
// A build's fingerprint names a list of the files that it last read, and the fingerprint with those
// files' contents names the plugin. Both appear by rename, so concurrent runs and kills can at
// worst compile twice.
#pragma once

#include <functional>
#include <string>

#include <optional>
#include "model/compiler.hpp"
#include "model/plugin.hpp"

namespace manypaths {

struct CompileEvents {
  std::function<void()> starting;
  std::function<void(const std::string& messages)> finished;
};

// A file in the cache that holds this text, for a model that has no file of its own.
std::filesystem::path store_source(std::string_view text);

std::optional<Plugin> find_in_cache(const Compiler& compiler);

Plugin load_through_cache(const Compiler& compiler, const CompileEvents& events);

}  // namespace manypaths
