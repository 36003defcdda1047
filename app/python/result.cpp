#include "python/result.hpp"

#include "core/errors.hpp"
#include "python/conversions.hpp"
#include "report/report.hpp"
#include "stats/failures.hpp"
#include "stats/warnings.hpp"
#include "store/result_layout.hpp"

namespace manypaths::python {
namespace {

// Lists what a result's file holds, or would hold. A dataset is its dimensions, shape, type,
// attributes, and its values if it is text or small.
class Contents final : public LayoutWriter {
 public:
  explicit Contents(const Result& result)
      : reader_(result.file ? &result.file->reader() : nullptr) {}

  nb::dict attributes;
  nb::dict datasets;

  void attribute(const char* name, const std::string& value) override {
    if (is_stored(name)) {
      attributes[name] = to_str(reader_ != nullptr ? reader_->text(name) : value);
    }
  }
  void attribute(const char* name, std::uint64_t value) override {
    if (is_stored(name)) {
      attributes[name] = reader_ != nullptr ? reader_->count(name) : value;
    }
  }
  void attribute(const char* name, double value) override { attributes[name] = value; }
  void attribute(const char* name, const std::string& value, const std::string& on) override {
    if (datasets.contains(to_str(on)) && is_stored(name, on)) {
      datasets[to_str(on)][3][name] = to_str(reader_ != nullptr ? reader_->text(name, on) : value);
    }
  }
  void group(const std::string& /*name*/) override {}
  void dimension(const std::string& name, std::uint64_t length) override {
    lengths_[name] = length;
  }
  void coordinate(const std::string& name, const std::vector<std::string>& labels) override {
    dimension(name, labels.size());
    text_dataset(name, name, labels);
  }
  void coordinate(const std::string& name, h5::Type type, std::uint64_t length,
                  const void* values) override {
    dimension(name, length);
    add_numbers(name, type, {name}, values);
  }
  [[nodiscard]] bool has_dimension(const std::string& name) const override {
    return lengths_.contains(name);
  }
  void text_dataset(const std::string& name, const std::string& dimension,
                    const std::vector<std::string>& labels) override {
    add(name, {dimension}, nb::none(), to_list(labels));
  }
  void dataset(const std::string& name, h5::Type type, const Dimensions& dimensions,
               const std::string& description, const void* values) override {
    add_numbers(name, type, dimensions, values);
    attribute("description", description, name);
  }

 private:
  // An older file lacks what later formats added.
  [[nodiscard]] bool is_stored(const char* attribute, const std::string& on = "/") const {
    return reader_ == nullptr || reader_->has_attribute(attribute, on);
  }

  [[nodiscard]] Shape shape_of(const Dimensions& dimensions) const {
    Shape shape(dimensions.size());
    std::ranges::transform(dimensions, shape.begin(),
                           [&](const std::string& name) { return lengths_.at(name); });
    return shape;
  }

  void add(const std::string& name, const Dimensions& dimensions, nb::handle type,
           nb::handle values) {
    if (reader_ != nullptr ? reader_->has(name) : !name.starts_with("resume/")) {
      datasets[to_str(name)] =
          nb::make_tuple(to_list(dimensions), shape_of(dimensions), type, nb::dict(), values);
    }
  }

  void add_numbers(const std::string& name, h5::Type type, const Dimensions& dimensions,
                   const void* values) {
    nb::object copy = nb::none();
    if (values != nullptr && reader_ == nullptr) {
      const Shape shape = shape_of(dimensions);
      const auto* bytes = static_cast<const char*>(values);
      copy = to_array(std::vector(bytes, bytes + bytes_of(type, shape)), type, shape);
    }
    add(name, dimensions, nb::int_(static_cast<int>(type)), copy);
  }

  const h5::Reader* reader_;
  std::map<std::string, std::size_t> lengths_;
};

nb::tuple contents_of(const Result& result) {
  Contents contents(result);
  lay_out(contents, result.results(),
          result.file ? result.file->reader().shape("resume/totals").at(0) : 0);
  return nb::make_tuple(contents.attributes, contents.datasets);
}

// A dataset that a run in memory has filled in, or None. Only counts are copied, since the engine
// has them as doubles.
nb::object computed_array(const std::shared_ptr<Result>& result, const std::string& name) {
  auto& [results, paths, has_written] = result->in_memory;
  if (result->file) {
    return nb::none();
  }
  if (results.has(name)) {
    const ArraySchema& schema = results.schema_of(name);
    std::vector<double>& values = results.arrays.at(name);
    return schema.is_count
               ? to_array(std::vector<std::int64_t>(values.begin(), values.end()), h5::Type::int64,
                          results.shape(schema))
               : to_array({result, values.data()}, h5::Type::float64, results.shape(schema));
  }
  if (const auto found = paths.datasets.find(name); found != paths.datasets.end()) {
    auto& [layout, bytes] = found->second;
    Shape shape(layout.leading.begin(), layout.leading.end());
    shape.push_back(layout.paths.count);
    return to_array({result, bytes.data()}, layout.type, shape);
  }
  if (name == "progress") {
    const auto record = progress_record(results.paths());
    return to_array(std::vector(record.begin(), record.end()), h5::Type::uint64, {record.size()});
  }
  return name == "state_checksum" && results.plan.outputs.saves_state
             ? to_array(std::vector{results.state_checksum}, h5::Type::uint64, {1})
             : nb::none();
}

bool is_whole(const Result& result) { return !result.file || result.file->is_whole(); }

nb::list diagnostics_of(const Result& result) {
  const Results& results = result.results();
  Diagnostics all;
  if (!is_whole(result)) {
    all.warn("partial_result",
             fmt::format("{} is from an unfinished run: only its first {} are valid, and it has no "
                         "statistics; manypaths.resume finishes it",
                         quote(result.file->reader().name()),
                         counted(result.file->paths_done(), "path")));
    return to_list(all);
  }
  all = find_diagnostics(results);
  if (const std::string failures = describe_failures(results); !failures.empty()) {
    all.warn("failed_paths", failures);
  }
  return to_list(all);
}

template <class Number>
std::vector<double> widened(const PathMemory& paths, const std::string& name) {
  const auto found = paths.datasets.find(name);
  if (found == paths.datasets.end()) {
    return {};
  }
  const std::vector<char>& bytes = found->second.bytes;
  const auto* first = reinterpret_cast<const Number*>(bytes.data());
  return {first, first + bytes.size() / sizeof(Number)};
}

}  // namespace

std::shared_ptr<const SavedStates> Result::saved_states() const {
  if (file || !results().plan.outputs.saves_state) {
    refuse("--initial is a result without states; a run keeps them with --save-state");
  }
  const PathMemory& paths = in_memory.paths;
  return std::make_shared<SavedStates>(SavedStates{results(), widened<double>(paths, "state"),
                                                   widened<std::int8_t>(paths, "status"),
                                                   widened<std::int64_t>(paths, "stop_step")});
}

Call::Answer answer_with(std::shared_ptr<Result> result) {
  return [result = std::move(result)] { return nb::cast(result); };
}

void bind_results(nb::module_& module) {
  nb::class_<Result>(module, "Result")
      .def("contents", contents_of)
      .def("computed_array", computed_array)
      .def("diagnostics", diagnostics_of)
      .def("outputs", [](const Result& result) { return to_list(result.results().outputs()); })
      .def("scenario_names",
           [](const Result& result) {
             std::vector<std::string> names(result.results().scenarios());
             for (std::size_t i = 0; i < names.size(); ++i) {
               names[i] = result.results().scenario_name(i);
             }
             return to_list(names);
           })
      .def("is_whole", is_whole)
      .def("text",
           [](const Result& result) {
             return to_str(is_whole(result)
                               ? text_report(result.results())
                               : partial_report(result.results(), result.file->paths_done()));
           })
      .def("json", [](const Result& result) {
        if (result.file) {
          result.file->require_whole();
        }
        return to_str(json_report(result.results()));
      });
}

}  // namespace manypaths::python
