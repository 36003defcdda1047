#pragma once

#include "python/call.hpp"
#include "run/population.hpp"

namespace manypaths::python {

Call::Answer answer_with(std::unique_ptr<Population> population);

void bind_populations(nb::module_& module);

}  // namespace manypaths::python
