#pragma once

#include "exec/population.hpp"
#include "python/call.hpp"

namespace manypaths::python {

Call::Answer answer_with(std::unique_ptr<Population> population);

void bind_populations(nb::module_& module);

}  // namespace manypaths::python
