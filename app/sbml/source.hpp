// Writes the C++ source of a model that simulates a network.
#pragma once

#include "sbml/network.hpp"

namespace manypaths::sbml {

// The text depends on nothing but its arguments, so a result's hash of it holds on every machine.
std::string write_source(Network network, const std::string& name);

}  // namespace manypaths::sbml
