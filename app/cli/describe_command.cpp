#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "backend/cuda/gpu.hpp"
#include "cli/commands.hpp"
#include "cli/json.hpp"
#include "cli/model_loader.hpp"
#include "cli/run_options.hpp"
#include "cli/table.hpp"
#include "core/text.hpp"

namespace manypaths {
namespace {

struct Description {
  Plugin plugin;
  Parameters defaults;
  std::string no_kernel_reason;
  std::optional<KernelReport> kernel;
};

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

double occupancy(const KernelReport& kernel) {
  return static_cast<double>(kernel.active_threads()) / kernel.gpu.threads_per_multiprocessor;
}

std::string kernel_text(const KernelReport& kernel) {
  const mp_kernel_info& info = kernel.info;
  Table table("ll");
  table.add({"registers", fmt::format("{} a thread", info.registers)});
  table.add({"local memory", fmt::format("{} a thread, which reserves {} on the whole card",
                                         byte_size(info.local_bytes),
                                         byte_size(static_cast<double>(kernel.reserved_bytes())))});
  table.add({"shared memory", byte_size(info.shared_bytes) + " a block"});
  table.add(
      {"block size", fmt::format("{}, and at most {}", info.block_size, info.max_block_size)});
  table.add({"occupancy",
             fmt::format("{:.0f}%: {} of {} threads a multiprocessor", 100 * occupancy(kernel),
                         kernel.active_threads(), kernel.gpu.threads_per_multiprocessor)});
  return fmt::format("Kernel on the {}\n{}", kernel.gpu.name, table.format("  "));
}

std::string as_text(const Description& description) {
  const Plugin& plugin = description.plugin;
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
        {"Length",
         fmt::format("{}: {} to {}, set by the first parameter that has it (default {})", axis.name,
                     axis.min_length, axis.max_length, description.defaults.lengths[i])});
  }
  for (const mp_table& input : plugin.tables()) {
    facts.add({"Table", fmt::format("{}({}), which is {} without --table: {}", input.name,
                                    input.axes, input.default_value, input.help)});
  }
  facts.add({"State", join(declarations(plugin.state(), plugin))});
  facts.add({"Outputs", join(declarations(plugin.outputs(), plugin))});
  facts.add({"Noise", noise_text(plugin)});
  facts.add({"Horizon", fmt::format("{}{}", table.default_horizon,
                                    plugin.can_stop() ? "; paths can stop earlier" : "")});
  const std::string purpose = printable(table.description);
  return fmt::format("{}{}{}\n\n{}\n{}\n{}", printable(plugin.name()), purpose.empty() ? "" : ": ",
                     purpose, parameters.format(), facts.format(),
                     description.kernel
                         ? kernel_text(*description.kernel)
                         : "No kernel figures: " + description.no_kernel_reason + "\n");
}

Json kernel_json(const KernelReport& kernel) {
  return {{"device", kernel.gpu.name},
          {"registers", kernel.info.registers},
          {"local_bytes", kernel.info.local_bytes},
          {"reserved_bytes", kernel.reserved_bytes()},
          {"shared_bytes", kernel.info.shared_bytes},
          {"block_size", kernel.info.block_size},
          {"max_block_size", kernel.info.max_block_size},
          {"occupancy", occupancy(kernel)}};
}

Json field_json(const Field& field, const Description& description) {
  const Shape shape = field.shape(description.defaults.lengths);
  return {{"declaration", declaration(field, description.plugin)},
          {"shape", std::vector(shape.begin(), shape.begin() + field.rank)}};
}

Json fields_json(const std::vector<Field>& fields, const Description& description) {
  Json json = Json::object();
  for (const Field& field : fields) {
    json[field.name] = field_json(field, description);
  }
  return json;
}

Json as_json(const Description& description) {
  const Plugin& plugin = description.plugin;
  const mp_plugin& table = plugin.table();
  Json parameters = fields_json(plugin.parameters(), description);
  for (std::size_t i = 0; i < plugin.parameters().size(); ++i) {
    const Field& field = plugin.parameters()[i];
    const mp_parameter& rule = table.parameters[i];
    const Shape shape = field.shape(description.defaults.lengths);
    parameters[field.name].update(
        {{"default", nested(description.defaults.of(field), std::span(shape).first(field.rank))},
         {"min", rule.min},
         {"min_allowed", (rule.rules & MP_RULE_ABOVE_MIN) == 0},
         {"max", rule.max},
         {"whole", (rule.rules & MP_RULE_WHOLE) != 0},
         {"help", rule.help}});
  }
  Json tables = Json::object();
  for (const mp_table& input : plugin.tables()) {
    std::vector<std::string_view> axes = split(input.axes, ',');
    std::ranges::transform(axes, axes.begin(), trim);
    tables[input.name] = {{"axes", axes}, {"default", input.default_value}, {"help", input.help}};
  }
  return {{"model", plugin.name()},
          {"description", table.description},
          {"parameters", parameters},
          {"tables", tables},
          {"state", fields_json(plugin.state(), description)},
          {"outputs", fields_json(plugin.outputs(), description)},
          {"normals_per_step", table.normals_per_step},
          {"uniforms_per_step", table.uniforms_per_step},
          {"draws_on_demand", plugin.draws_on_demand()},
          {"horizon", table.default_horizon},
          {"can_stop", plugin.can_stop()},
          {"kernel", description.kernel ? kernel_json(*description.kernel) : Json()}};
}

ExitStatus describe(const Arguments& arguments) {
  const Resources resources = read_resources(arguments);
  const Plugin plugin = load_model(arguments, resources, Request());
  Description description{
      plugin, resolve_parameters(plugin, {}), gpu_obstacle(plugin, resources), {}};
  if (description.no_kernel_reason.empty()) {
    description.kernel =
        inspect_kernel(plugin, resources, kernel_features(resources, Generator::philox, {}, false));
  }
  fmt::print("{}", arguments.has("json") ? to_text(as_json(description)) : as_text(description));
  return ExitStatus::done;
}

}  // namespace

Command describe_command() {
  return {"describe",
          "MODEL",
          "Show a model's parameters, state and outputs, and what its kernel needs of the GPU",
          "manypaths describe basket",
          {{"Results", {json_option}}, gpu_options(), build_options()},
          describe};
}

}  // namespace manypaths
