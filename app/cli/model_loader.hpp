// From a command's MODEL to a plugin.
#pragma once

#include "backend/backend.hpp"
#include "backend/cuda/gpu.hpp"
#include "cli/arguments.hpp"
#include "compile/compiler.hpp"
#include "run/plan.hpp"

namespace manypaths {

bool is_source(const std::string& model);

OptionGroup build_options();
BuildOptions read_build_options(const Arguments& arguments);

// Machine code for this card, as BuildOptions writes it.
std::string architecture_of(const Gpu& gpu);

// A source is compiled, through the cache, for just the back end that these resources lead to.
Plugin load_model(const Arguments& arguments, const Resources& resources, const Request& request);

}  // namespace manypaths
