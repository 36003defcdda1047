// Which options go with which of the methods run, filter and split.
#pragma once

#include "spec/fields.hpp"

namespace manypaths {

// Empty if the method takes the option.
std::string why_method_refuses(const std::string& method, const SpecField& field);

// Refuses options that the spec's method does not take, and sets its defaults.
void complete_method(RunSpec& spec);

}  // namespace manypaths
