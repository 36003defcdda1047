// A model's own headers: into a plugin, and out of it again.
#pragma once

#include <span>

#include "model/build_options.hpp"

namespace manypaths {

// A header's name is its path from the source's folder, or else its file name.
struct Header {
  std::string name;
  std::string text;

  bool operator==(const Header&) const = default;
};

// A C source that defines a plugin's mp_model_headers and mp_model_definitions. `included` are the
// files that the model includes, but for the system's. EmbedHeaders.cmake does the same.
std::string attachments_source(const ModelSource& source,
                               std::span<const std::filesystem::path> included);

// The source, and then the files that it reaches through #include "...", by their paths from it.
std::vector<Header> read_quoted_includes(const std::filesystem::path& source);

// Writes the first file, a source, into the folder, and the others where its #include lines look
// for them. Those in <> go beside the source, whose path is returned.
std::filesystem::path unpack(std::span<const Header> files, const std::filesystem::path& folder);

// The preprocessor's directives in a text, each without its #.
std::vector<std::string_view> directives_of(std::string_view text);

}  // namespace manypaths
