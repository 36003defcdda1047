#include "python/labelled.hpp"

#include "core/time_reader.hpp"
#include "input/cf_times.hpp"
#include "input/cf_values.hpp"
#include "input/labelled_matrix.hpp"
#include "input/labelled_table.hpp"

namespace manypaths::python {
namespace {

using Texts = std::vector<std::string>;

ElementType element_type_of(nb::handle dtype) {
  const char kind = nb::cast<std::string>(dtype.attr("kind")).at(0);
  return {kind == 'b' ? 'u' : kind, nb::cast<std::size_t>(dtype.attr("itemsize"))};
}

// An attribute is text, or an array of float64 with the type that it had.
StoredVariable stored_variable_of(const nb::object& given) {
  StoredVariable variable;
  variable.name = nb::cast<std::string>(given.attr("name"));
  variable.shape = nb::cast<Shape>(given.attr("values").attr("shape"));
  for (const std::string& dimension : nb::cast<Texts>(given.attr("dimensions"))) {
    variable.dimensions.push_back({dimension});
  }
  variable.type = element_type_of(given.attr("values").attr("dtype"));
  variable.has_default_fill = nb::cast<bool>(given.attr("has_default_fill"));
  if (const nb::object stored = given.attr("stored_type"); !stored.is_none()) {
    variable.unpacked_type = std::exchange(variable.type, element_type_of(stored));
  }
  for (const auto& [key, value] : nb::cast<nb::dict>(given.attr("attributes"))) {
    const auto name = nb::cast<std::string>(key);
    if (nb::isinstance<nb::str>(value)) {
      variable.set_text(name, nb::cast<std::string>(value));
    } else {
      variable.attributes[name] = {element_type_of(value.attr("dtype")),
                                   nb::cast<std::vector<double>>(value.attr("tolist")()), ""};
    }
  }
  variable.read_numbers = [given, shape = variable.shape](const TableValues& values) {
    given.attr("copy_into")(
        nb::ndarray<nb::numpy>(values.data(), shape.size(), shape.data(),
                               owner_of(std::make_shared<TableValues>(values)), nullptr,
                               values.is_float() ? nb::dtype<float>() : nb::dtype<double>())
            .cast());
  };
  variable.read_texts = [given] { return nb::cast<Texts>(given.attr("values").attr("tolist")()); };
  return variable;
}

}  // namespace

void set_table(RunSpec& spec, const std::string& name, const nb::dict& declared,
               const nb::sequence& variables, const std::string& today, double time_unit) {
  TableRequest request{name, nb::cast<std::string>(declared["units"]), {}};
  const auto axis_units = nb::cast<Texts>(declared["axis_units"]);
  for (const std::string& axis : nb::cast<Texts>(declared["axes"])) {
    request.axes.push_back({axis, axis_units.at(request.axes.size())});
  }
  VariableSet set{"the table " + name, false, {}, {}};
  for (const nb::handle variable : variables) {
    set.variables.push_back(stored_variable_of(nb::borrow(variable)));
  }
  spec.tables[name] =
      decode_table(set, set.variables.at(0), {}, request, {today, time_unit}, spec.notes);
}

nb::object decoded_array(const nb::object& variable, const std::string& what) {
  const StoredVariable stored = stored_variable_of(variable);
  return to_array(decode_values(stored, what).in_order(), h5::Type::float64, stored.shape);
}

nb::object decoded_times(RunSpec& spec, const nb::object& variable, const std::string& what,
                         const std::string& today, double time_unit) {
  const StoredVariable stored = stored_variable_of(variable);
  return to_array(decode_times(stored, what, {today, time_unit}, spec.notes), h5::Type::float64,
                  stored.shape);
}

std::vector<double> read_times(RunSpec& spec, const std::vector<std::string>& texts,
                               const std::string& what, const std::string& today,
                               double time_unit) {
  TimeReader reader({today, time_unit}, what);
  std::vector<double> times(texts.size());
  for (std::size_t row = 0; row < texts.size(); ++row) {
    times[row] = reader.from_text(texts[row], fmt::format("row {} of {}", row, what));
  }
  reader.report(spec.notes);
  return times;
}

std::optional<std::vector<std::vector<double>>> aligned_columns(
    RunSpec& spec, std::vector<std::vector<double>> rows, const std::vector<std::string>& down,
    const std::vector<std::string>& across, const std::string& what) {
  return align_columns(rows, down, across, what, spec.notes) ? std::optional(std::move(rows))
                                                             : std::nullopt;
}

}  // namespace manypaths::python
