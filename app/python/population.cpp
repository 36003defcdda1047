#include "python/population.hpp"

#include "python/conversions.hpp"

namespace manypaths::python {
namespace {

using Paths = std::shared_ptr<Guarded<Population>>;

// A call of use(population), whose answer is a number or nothing.
std::shared_ptr<Call> call_plainly(const Paths& paths, auto use) {
  return Call::on(paths, [use = std::move(use)](Population& population, const Events& /*events*/,
                                                const std::stop_token& /*stop*/) {
    return [value = use(population)] { return nb::cast(value); };
  });
}

std::shared_ptr<Call> advance(const Paths& paths, std::uint64_t steps) {
  return Call::on(paths,
                  [=](Population& population, const Events& events, const std::stop_token& stop) {
                    population.advance(steps, stop, events.progress);
                    return [] { return nb::none(); };
                  });
}

std::shared_ptr<Call> observe(const Paths& paths, bool with_outputs) {
  return Call::on(paths, [=](Population& population, const auto&... /*rest*/) {
    return [seen = population.observe(with_outputs)]() mutable {
      const std::size_t count = seen.status.size();
      const Shape shape{seen.outputs.size() / count, count};
      return nb::make_tuple(to_array(std::move(seen.outputs), h5::Type::float64, shape),
                            to_array(std::move(seen.status), h5::Type::int8, {count}),
                            to_array(std::move(seen.steps_taken), h5::Type::int64, {count}));
    };
  });
}

std::shared_ptr<Call> read_state(const Paths& paths, std::uint64_t first, std::uint64_t rows) {
  return Call::on(paths, [=](Population& population, const auto&... /*rest*/) {
    return [values = population.read_state({first, rows}),
            shape = Shape{rows, population.paths()}]() mutable {
      return to_array(std::move(values), h5::Type::float64, shape);
    };
  });
}

std::shared_ptr<Call> share_state(const Paths& paths) {
  return Call::on(paths, [](Population& population, const auto&... /*rest*/) {
    const auto state = make_for_this_process<std::shared_ptr<double>>(population.share_state());
    const Shape shape{population.plan().state_rows(), population.paths()};
    const bool on_host = population.backend().uses_host_memory();
    const int device = on_host ? 0 : population.device();
    return [=] {
      return nb::ndarray<nb::array_api, double>(
                 state->get(), shape.size(), shape.data(), owner_of(state), nullptr,
                 nb::dtype<double>(), on_host ? nb::device::cpu::value : nb::device::cuda::value,
                 device)
          .cast();
    };
  });
}

// What does not change, and so can be read outside a call.
nb::dict facts_of(const Guarded<Population>& paths) {
  const Population& population = *paths.object;
  const Plan& plan = population.plan();
  nb::dict facts;
  facts["model"] = to_str(plan.model.plugin.name());
  facts["backend"] = to_str(population.backend().name());
  facts["device"] = to_str(population.backend().device());
  facts["device_number"] = population.device();
  facts["dt"] = plan.grid.dt;
  facts["seed"] = plan.noise.seed;
  facts["state_names"] = to_list(plan.model.state_names);
  facts["outputs"] = to_list(plan.outputs.column_names());
  facts["diagnostics"] = to_list(plan.notes);
  return facts;
}

}  // namespace

Call::Answer answer_with(std::unique_ptr<Population> population) {
  const Paths paths = make_for_this_process<Guarded<Population>>();
  paths->callers.reserve_stacks(population->plan().model.plugin.stack_bytes());
  paths->object = std::move(population);
  return [paths] { return nb::cast(paths); };
}

void bind_populations(nb::module_& module) {
  nb::class_<Guarded<Population>>(module, "Population")
      .def("facts", facts_of)
      .def("advance", advance)
      .def("observe", observe)
      .def("read_state", read_state)
      .def("share_state", share_state)
      .def("step",
           [](const Paths& paths) { return call_plainly(paths, std::mem_fn(&Population::step)); })
      .def("time",
           [](const Paths& paths) { return call_plainly(paths, std::mem_fn(&Population::time)); })
      .def("paths",
           [](const Paths& paths) { return call_plainly(paths, std::mem_fn(&Population::paths)); })
      .def("restart_stopped",
           [](const Paths& paths) {
             return call_plainly(paths, std::mem_fn(&Population::restart_stopped));
           })
      .def("write_state",
           [](const Paths& paths, std::uint64_t first, const GivenArray<double>& given) {
             return call_plainly(paths, [rows = Range{first, given.shape(0)},
                                         values = to_vector(given)](Population& population) {
               population.write_state(rows, values);
               return true;
             });
           })
      .def("select", [](const Paths& paths, const GivenArray<std::uint32_t>& given) {
        return call_plainly(paths, [indices = to_vector(given)](Population& population) {
          population.select(indices);
          return true;
        });
      });
}

}  // namespace manypaths::python
