#include "store/stored_inputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/text.hpp"

namespace manypaths {
namespace {

// No name of a model's has a dot, so those of these axes cannot clash with one.
constexpr std::array<const char*, MP_MAX_AXES> axis_suffixes{".x", ".y", ".z", ".w"};

std::vector<std::string> members_without_dot(const h5::Reader& reader, const std::string& group) {
  std::vector<std::string> names =
      reader.has(group) ? reader.members(group) : std::vector<std::string>{};
  std::erase_if(names, [](const std::string& name) { return name.find('.') != std::string::npos; });
  return names;
}

InputTable read_stored_table(const h5::Reader& reader, const std::string& dataset) {
  std::vector<std::vector<double>> nodes;
  for (const char* suffix : axis_suffixes) {
    if (reader.has(dataset + suffix)) {
      nodes.push_back(reader.numbers<double>(dataset + suffix));
    }
  }
  const std::vector<double> values = reader.numbers<double>(dataset);
  const bool is_copied = !reader.has_attribute("xxh128", dataset);
  InputTable table(nodes, is_copied ? values : std::vector<double>{});
  if (nodes.empty() || !std::ranges::all_of(nodes, strictly_rises) ||
      values.size() != (is_copied ? table.size() : 3)) {
    reader.damaged(dataset);
  }
  if (is_copied) {
    table.survey();
  } else {
    table.least = values[0];
    table.most = values[1];
    table.missing = static_cast<std::uint64_t>(values[2]);
    table.hash = reader.text("xxh128", dataset);
  }
  const std::vector<std::string> periods = reader.lines("periods", dataset);
  for (std::size_t axis = 0; axis < std::min(periods.size(), nodes.size()); ++axis) {
    double& period = table.axes[axis].period;
    const std::string& text = periods[axis];
    if (std::from_chars(text.data(), text.data() + text.size(), period).ec != std::errc() ||
        !(period >= 0 && std::isfinite(period))) {
      reader.damaged(dataset);
    }
  }
  table.source = reader.has_attribute("source", dataset) ? reader.text("source", dataset) : "";
  return table;
}

}  // namespace

void write_tables(LayoutWriter& writer, const std::vector<NamedTable>& tables) {
  if (!tables.empty()) {
    writer.group("tables");
  }
  for (const auto& [table_name, help, axis_names, table] : tables) {
    const std::string name = "tables/" + table_name;
    Dimensions axes;
    std::vector<std::string> periods;
    for (const InputTable::Axis& axis : table.axes) {
      periods.push_back(fmt::to_string(axis.period));
      axes.push_back(name + axis_suffixes.at(axes.size()));
      writer.coordinate(axes.back(), h5::Type::float64, axis.nodes.size(), axis.nodes.data());
    }
    if (table.is_copied()) {
      writer.dataset(name, h5::Type::float64, axes, help, table.in_order().data());
    } else {
      writer.coordinate(name + ".summary", {"min", "max", "missing"});
      writer.dataset(
          name, h5::Type::float64, {name + ".summary"}, help,
          std::array{table.least, table.most, static_cast<double>(table.missing)}.data());
      writer.attribute("xxh128", table.hash, name);
    }
    writer.attribute("axis_names", join(axis_names, "\n"), name);
    if (std::ranges::count(periods, "0") < std::ssize(periods)) {
      writer.attribute("periods", join(periods, "\n"), name);
    }
    if (!table.source.empty()) {
      writer.attribute("source", table.source, name);
    }
  }
}

std::vector<NamedTable> read_stored_tables(const h5::Reader& reader) {
  std::vector<NamedTable> tables;
  for (const std::string& name : members_without_dot(reader, "tables")) {
    const std::string dataset = "tables/" + name;
    InputTable table = read_stored_table(reader, dataset);
    std::vector<std::string> axes = reader.lines("axis_names", dataset);
    if (axes.size() != table.axes.size()) {
      axes = {"x", "y", "z", "w"};
      axes.resize(table.axes.size());
    }
    tables.push_back(
        {name, join(reader.lines("description", dataset), "\n"), axes, std::move(table)});
  }
  return tables;
}

void write_book(LayoutWriter& writer, const Plan& plan) {
  if (const auto& [axis, labels] = plan.inputs.book; !labels.empty()) {
    writer.attribute("book_axis", axis);
    writer.coordinate("book_label", labels);
  }
  if (!plan.outputs.labels.empty()) {
    writer.text_dataset("output_label", "output", plan.outputs.labels);
  }
}

Book read_book(const h5::Reader& reader) {
  return reader.has_attribute("book_axis") && reader.has("book_label")
             ? Book{reader.text("book_axis"), reader.labels("book_label")}
             : Book{};
}

void write_calendar(LayoutWriter& writer, const Calendar& calendar) {
  if (calendar.empty()) {
    return;
  }
  std::vector<std::uint64_t> first_steps;
  std::vector<double> starts;
  std::vector<double> step_sizes;
  for (const auto& [first_step, start, dt] : calendar.segments()) {
    first_steps.push_back(first_step);
    starts.push_back(start);
    step_sizes.push_back(dt);
  }
  const Dimensions axis{"calendar/segment"};
  writer.group("calendar");
  writer.dimension(axis[0], starts.size());
  writer.dataset("calendar/first_step", h5::Type::int64, axis, "of each run of equal steps",
                 first_steps.data());
  writer.dataset("calendar/start", h5::Type::float64, axis, "its time; the last is the horizon",
                 starts.data());
  writer.dataset("calendar/dt", h5::Type::float64, axis, "the size of its steps",
                 step_sizes.data());
  if (!calendar.events().empty()) {
    writer.group("events");
  }
  for (const auto& [name, times] : calendar.events()) {
    writer.coordinate("events/" + name, h5::Type::float64, times.size(), times.data());
  }
}

Calendar read_calendar(const h5::Reader& reader, std::uint64_t last_step) {
  if (!reader.has("calendar")) {
    return {};
  }
  const std::vector<double> first_steps = reader.numbers<double>("calendar/first_step");
  const std::vector<double> starts = reader.numbers<double>("calendar/start");
  const std::vector<double> step_sizes = reader.numbers<double>("calendar/dt");
  if (!strictly_rises(first_steps) || !strictly_rises(starts) || first_steps[0] != 0 ||
      first_steps.back() != static_cast<double>(last_step) || starts.size() != first_steps.size() ||
      step_sizes.size() != starts.size() ||
      !std::ranges::all_of(step_sizes, [](double dt) { return dt > 0 && std::isfinite(dt); })) {
    reader.damaged("calendar");
  }
  std::vector<Calendar::Segment> segments(starts.size());
  for (std::size_t i = 0; i < starts.size(); ++i) {
    segments[i] = {static_cast<std::uint64_t>(first_steps[i]), starts[i], step_sizes[i]};
  }
  EventTimes events;
  for (const std::string& name : members_without_dot(reader, "events")) {
    events[name] = reader.numbers<double>("events/" + name);
    if (!strictly_rises(events[name])) {
      reader.damaged("events/" + name);
    }
  }
  return {std::move(segments), std::move(events)};
}

void write_observed_steps(LayoutWriter& writer, const Plan& plan) {
  if (!plan.grid.observed_steps.empty()) {
    writer.coordinate("resume/observed_step", h5::Type::uint64, plan.grid.observed_steps.size(),
                      plan.grid.observed_steps.data());
  }
}

std::vector<std::uint64_t> read_observed_steps(const h5::Reader& reader, const Plan& plan) {
  const std::string dataset = "resume/observed_step";
  if (!reader.has(dataset)) {
    return {};
  }
  std::vector<std::uint64_t> steps = reader.numbers<std::uint64_t>(dataset);
  // Islands may have several observations at one step.
  const bool are_in_order = plan.sampling.islands > 0
                                ? !steps.empty() && std::ranges::is_sorted(steps)
                                : strictly_rises({steps.begin(), steps.end()});
  if (!are_in_order || steps[0] < plan.grid.first_step || steps.back() > plan.grid.last_step()) {
    reader.damaged(dataset);
  }
  return steps;
}

}  // namespace manypaths
