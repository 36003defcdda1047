#pragma once

#include <filesystem>
#include <string>

namespace manypaths {

// A text file that a user saved, as UTF-8 with \n line ends and no byte-order mark. It may be
// UTF-8, or the Unicode that such a mark names. One of more than `max_bytes` is refused.
std::string read_text_file(const std::filesystem::path& file, std::size_t max_bytes);

// Whether a piece of that text had bytes of another encoding, which became U+FFFD.
inline bool is_garbled(std::string_view text) {
  return text.find("\ufffd") != std::string_view::npos;
}

}  // namespace manypaths
