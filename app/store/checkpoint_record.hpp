// A checkpoint as the bytes that a result file holds: the fields of format 1.0, which never change,
// and then tagged sections for all that has been added since.
#pragma once

#include <string>
#include <string_view>

#include "store/checkpoint.hpp"

namespace manypaths {

std::string encode_checkpoint(const Progress& progress);

// Throws MalformedBytes. A section of a later version is passed over, unless it is marked as
// essential; then the record is refused.
Progress decode_checkpoint(std::string_view record);

}  // namespace manypaths
