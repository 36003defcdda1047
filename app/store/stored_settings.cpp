#include "store/stored_settings.hpp"

#include "core/errors.hpp"
#include "plan/codecs.hpp"
#include "plan/goals.hpp"

namespace manypaths {
namespace {

using Kind = OptionCodec::Kind;

std::vector<OptionValue> read_values(const h5::Reader& reader, const RunOption& field) {
  switch (field.codec.kind) {
    case Kind::flag:
    case Kind::count:
      return codec::one(reader.count(field.attribute));
    case Kind::real:
      return codec::one(reader.real(field.attribute));
    default:
      return codec::values_of(reader.lines(field.attribute));
  }
}

template <class Value>
void write_fact(LayoutWriter& writer, const char* name, const Value& value) {
  if constexpr (std::is_same_v<Value, std::vector<std::string>>) {
    writer.attribute(name, join(value, "\n"));
  } else {
    writer.attribute(name,
                     std::conditional_t<std::is_same_v<Value, bool>, std::uint64_t, Value>{value});
  }
}

template <class Value>
void read_fact(const h5::Reader& reader, const char* name, Value& value) {
  if constexpr (std::is_same_v<Value, std::vector<std::string>>) {
    value = reader.lines(name);
  } else if constexpr (std::is_same_v<Value, std::string>) {
    value = reader.text(name);
  } else if constexpr (std::is_same_v<Value, double>) {
    value = reader.real(name);
  } else {
    value = static_cast<Value>(reader.count(name));
  }
}

}  // namespace

std::vector<Fact> facts_of(Plan& plan) {
  std::vector<Fact> facts{{"first_step", &plan.grid.first_step},
                          {"can_stop", &plan.model.can_stop},
                          {"is_random", &plan.model.is_random, Fact::Role::record},
                          {"repeats_steps", &plan.model.repeats_steps, Fact::Role::record},
                          {"initial_scenarios", &plan.inputs.initial_scenarios},
                          {"initial_digest", &plan.inputs.initial_digest},
                          {"shard", &plan.sampling.shard, Fact::Role::record},
                          {"shards", &plan.sampling.shards},
                          {"block_paths", &plan.sampling.block_paths},
                          {"pilot_paths", &plan.outputs.pilot_paths},
                          {"tail_sums", &plan.outputs.tail_sums, Fact::Role::optional_sums}};
  std::ranges::copy(search_facts(plan.sampling), std::back_inserter(facts));
  for (Method* method : plan.methods.all()) {
    std::ranges::copy(method->facts(plan), std::back_inserter(facts));
  }
  return facts;
}

void write_settings(LayoutWriter& writer, const Plan& plan) {
  const RunSpec spec = spec_of(plan);
  for (const RunOption& field : run_options()) {
    if (field.attribute.empty()) {
      continue;
    }
    const char* name = field.attribute.c_str();
    const std::vector<OptionValue> values = field.codec.get(spec);
    const OptionItem item =
        field.codec.kind == Kind::list ? join(texts_of(values), "\n") : values[0].items[0];
    std::visit([&](const auto& own) { writer.attribute(name, own); }, item);
  }
  writer.attribute("method", plan.methods.command());
  for (const Fact& fact : facts_of(plan)) {
    std::visit([&](const auto* member) { write_fact(writer, fact.attribute, *member); },
               fact.member);
  }
}

Plan read_settings(const h5::Reader& reader) {
  RunSpec spec;
  for (const RunOption& field : run_options()) {
    if (field.attribute.empty() || !reader.has_attribute(field.attribute)) {
      continue;
    }
    // A default may lie outside what the option takes.
    const std::vector<OptionValue> values = read_values(reader, field);
    try {
      for (const OptionValue& value :
           values == field.codec.get(spec) ? std::vector<OptionValue>{} : values) {
        spec.set(field.name, value);
      }
    } catch (const InputError&) {
      reader.damaged("one of its settings");
    }
  }
  Plan plan{{spec.precision}, {},           spec.grid, spec.noise, spec.sampling,
            spec.outputs,     spec.methods, {},        {}};
  for (const Fact& fact : facts_of(plan)) {
    if (reader.has_attribute(fact.attribute)) {
      std::visit([&](auto* member) { read_fact(reader, fact.attribute, *member); }, fact.member);
    }
  }
  if (!plan.methods.choose_command(reader.has_attribute("method") ? reader.text("method")
                                                                  : "run") ||
      plan.outputs.pilot_paths == 0 || plan.outputs.pilot_paths > max_pilot_paths) {
    reader.damaged("one of its settings");
  }
  return plan;
}

}  // namespace manypaths
