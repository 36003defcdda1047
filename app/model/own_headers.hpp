// The headers that a model includes, other than the system's and the SDK's. They go into its
// plugin. app/cmake/EmbedHeaders.cmake does the same for plugins that CMake builds.
#pragma once

#include <filesystem>
#include <string>

namespace manypaths {

// The C source that defines mp_model_headers, from the make rule that `g++ -MM` wrote for the
// model.
std::string embed_headers(const std::filesystem::path& source, const std::string& rule);

}  // namespace manypaths
