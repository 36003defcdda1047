#pragma once

#include <filesystem>
#include <string>

namespace manypaths {

// A text file that a user saved, as UTF-8 with \n line ends and no byte-order mark. It may be
// UTF-8, UTF-16, UTF-32 or Windows-1252. One of more than `most_bytes` is refused.
std::string read_text_file(const std::filesystem::path& file, std::size_t most_bytes);

}  // namespace manypaths
