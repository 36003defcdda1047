// Calls a model's prepare for each step size of a run, with what it may know of that run.
#pragma once

#include "design/packing.hpp"

namespace manypaths {

class Preparer {
 public:
  // The plugin is the simulation's own, or the same model in another precision. It keeps a
  // reference to both.
  Preparer(const Simulation& simulation, const Plugin& plugin);
  Preparer(const Preparer&) = delete;
  Preparer& operator=(const Preparer&) = delete;
  ~Preparer() = default;

  // One row of constants.
  Constants operator()(const Parameters& parameters, Notices* notices = nullptr) const;

  // For a plugin with MP_EXTENSION_ADJOINT: a letter for each 8 bytes of the constants.
  [[nodiscard]] std::string find_layout(const Parameters& parameters) const;

 private:
  const Plugin& plugin_;
  std::vector<double> step_sizes_;
  PackedTables tables_;
  std::vector<mp_grid> grids_;
  std::vector<mp_event_times> events_;
  mp_job job_{};
  mp_run run_{};
};

}  // namespace manypaths
