#pragma once

#include <nlohmann/json.hpp>

#include <string>

#include "plugin/parameters.hpp"

namespace manypaths {

using Json = nlohmann::ordered_json;

// Numbers round-trip, and those that are not finite become null.
std::string to_text(const Json& json);

// A number, an array, or an array of rows.
Json parameter_json(const Field& field, const Parameters& parameters);

}  // namespace manypaths
