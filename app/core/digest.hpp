#pragma once

#include <cstdint>
#include <span>
#include <string>

#include <string_view>

namespace manypaths {

// In lower-case hexadecimal, as sha256sum prints it.
std::string sha256(std::string_view bytes);

// Sums of these do not depend on the order of the numbers.
std::uint64_t checksum(std::span<const double> numbers);

}  // namespace manypaths
