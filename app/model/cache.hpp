// What is compiled on demand, in a folder of the user's own.
//
// A build's fingerprint names a list of the files that it last read, and the fingerprint with those
// files' contents names its product. Both appear by rename, so a kill leaves nothing half written.
// Processes that want the same build take turns, and all but the first find it made.
#pragma once

#include <functional>
#include <set>

#include "model/compiler.hpp"
#include "model/own_headers.hpp"

namespace manypaths {

struct CompileEvents {
  std::function<void()> starting = [] {};
  std::function<void(const std::string& messages)> finished = [](const std::string& /*text*/) {};
};

// Is handed a build's file, and the SHA-256 hashes of its inputs. It throws InputError if the file
// is damaged, and must not count on the file being there later.
using CacheReader =
    std::function<void(const std::filesystem::path& file, const std::set<std::string>& inputs)>;

// Returns false if the cache has no sound file of this build.
bool find_in_cache(const Compiler& compiler, const CacheReader& read);

void load_through_cache(const Compiler& compiler, const CompileEvents& events,
                        const CacheReader& read);

// A file in the cache that holds this text, for a model that has no file of its own.
std::filesystem::path store_source(std::string_view text);

// Stores a source and its headers in the cache. The source comes first in `files`.
std::filesystem::path store_sources(std::span<const Header> files);

// A short text that the user's later runs can recall under the same name; empty if there is none.
void remember(const std::string& name, std::string_view text);
std::string recall(const std::string& name);

// Adds to the account of this name, which all of the user's runs share, and gives its new total.
double add_to_account(const std::string& name, double amount);

}  // namespace manypaths
