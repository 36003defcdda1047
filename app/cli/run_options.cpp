#include "cli/run_options.hpp"

#include <cstdio>

#include "api/model_loader.hpp"
#include "cli/commands.hpp"
#include "core/limits.hpp"

namespace manypaths {

OptionGroup options_of(OptionTopic group) {
  constexpr std::array titles{"What to simulate",
                              "Islands",
                              "Input files",
                              "Uneven steps, events and dates",
                              "Scenarios",
                              "Statistics",
                              "Controls, derivatives and the step size",
                              "What the file holds",
                              "Where to run (none of this changes a result)",
                              "On a GPU",
                              "Compiling a source"};
  OptionGroup found{titles[static_cast<std::size_t>(group)], {}};
  for (const RunOption& field : run_options()) {
    if (field.group == group) {
      found.options.push_back(
          {field.name, field.value, field.help, field.codec.kind == OptionCodec::Kind::list});
    }
  }
  return found;
}

RunSpec read_spec(const Arguments& arguments) {
  RunSpec spec;
  for (const RunOption& field : run_options()) {
    for (const std::string& text : arguments.all(field.name)) {
      spec.set(field.name, text);
    }
  }
  return spec;
}

Events printed_events(bool quiet) {
  Events events;
  events.alert = tell;
  if (!quiet) {
    events.note = events.advice = tell;
    events.compiler_output = [](const std::string& text) { std::fputs(text.c_str(), stderr); };
  }
  return events;
}

Plugin load_for_command(const Arguments& arguments, const RunSpec& spec) {
  Plugin plugin = load_model(arguments.operands()[0], spec, printed_events(false));
  reserve_stacks(plugin.stack_bytes());
  return plugin;
}

}  // namespace manypaths
