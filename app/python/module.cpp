// The extension module: sessions and their specs. manypaths/lib/_engine.pyi has its types.
#include "api/model_description.hpp"
#include "core/config.hpp"
#include "core/errors.hpp"
#include "core/times.hpp"
#include "input/binary_array.hpp"
#include "input/coordinates.hpp"
#include "input/named_columns.hpp"
#include "input/table_columns.hpp"
#include "model/cache.hpp"
#include "model/catalog.hpp"
#include "plan/option_table.hpp"
#include "python/conversions.hpp"
#include "python/keywords.hpp"
#include "python/labelled.hpp"
#include "python/population.hpp"
#include "python/result.hpp"

namespace manypaths::python {
namespace {

namespace fs = std::filesystem;
using Engine = std::shared_ptr<Guarded<Session>>;
using Names = std::vector<std::string>;

nb::list list_fields() {
  constexpr std::array kinds{"flag", "count", "real", "text", "list"};
  nb::list fields;
  for (const RunOption& field : run_options()) {
    fields.append(nb::make_tuple(keyword_of(field.name), field.name,
                                 kinds.at(static_cast<std::size_t>(field.codec.kind)), field.value,
                                 with_keywords(field.help), field.commands));
  }
  return fields;
}

// Each item is an int, a float or bytes.
void set_option(RunSpec& spec, const std::string& option, const nb::list& items,
                const nb::bytes& name) {
  OptionValue value{{}, {name.c_str(), name.size()}};
  for (const nb::handle item : items) {
    if (nb::isinstance<nb::bytes>(item)) {
      const auto text = nb::borrow<nb::bytes>(item);
      value.items.emplace_back(std::string(text.c_str(), text.size()));
    } else if (nb::isinstance<nb::float_>(item)) {
      value.items.emplace_back(nb::cast<double>(item));
    } else {
      value.items.emplace_back(nb::cast<std::uint64_t>(item));
    }
  }
  spec.set(option, value);
}

void set_rows(RunSpec& spec, const std::string& option, Names names,
              const GivenArray<double>& values, Names labels) {
  spec.arrays[option] = ParameterTable{std::move(names),  to_vector(values), values.shape(0),
                                       std::move(labels), "--" + option,     {}};
}

void bind_specs(nb::module_& module) {
  nb::class_<RunSpec>(module, "Spec")
      .def(nb::init<>())
      .def("set", set_option)
      .def("choose_command",
           [](RunSpec& spec, const std::string& name) { spec.methods.choose_command(name); })
      .def("set_rows", set_rows)
      .def("note_skipped_columns",
           [](RunSpec& spec, const std::string& origin, const Names& names) {
             note_skipped_columns(origin, names, spec.notes);
           })
      .def(
          "add_parameter",
          [](RunSpec& spec, std::string name, std::vector<std::vector<double>> rows, bool is_list) {
            spec.parameters.push_back({std::move(name), std::move(rows), "--set", is_list});
          })
      .def("set_table", set_table)
      .def("decode_times", decoded_times)
      .def("read_times", read_times)
      .def("align_columns", aligned_columns)
      .def("continue_from",
           [](RunSpec& spec, const Result& result) { spec.saved_states = result.saved_states(); });
}

// What Python passes for a run's file.
struct Output {
  fs::path file;
  bool force;
  double checkpoint_seconds;

  [[nodiscard]] RunCall call(const std::string& function, const Events& events,
                             const std::stop_token& stop) const {
    return {file,   force, checkpoint_seconds, fmt::format("{}, from Python", function),
            events, stop};
  }
};

std::shared_ptr<Call> run(const Engine& engine, const fs::path& model, RunSpec& spec,
                          const Output& output) {
  return Call::on(engine, [=, spec = std::move(spec)](Session& session, const Events& events,
                                                      const std::stop_token& stop) mutable {
    const RunCall call = output.call("Model." + spec.methods.command(), events, stop);
    RunResult done = session.run(model, std::move(spec), call);
    return answer_with(output.file.empty() ? std::make_shared<Result>(std::move(done))
                                           : std::make_shared<Result>(output.file));
  });
}

std::shared_ptr<Call> resume(const Engine& engine, const std::optional<fs::path>& model,
                             const RunSpec& spec, const Output& output) {
  return Call::on(engine, [=](Session& session, const Events& events, const std::stop_token& stop) {
    for (const RunOption& field : run_options()) {
      if (field.role != OptionRole::nothing && field.name != "paths" && spec.has(field.name)) {
        refuse("resume takes --{} from the file", field.name);
      }
    }
    session.resume(model, spec.has("paths") ? std::optional(spec.sampling.paths) : std::nullopt,
                   spec.resources, output.call("manypaths.resume", events, stop),
                   [](const std::string& file) { return StoredResult(file); });
    return answer_with(std::make_shared<Result>(output.file));
  });
}

std::shared_ptr<Call> start(const Engine& engine, const fs::path& model, RunSpec& spec) {
  return Call::on(engine, [=, spec = std::move(spec)](Session& session, const Events& events,
                                                      const std::stop_token& /*stop*/) mutable {
    return answer_with(session.start(model, std::move(spec), events));
  });
}

std::shared_ptr<Call> describe(const Engine& engine, const fs::path& model, const RunSpec& spec) {
  return Call::on(engine, [=](Session& session, const Events& events, const auto& /*stop*/) {
    RunSpec loading = spec;
    loading.awaits_parameters = true;
    const Plugin plugin = session.load(model, loading, events);
    Names numbers;
    std::ranges::transform(all_elements(plugin.state()), std::back_inserter(numbers),
                           &Element::name);
    return [json = to_text(model_json(plugin)), text = model_text(plugin), numbers] {
      return nb::make_tuple(to_str(json), to_str(text), to_list(numbers));
    };
  });
}

// Refuses a file that no kinetics can run, without compiling it.
std::shared_ptr<Call> check_sbml(const Engine& engine, const fs::path& model) {
  return Call::on(engine, [=](auto&... /*all*/) {
    translate_sbml(model, Kinetics::ode);
    return [] { return nb::none(); };
  });
}

std::shared_ptr<Call> read_dataset(const Engine& engine, const Result& handle,
                                   const std::string& name, int type_number, const Shape& shape) {
  return Call::on(engine, [=, result = handle.shared_from_this()](auto&... /*all*/) {
    const auto type = static_cast<h5::Type>(type_number);
    const std::shared_ptr<void> memory =
        std::make_unique_for_overwrite<char[]>(bytes_of(type, shape));
    result->file.value().reader().read_all(name, type, {shape.begin(), shape.end()}, memory.get());
    return [=] { return to_array(memory, type, shape); };
  });
}

void bind_sessions(nb::module_& module) {
  nb::class_<Output>(module, "Output").def(nb::init<fs::path, bool, double>());
  nb::class_<Guarded<Session>>(module, "Session")
      .def("run", run)
      .def("resume", resume, nb::arg().none(), nb::arg(), nb::arg())
      .def("start", start)
      .def("describe", describe)
      .def("check_sbml", check_sbml)
      .def("read_dataset", read_dataset)
      .def("open", [](const Engine& engine, const fs::path& file) {
        return Call::on(
            engine, [=](auto&... /*all*/) { return answer_with(std::make_shared<Result>(file)); });
      });
  module.def("new_session", [] {
    const Engine engine = make_for_this_process<Guarded<Session>>();
    engine->object = std::make_unique<Session>();
    return engine;
  });
}

// A refusal has a message, details, and whether a compiler gave them.
void bind_errors(nb::module_& module) {
  const auto translate = [](const std::exception_ptr& error, void* refusal) {
    try {
      std::rethrow_exception(error);
    } catch (const InputError& input) {
      const bool is_of_compiler =
          std::string_view(input.what()).find("does not compile") != std::string::npos;
      const std::string message = is_of_compiler ? input.what() : with_keywords(input.what());
      PyErr_SetObject(
          static_cast<PyObject*>(refusal),
          nb::make_tuple(to_str(message), to_str(input.details()), is_of_compiler).ptr());
    } catch (const std::runtime_error& failure) {
      PyErr_SetObject(PyExc_RuntimeError, to_str(failure.what()).ptr());
    }
  };
  PyObject* refusal = PyErr_NewException("manypaths.lib._engine.Refusal", nullptr, nullptr);
  module.attr("Refusal") = nb::handle(refusal);
  nb::register_exception_translator(translate, refusal);
}

void bind_module(nb::module_& module) {
  // HDF5's exit handler crashes after a failed write. A wheel has a copy of HDF5 to itself.
  H5dont_atexit();
  nb::set_leak_warnings(false);
  module.def("with_keywords", [](const std::string& sentence) { return with_keywords(sentence); });
  bind_errors(module);
  bind_calls(module);
  bind_results(module);
  bind_populations(module);
  bind_specs(module);
  bind_sessions(module);
  module.attr("version") = program_version;
  module.def("fields", list_fields);
  module.def("is_same_axis", is_same_axis);
  module.def("is_time_axis", is_time_axis);
  module.def("is_written_time", [](const std::string& text) { return is_written_time(text); });
  module.def("is_date", [](const std::string& text) { return read_date(text).has_value(); });
  module.def("is_hdf5", [](const fs::path& file) { return kind_of(file) == FileKind::hdf5; });
  module.def("unnamed_dimension", unnamed_dimension);
  module.def("decode_values", decoded_array);
  module.attr("decoded_attributes") =
      to_list(Names(decoded_attributes.begin(), decoded_attributes.end()));
  module.def("installation_folder", installation_folder);
  module.def("store_source", [](const std::string& text) { return store_source(text); });
  module.def("is_sbml", [](const fs::path& model) { return is_sbml(model); });
  module.def("installed_models", [] {
    Names names;
    for (const auto& [name, file] : installed_plugins()) {
      names.push_back(name);
    }
    return to_list(names);
  });
}

}  // namespace
}  // namespace manypaths::python

// NOLINTNEXTLINE: the macro's own code.
NB_MODULE(_engine, module) { manypaths::python::bind_module(module); }
