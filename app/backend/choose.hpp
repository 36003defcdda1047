#pragma once

#include <memory>
#include <string>

#include "backend/backend.hpp"

namespace manypaths {

struct ChosenBackend {
  std::unique_ptr<Backend> backend;
  std::string why_not_gpu;  // set when the automatic choice fell on the CPU
};

// The back end keeps a reference to the simulation.
ChosenBackend choose_backend(const Simulation& simulation, const Resources& resources);

}  // namespace manypaths
