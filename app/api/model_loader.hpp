// Turns a model's name into a plugin. A source is compiled on the way, and so is a plugin of
// another release, or one that lacks the run's precision.
#pragma once

#include "core/events.hpp"
#include "device/cuda/gpu.hpp"
#include "model/build_options.hpp"
#include "plan/plan.hpp"
#include "plan/run_spec.hpp"
#include "store/stored_result.hpp"

namespace manypaths {

// Whether it names a file to compile, which is C++ or SBML.
bool is_source(const std::string& model);

// Returns the model's C++ source. An SBML file is translated, and the result is kept in the cache.
ModelSource source_of(const std::string& model, Kinetics kinetics);

// The part of the options that a user chooses. Refuses it for a model that is already built.
BuildOptions build_options_for(const std::string& model, const RunSpec& spec);

// The kernel that the spec alone suggests for this MP_CODE_ number, still without its
// architectures.
KernelShape likely_kernel(const ModelSource& source, const RunSpec& spec, int code);

Plugin load_model(const std::string& model, const RunSpec& spec, const Events& events);

// The model of a result file, which is a shipped one or the one that is `named`: nothing is
// compiled or loaded on the file's word. A run that is exempt from the same-bits guarantee gets its
// own back end.
Plugin load_stored_model(const StoredResult& stored, const std::optional<std::string>& named,
                         ResourceChoices& resources, const Events& events);

// Compiles what the plan's methods need beyond the model's usual code.
Plan with_methods_code(Plan plan, const Resources& resources, const Events& events);

}  // namespace manypaths
