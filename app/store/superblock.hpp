// The end address in an HDF5 file's superblock, as section II.A of the format's specification has
// it. Whenever the library closes a file that it could write to, it cuts the file there.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace manypaths::h5 {

inline constexpr std::uint64_t superblock_bytes = 48;

// Returns nothing unless the bytes are an intact superblock of version 2 or 3, as the writer makes
// them.
std::optional<std::uint64_t> end_address(std::string_view superblock);

std::string with_end_address(std::string superblock, std::uint64_t end);

}  // namespace manypaths::h5
