// Translates an SBML file into a model's source, by running the program of app/sbml.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace manypaths {

enum class Kinetics : std::uint8_t { exact, ode };
inline const std::vector<std::string> kinetics_names{"exact", "ode"};

bool is_sbml(const std::string& model);

// The model is exported as `name`, or else by its id.
std::string translate_sbml(const std::string& file, Kinetics kinetics,
                           const std::string& name = "");

}  // namespace manypaths
