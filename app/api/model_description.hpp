// A model's parameters, tables, state and outputs, for people and for programs.
#pragma once

#include "model/plugin.hpp"
#include "report/json.hpp"

namespace manypaths {

std::string model_text(const Plugin& plugin);
Json model_json(const Plugin& plugin);

}  // namespace manypaths
