// Derivatives in the reports and in the result file.

#include "core/numbers.hpp"
#include "methods/derivatives/sensitivities.hpp"
#include "report/csv_writer.hpp"
#include "stats/warnings.hpp"
#include "store/hdf5_reader.hpp"
#include "store/layout_writer.hpp"

namespace manypaths {
namespace {

// Numbers by {parameter or table, output} are stored as lines of three words.
std::string lines_of(const Derivatives::ByPair& numbers) {
  std::vector<std::string> lines;
  for (const auto& [names, number] : numbers) {
    lines.push_back(fmt::format("{} {} {}", names.first, names.second, number));
  }
  return join(lines, "\n");
}

Derivatives::ByPair read_by_pair(const h5::Reader& reader, const char* attribute) {
  Derivatives::ByPair numbers;
  for (const std::string& line : reader.lines(attribute)) {
    const std::vector<std::string_view> words = split(line, ' ');
    if (words.size() != 3) {
      reader.damaged(attribute);
    }
    numbers[{std::string(words[0]), std::string(words[1])}] = parse_real(words[2], attribute);
  }
  return numbers;
}

// One line a node. Each axis of any of the tables has a column, which is empty for one without it.
void export_nodes(const Results& results, CsvWriter& csv) {
  const Plan& plan = results.plan;
  std::vector<std::string> axes;
  const std::vector<std::size_t> tables = wanted_tables(plan);
  for (const std::size_t table : tables) {
    std::ranges::copy_if(
        plan.inputs.tables[table].axes, std::back_inserter(axes),
        [&](const std::string& axis) { return std::ranges::count(axes, axis) == 0; });
  }
  csv.header({"output", "table", "mean", "std_error", "hits"}, axes);
  for (std::size_t scenario = 0; scenario < results.scenarios(); ++scenario) {
    for (std::size_t i = 0; i < tables.size() * results.output_count(); ++i) {
      const NamedTable& named = plan.inputs.tables[tables[i / results.output_count()]];
      const std::size_t column = i % results.output_count();
      for (std::size_t node = 0; node < named.table.size(); ++node) {
        std::vector<double> point(axes.size(), NAN);
        for (std::size_t axis = named.axes.size(), rest = node; axis-- > 0;) {
          const std::vector<double>& nodes = named.table.axes[axis].nodes;
          point[std::ranges::find(axes, named.axes[axis]) - axes.begin()] =
              nodes[std::exchange(rest, rest / nodes.size()) % nodes.size()];
        }
        csv.begin(scenario);
        csv.cell(results.output(column));
        csv.cell(named.name);
        for (const char* suffix : {"_mean", "_std_error", "_hits"}) {
          csv.cell(results.part(node_arrays_of(named.name) + suffix, {scenario, column})[node]);
        }
        std::ranges::for_each(point, [&](double coordinate) { csv.cell(coordinate); });
        csv.end();
      }
    }
  }
}

}  // namespace

std::vector<const Statistic*> Derivatives::statistics() const {
  return {sensitivities_statistic(),       time_sensitivities_statistic(),
          table_sensitivities_statistic(), second_order_statistic(),
          difference_bias_statistic(),     time_difference_bias_statistic()};
}

void Derivatives::warn(const Results& results, Diagnostics& warnings) const {
  warn_that_failures_bias(results, warnings);
}

std::vector<ExportedTable> Derivatives::exports() const {
  return {{"nodes", "--sensitivity TABLE",
           [](const Plan& plan) { return !derivatives_of(plan).table_sensitivities.empty(); },
           export_nodes}};
}

// Which of the two ways a run chooses can differ between versions. Naming one would withhold any
// derivatives that the run took by differences instead.
void Derivatives::amend_command(const Plan& /*plan*/, std::vector<std::string>& words) const {
  const bool is_adjoint = sensitivities.empty() ? has_adjoint_tables() : adjoint;
  const char* way = is_adjoint ? "--adjoint" : "--pathwise";
  if ((!sensitivities.empty() || is_adjoint) && !differences && differenced.empty() &&
      std::ranges::count(words, way) == 0) {
    words.emplace_back(way);
  }
}

std::vector<Fact> Derivatives::facts(Plan& /*plan*/) {
  using enum Fact::Role;
  return {{"time_sensitivities", &time_sensitivities, optional_sums},
          {"bias_sums", &bias_sums, optional_sums},
          {"differenced", &differenced, record},
          {"bump", &bump, record},
          {"absolute_bumps", &absolute_bumps, record},
          {"table_sensitivities", &table_sensitivities, record},
          {"node_sides", &node_sides_, record}};
}

std::vector<std::string> Derivatives::write(LayoutWriter& writer, const Plan& /*plan*/) const {
  writer.attribute("derivative_flaws", lines_of(flaws));
  writer.attribute("kink_gaps", lines_of(kink_gaps));
  if (!sensitivities.empty()) {
    writer.attribute("sensitivity_method", sensitivity_method());
  }
  if (!node_quanta.empty()) {
    writer.coordinate("resume/node_quantum", h5::Type::float64, node_quanta.size(),
                      node_quanta.data());
  }
  return {};
}

void Derivatives::read(const h5::Reader& reader, Plan& plan) {
  if (!(bump > 0 && bump < 1)) {
    reader.damaged("one of its settings");
  }
  flaws = read_by_pair(reader, "derivative_flaws");
  kink_gaps = read_by_pair(reader, "kink_gaps");
  if (reader.has("sensitivity")) {
    sensitivities = reader.labels("sensitivity");
  }
  if (table_sensitivities.empty()) {
    return;
  }
  if (has_adjoint_tables()) {
    node_quanta = reader.numbers<double>("resume/node_quantum");
  }
  const auto is_table = [&](const std::string& name) {
    return std::ranges::count(plan.inputs.tables, name, &NamedTable::name) > 0;
  };
  if (node_scheme() > NodeScheme::central ||
      (has_adjoint_tables() &&
       node_quanta.size() != table_sensitivities.size() * plan.outputs.columns.size()) ||
      !std::ranges::all_of(table_sensitivities, is_table)) {
    reader.damaged("resume/node_quantum");
  }
  add_node_ranges(plan);
}

void Derivatives::identify(const Plan& /*plan*/, Identity& identity) const {
  std::vector<std::string> pairs;
  pairs.reserve(flaws.size());
  for (const auto& [names, jump] : flaws) {
    pairs.push_back(names.second + " by " + names.first);
  }
  identity.push_back({"the list of unsound pathwise derivatives", join(pairs)});
  if (node_scheme() != NodeScheme::adjoint) {
    identity.push_back({"the sides of the differences by nodes", fmt::to_string(node_sides_)});
  }
}

}  // namespace manypaths
