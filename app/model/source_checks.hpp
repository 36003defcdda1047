// Mistakes that compile, and that make a model's numbers depend on more than its inputs. They are
// read from its source, so it does not matter how seldom a path comes to them.
#pragma once

#include <string>

#include "model/plugin.hpp"

namespace manypaths {

// Each gives the first such mistake, with its line and the remedy; empty if there is none.

// Two draws on demand whose order the compiler chooses.
std::string find_unordered_draws(const Plugin& plugin);

// A static variable in a path's function, which carries a value from one path to the next.
std::string find_static_variable(const Plugin& plugin);

}  // namespace manypaths
