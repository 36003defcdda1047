// From a command's MODEL to a plugin.
#pragma once

#include "backend/backend.hpp"
#include "backend/cuda/gpu.hpp"
#include "cli/arguments.hpp"
#include "compile/compiler.hpp"
#include "io/stored_result.hpp"
#include "run/plan.hpp"

namespace manypaths {

bool is_source(const std::string& model);

OptionGroup build_options();
BuildOptions read_build_options(const Arguments& arguments);

// A model's functions keep its parameters, state and outputs on the stack, however large they are.
void reserve_stacks_for(const Plugin& plugin);

// The model itself, unless the options ask for float32 code that it lacks. That is then compiled
// from a shipped model's source, which this gives; any other plugin is refused.
std::string with_singles_if_asked(const std::string& model, const BuildOptions& options);

// Machine code for this card, as BuildOptions writes it.
std::string architecture_of(const Gpu& gpu);

// A source is compiled, through the cache, for just the back end that these resources lead to.
Plugin load_model(const Arguments& arguments, const Resources& resources, const Request& request,
                  bool quiet = false);

inline const Option model_option{
    "model", "MODEL",
    "the file's model, if it is not a shipped one: its .cpp source or its plugin"};

// The simulation of a result file, with a shipped model or the one that --model names: nothing is
// compiled or loaded on the file's word. A run that is exempt from the same-bits guarantee gets its
// own back end.
Simulation load_stored_run(const Arguments& arguments, const StoredResult& stored,
                           Resources& resources, bool quiet);

// Builds in a new folder under `work`. If nvcc cannot be used, it warns and builds for the CPU.
Built build_as_far_as_possible(const std::filesystem::path& source, BuildOptions options,
                               const std::filesystem::path& work);

}  // namespace manypaths
