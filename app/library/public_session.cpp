// The public interface of <manypaths/session.hpp>, over the engine's own Session.
#include <manypaths/session.hpp>

#include "api/session.hpp"
#include "plan/option_table.hpp"
#include "stats/failures.hpp"
#include "stats/warnings.hpp"

namespace manypaths {
namespace {

std::optional<ParameterTable> rows_of(const mp::Columns& columns, const char* origin) {
  if (columns.names.empty() && columns.values.empty()) {
    return std::nullopt;
  }
  return ParameterTable{columns.names,
                        columns.values,
                        columns.values.size() / std::max<std::size_t>(1, columns.names.size()),
                        {},
                        origin,
                        {}};
}

RunSpec spec_from(const mp::Run& run) {
  RunSpec spec;
  for (const auto& [option, text] : run.options) {
    if (run_option(option).codec.kind == OptionCodec::Kind::flag && !text.empty()) {
      refuse("the flag {} takes an empty text; leave it out to turn it off", option);
    }
    spec.set(option, text);
  }
  for (const auto& [name, values] : run.parameters) {
    spec.parameters.push_back({name, {values}, "Run::parameters"});
  }
  for (const auto& [name, rows] : run.matrices) {
    spec.parameters.push_back({name, rows, "Run::matrices", true});
  }
  for (const auto& [name, grid] : run.tables) {
    std::vector<std::vector<double>> nodes{grid.rows, grid.columns};
    nodes.resize(grid.columns.empty() ? 1 : 2);
    spec.tables[name] = {std::move(nodes), grid.values};
  }
  for (auto& [option, rows] :
       {std::pair("scenarios", rows_of(run.scenarios, "Run::scenarios")),
        {"path-params", rows_of(run.path_parameters, "Run::path_parameters")},
        {"initial", rows_of(run.initial_states, "Run::initial_states")}}) {
    if (rows) {
      spec.arrays[option] = *rows;
    }
  }
  return spec;
}

mp::Array array_from(const PathMemory::Dataset& dataset) {
  const PathDataset& layout = dataset.layout;
  mp::Array array{layout.axes, {layout.leading.begin(), layout.leading.end()}, {}};
  array.shape.push_back(layout.paths.count);
  const auto widen = [&]<class Number>(Number /*kind*/) {
    const auto* first = reinterpret_cast<const Number*>(dataset.bytes.data());
    array.values.assign(first, first + dataset.bytes.size() / sizeof(Number));
  };
  if (layout.type == h5::Type::float64) {
    widen(double{});
  } else if (layout.type == h5::Type::int64) {
    widen(std::int64_t{});
  } else if (layout.type == h5::Type::uint64) {
    widen(std::uint64_t{});
  } else {
    widen(std::uint8_t{});
  }
  return array;
}

mp::Result result_from(RunResult done) {
  Results& results = done.results;
  mp::Result result{results.outputs(), {}, {}};
  for (const Diagnostic& diagnostic : find_diagnostics(results)) {
    if (diagnostic.is_warning) {
      result.warnings.push_back(diagnostic.message);
    }
  }
  if (const std::string failures = describe_failures(results); !failures.empty()) {
    result.warnings.push_back(failures);
  }
  for (const ArraySchema& array : results.schema.arrays) {
    result.arrays[array.name] = {array.axes, results.shape(array),
                                 std::move(results.arrays.at(array.name))};
  }
  for (const auto& [name, dataset] : done.paths.datasets) {
    result.arrays[name] = array_from(dataset);
  }
  return result;
}

}  // namespace
}  // namespace manypaths

namespace mp {

double Result::at(const std::string& array, const std::string& output, std::size_t scenario) const {
  const auto found = arrays.find(array);
  const std::size_t index = std::ranges::find(outputs, output) - outputs.begin();
  if (found == arrays.end() ||
      found->second.axes != std::vector<std::string>{"scenario", "output"} ||
      index == outputs.size() || scenario >= found->second.shape[0]) {
    throw std::out_of_range(fmt::format("the result has no single number {} for {} in scenario {}",
                                        array, output, scenario));
  }
  return found->second.values[scenario * outputs.size() + index];
}

struct Session::Engine : manypaths::Session {};

Session::Session() : engine_(std::make_unique<Engine>()) {}
Session::~Session() = default;

Result Session::run(const Run& run, const std::stop_token& stop) {
  try {
    return manypaths::result_from(
        engine_->run(run.model, manypaths::spec_from(run), {.file = run.file, .stop = stop}));
  } catch (const manypaths::InputError& error) {
    throw InputError(error.what() + (error.details().empty() ? "" : "\n" + error.details()));
  } catch (const manypaths::Cancelled& cancelled) {
    throw Cancelled(cancelled.what());
  }
}

}  // namespace mp
