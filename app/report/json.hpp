#pragma once

#include <nlohmann/json.hpp>

#include <span>
#include <string>

namespace manypaths {

using Json = nlohmann::ordered_json;

// Numbers round-trip, and those that are not finite become null.
std::string to_text(const Json& json);

// A number, an array, or an array of rows, as the shape says.
Json nested(std::span<const double> values, std::span<const std::size_t> shape);

}  // namespace manypaths
