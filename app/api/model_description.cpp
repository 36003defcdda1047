#include "api/model_description.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/text.hpp"
#include "core/times.hpp"
#include "model/parameters.hpp"
#include "plan/plan.hpp"
#include "report/table.hpp"

namespace manypaths {
namespace {

// As the model declares it: "price[assets]" or "x[12]".
std::string declaration(const Field& field, const Plugin& plugin) {
  std::string text = field.name;
  for (std::size_t d = 0; d < field.rank; ++d) {
    text += field.axes[d] == Field::no_axis
                ? fmt::format("[{}]", field.extents[d])
                : fmt::format("[{}]", plugin.axes()[field.axes[d]].name);
  }
  return text;
}

std::vector<std::string> declarations(const std::vector<Field>& fields, const Plugin& plugin) {
  std::vector<std::string> texts(fields.size());
  std::ranges::transform(fields, texts.begin(),
                         [&](const Field& f) { return declaration(f, plugin); });
  return texts;
}

std::string default_text(const mp_parameter& parameter) {
  const std::span values(parameter.defaults, parameter.default_count);
  constexpr std::size_t shown = 6;
  return values.empty()
             ? "equal"
             : fmt::format("{}{}", fmt::join(values.first(std::min(shown, values.size())), ","),
                           values.size() > shown ? ",..." : "");
}

std::string noise_text(const Plugin& plugin) {
  const mp_plugin& table = plugin.table();
  std::vector<std::string> parts;
  if (table.normals_per_step > 0) {
    parts.push_back(counted(table.normals_per_step, "normal") + " a step");
  }
  if (table.uniforms_per_step > 0) {
    parts.push_back(counted(table.uniforms_per_step, "uniform") + " a step");
  }
  if (plugin.draws_on_demand()) {
    parts.emplace_back("draws on demand");
  }
  return parts.empty() ? "none" : join(parts);
}

mp_table_units units_of(const Plugin& plugin, const mp_table& table) {
  return plugin.extension<mp_table_units>(
      MP_EXTENSION_TABLE_UNITS)[&table - plugin.tables().data()];
}

Json field_json(const Field& field, const Plugin& plugin, const AxisLengths& lengths) {
  const Shape shape = field.shape(lengths);
  return {{"declaration", declaration(field, plugin)},
          {"shape", std::vector(shape.begin(), shape.begin() + field.rank)}};
}

Json fields_json(const std::vector<Field>& fields, const Plugin& plugin,
                 const AxisLengths& lengths) {
  Json json = Json::object();
  for (const Field& field : fields) {
    json[field.name] = field_json(field, plugin, lengths);
  }
  return json;
}

}  // namespace

std::string model_text(const Plugin& plugin) {
  const Parameters defaults = resolve_parameters(plugin, {});
  const mp_plugin& table = plugin.table();
  Table parameters("llll");
  parameters.add({"Parameter", "Default", "Allowed", "Meaning"});
  for (std::size_t i = 0; i < plugin.parameters().size(); ++i) {
    const mp_parameter& parameter = table.parameters[i];
    const std::string rule = describe_rule(parameter);
    parameters.add({declaration(plugin.parameters()[i], plugin), default_text(parameter),
                    rule.empty() ? "any" : rule, parameter.help});
  }
  Table facts("ll");
  for (std::size_t i = 0; i < plugin.axes().size(); ++i) {
    const mp_axis& axis = plugin.axes()[i];
    facts.add(
        {"Length", fmt::format("{}: {} to {}, set by the first parameter that has it (default {})",
                               axis.name, axis.min_length, axis.max_length, defaults.lengths[i])});
  }
  for (const mp_table& input : plugin.tables()) {
    const char* units = units_of(plugin, input).values;
    facts.add(
        {"Table",
         fmt::format(
             "{}({}){}, which is {} without --table: {}", input.name, input.axes,
             units != nullptr && std::string_view(units) != "1" ? fmt::format(" in {}", units) : "",
             input.default_value, input.help)});
  }
  for (const mp_event& event : plugin.events()) {
    facts.add({"Event",
               fmt::format("{}, {} without --event: {}", event.name,
                           *event.default_times != '\0' ? fmt::format("at {}", event.default_times)
                                                        : "never",
                           event.help)});
  }
  for (const mp_tally& tally : plugin.tallies()) {
    facts.add({"Tally", fmt::format("{}({}), which --bins turns on: {}", tally.name, tally.axes,
                                    tally.help)});
  }
  for (const mp_record& record : plugin.records()) {
    facts.add({"Record", fmt::format("{}({}): {}", record.name, record.columns, record.help)});
  }
  facts.add({"State", join(declarations(plugin.state(), plugin))});
  facts.add({"Outputs", join(declarations(plugin.outputs(), plugin))});
  if (plugin.offers(MP_CALL_LOG_LIKELIHOOD)) {
    facts.add({"Data", join(declarations(plugin.data(), plugin)) + ", for manypaths filter"});
  }
  if (plugin.offers(MP_CALL_SPLITTING_STEP)) {
    facts.add({"Score", "for manypaths split"});
  }
  if (plugin.offers(MP_CALL_EXERCISE)) {
    facts.add({"Exercise", fmt::format("at {}, on the basis {}",
                                       plugin.methods().exercise_event < 0 ? "each step's end"
                                                                           : "the event exercise",
                                       join(declarations(plugin.basis(), plugin)))});
  }
  facts.add({"Noise", noise_text(plugin)});
  if (const TimeScale scale{"", plugin.calendar().time_unit}; scale.declared_unit != 0) {
    facts.add({"Time unit", scale.is_dimensionless() ? "none" : scale.unit_name()});
  }
  const std::uint64_t steps = plugin.calendar().default_steps;
  facts.add({"Horizon", fmt::format("{}{}{}", table.default_horizon,
                                    steps > 0 ? ", in " + counted(steps, "step") : "",
                                    plugin.can_stop() ? "; paths can stop earlier" : "")});
  const std::string purpose = printable(table.description);
  return fmt::format("{}{}{}\n\n{}\n{}", printable(plugin.name()), purpose.empty() ? "" : ": ",
                     purpose, parameters.format(), facts.format());
}

Json model_json(const Plugin& plugin) {
  const Parameters defaults = resolve_parameters(plugin, {});
  const mp_plugin& table = plugin.table();
  Json parameters = fields_json(plugin.parameters(), plugin, defaults.lengths);
  for (std::size_t i = 0; i < plugin.parameters().size(); ++i) {
    const Field& field = plugin.parameters()[i];
    const mp_parameter& rule = table.parameters[i];
    const Shape shape = field.shape(defaults.lengths);
    parameters[field.name].update(
        {{"default", nested(defaults.of(field), std::span(shape).first(field.rank))},
         {"min", rule.min},
         {"min_allowed", (rule.rules & MP_RULE_ABOVE_MIN) == 0},
         {"max", rule.max},
         {"whole", (rule.rules & MP_RULE_WHOLE) != 0},
         {"help", rule.help}});
  }
  Json tables = Json::object();
  for (const mp_table& input : plugin.tables()) {
    tables[input.name] = {
        {"axes", axis_names(input)}, {"default", input.default_value}, {"help", input.help}};
    tables[input.name]["is_field"] = plugin.is_field(&input - plugin.tables().data());
    const mp_table_units units = units_of(plugin, input);
    const auto or_empty = [](const char* text) { return text != nullptr ? text : ""; };
    tables[input.name]["units"] = or_empty(units.values);
    for (const char* of_axis : std::span(units.axes).first(input.rank)) {
      tables[input.name]["axis_units"].push_back(or_empty(of_axis));
    }
  }
  Json events = Json::object();
  for (const mp_event& event : plugin.events()) {
    events[event.name] = {{"default", event.default_times}, {"help", event.help}};
  }
  Json tallies = Json::object();
  for (const mp_tally& tally : plugin.tallies()) {
    tallies[tally.name] = {{"axes", axis_names(tally)}, {"help", tally.help}};
  }
  Json records = Json::object();
  for (const mp_record& record : plugin.records()) {
    records[record.name] = {{"columns", axis_names(record.columns, record.column_count)},
                            {"help", record.help}};
  }
  return {{"model", plugin.name()},
          {"description", table.description},
          {"parameters", parameters},
          {"tables", tables},
          {"events", events},
          {"tallies", tallies},
          {"records", records},
          {"state", fields_json(plugin.state(), plugin, defaults.lengths)},
          {"outputs", fields_json(plugin.outputs(), plugin, defaults.lengths)},
          {"data", fields_json(plugin.data(), plugin, defaults.lengths)},
          {"has_score", plugin.offers(MP_CALL_SPLITTING_STEP)},
          {"basis", fields_json(plugin.basis(), plugin, defaults.lengths)},
          {"normals_per_step", table.normals_per_step},
          {"uniforms_per_step", table.uniforms_per_step},
          {"draws_on_demand", plugin.draws_on_demand()},
          {"horizon", table.default_horizon},
          {"steps", default_steps(plugin)},
          {"time_unit_seconds", plugin.calendar().time_unit},
          {"can_stop", plugin.can_stop()}};
}

}  // namespace manypaths
