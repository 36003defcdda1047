#include "model/own_headers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/files.hpp"
#include "core/text.hpp"
#include "model/catalog.hpp"

namespace manypaths {
namespace {

namespace fs = std::filesystem;

// Returns the file's name relative to the folder, or an empty one if it lies elsewhere.
fs::path name_under(const fs::path& folder, const fs::path& file) {
  const fs::path name = file.lexically_relative(folder);
  return name.string().starts_with("../") ? fs::path() : name;
}

std::string c_literal(std::string_view bytes) {
  std::string literal;
  for (const unsigned char byte : bytes) {
    literal += fmt::format("\\x{:02x}", byte);
  }
  return '"' + literal + '"';
}

struct Include {
  fs::path path;  // from the source's folder
  bool is_quoted;
};

// Lists the includes of the file that lies at `place`, but for any with an absolute path.
std::vector<Include> includes_of(std::string_view text, const fs::path& place) {
  std::vector<Include> includes;
  for (const std::string_view directive : directives_of(text)) {
    const std::size_t first = directive.find_first_of("\"<") + 1;
    const std::size_t end = directive.find_first_of("\">", first);
    if (directive.starts_with("include") && first > 0 && end != std::string_view::npos &&
        directive[first] != '/') {
      const bool is_quoted = directive[end] == '"';
      const fs::path from = is_quoted ? place.parent_path() : "";
      includes.push_back(
          {(from / directive.substr(first, end - first)).lexically_normal(), is_quoted});
    }
  }
  return includes;
}

// The header of this path, or else one that is known only by the path's file name.
const Header* find_header(std::span<const Header> headers, const fs::path& path) {
  for (const fs::path& name : {path, path.filename()}) {
    for (const Header& header : headers) {
      if (fs::path(header.name).lexically_normal() == name) {
        return &header;
      }
    }
  }
  return nullptr;
}

}  // namespace

std::vector<std::string_view> directives_of(std::string_view text) {
  std::vector<std::string_view> directives;
  for (const std::string_view line : split(text, '\n')) {
    if (trim(line).starts_with('#')) {
      directives.push_back(trim(trim(line).substr(1)));
    }
  }
  return directives;
}

std::string attachments_source(const ModelSource& source, std::span<const fs::path> included) {
  const fs::path sdk = fs::weakly_canonical(installation_folder() / "include/manypaths");
  std::set<fs::path> seen{fs::weakly_canonical(source.file)};
  std::string bytes;
  for (const fs::path& header : included) {
    const fs::path real = fs::weakly_canonical(header);
    if (name_under(sdk, real).empty() && seen.insert(real).second) {
      const fs::path name = name_under(source.file.parent_path(), header);
      bytes += (name.empty() ? header.filename() : name).string() + '\0' + read_file(header) + '\0';
    }
  }
  return fmt::format(
      "#include <manypaths/extensions.h>\n"
      "static const char bytes[] = {};\n"
      "const mp_headers mp_model_headers = {{bytes, sizeof bytes - 1}};\n"
      "const char mp_model_definitions[] = {};\n",
      c_literal(bytes), c_literal(source.definitions));
}

std::vector<Header> read_quoted_includes(const fs::path& source) {
  std::vector<Header> files{{source.filename(), read_file(source)}};
  for (std::size_t i = 0; i < files.size(); ++i) {
    for (const auto& [path, is_quoted] : includes_of(files[i].text, files[i].name)) {
      if (is_quoted && std::ranges::count(files, path.string(), &Header::name) == 0) {
        if (std::optional<std::string> text = try_read_file(source.parent_path() / path)) {
          files.push_back({path, std::move(*text)});
        }
      }
    }
  }
  return files;
}

fs::path unpack(std::span<const Header> files, const fs::path& folder) {
  constexpr std::size_t max_places = 4096;
  std::vector<std::pair<fs::path, const Header*>> places{
      {fs::path(files[0].name).filename(), files.data()}};
  std::ptrdiff_t depth = 0;  // of the source, so that no ../ leaves the folder
  for (std::size_t i = 0; i < std::min(places.size(), max_places); ++i) {
    for (const Include& include : includes_of(places[i].second->text, places[i].first)) {
      const Header* header = find_header(files.subspan(1), include.path);
      if (header != nullptr && !include.path.string().starts_with("manypaths/") &&
          std::ranges::count(places, include.path, &decltype(places)::value_type::first) == 0) {
        places.emplace_back(include.path, header);
        depth = std::max(depth, std::count(include.path.begin(), include.path.end(), ".."));
      }
    }
  }
  fs::path home = folder;
  for (; depth > 0; --depth) {
    home /= "_";
  }
  // A header with two places is one file, as #pragma once needs.
  std::map<const Header*, fs::path> written;
  for (const auto& [place, header] : places) {
    const fs::path file = (home / place).lexically_normal();
    fs::create_directories(file.parent_path());
    if (const auto [first, is_new] = written.emplace(header, file); is_new) {
      write_file(file, header->text);
    } else {
      fs::create_symlink(first->second.lexically_relative(file.parent_path()), file);
    }
  }
  return home / places[0].first;
}

}  // namespace manypaths
