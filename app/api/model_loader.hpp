// From a model's name to a plugin. A source is compiled on the way.
#pragma once

#include "core/events.hpp"
#include "design/simulation.hpp"
#include "device/cuda/gpu.hpp"
#include "model/compiler.hpp"
#include "spec/run_spec.hpp"
#include "store/stored_result.hpp"

namespace manypaths {

bool is_source(const std::string& model);

// The part of the options that a user chooses. Refuses it for a model that is already built.
BuildOptions build_options_for(const std::string& model, const RunSpec& spec);

// The model itself, unless the options ask for float32 code that it lacks. That is then compiled
// from a shipped model's source, which this gives; any other plugin is refused.
std::string with_singles_if_asked(const std::string& model, const BuildOptions& options);

// The features of the kernel that a source is compiled with for this spec.
std::uint64_t kernel_for(const RunSpec& spec);

// Machine code for this card, as BuildOptions writes it.
std::string architecture_of(const Gpu& gpu);

// A source is compiled, through the cache, for just the back end and the kernel that the spec
// needs.
Plugin load_model(const std::string& model, const RunSpec& spec, const Events& events);

// The model of a result file, which is a shipped one or the one that is `named`: nothing is
// compiled or loaded on the file's word. A run that is exempt from the same-bits guarantee gets its
// own back end.
Plugin load_stored_model(const StoredResult& stored, const std::optional<std::string>& named,
                         ResourceChoices& resources, const Events& events);

// Gives a simulation with an adjoint pass its code, which is compiled from the model's source or
// from that of a shipped model. `model` is its name, plugin or source.
void add_adjoint_code(Simulation& simulation, const std::string& model,
                      const ResourceChoices& resources, const Events& events);

// Builds in a new folder under `work`. If nvcc cannot be used, it warns and builds for the CPU.
Built build_as_far_as_possible(const std::filesystem::path& source, BuildOptions options,
                               const std::filesystem::path& work, const Events& events);

}  // namespace manypaths
