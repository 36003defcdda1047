#include "store/stored_settings.hpp"

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "spec/fields.hpp"

namespace manypaths {
namespace {

using Kind = FieldCodec::Kind;

std::vector<std::string> read_texts(const h5::Reader& reader, const SpecField& field) {
  switch (field.codec.kind) {
    case Kind::flag:
    case Kind::count:
      return {std::to_string(reader.count(field.attribute))};
    case Kind::real:
      return {fmt::format("{}", reader.real(field.attribute))};
    default:
      return reader.lines(field.attribute);
  }
}

// Numbers by {parameter or table, output} are stored as lines of three words.
using ByPair = decltype(Settings::derivative_flaws);

std::string lines_of(const ByPair& numbers) {
  std::vector<std::string> lines;
  for (const auto& [names, number] : numbers) {
    lines.push_back(fmt::format("{} {} {}", names.first, names.second, number));
  }
  return join(lines, "\n");
}

ByPair read_by_pair(const h5::Reader& reader, const char* attribute) {
  ByPair numbers;
  for (const std::string& line : reader.lines(attribute)) {
    const std::vector<std::string_view> words = split(line, ' ');
    if (words.size() != 3) {
      reader.damaged(attribute);
    }
    numbers[{std::string(words[0]), std::string(words[1])}] = parse_real(words[2], attribute);
  }
  return numbers;
}

}  // namespace

void write_settings(LayoutWriter& writer, const Design& design) {
  const RunSpec spec = spec_of(design);
  for (const SpecField& field : spec_fields()) {
    if (field.attribute.empty()) {
      continue;
    }
    const char* name = field.attribute.c_str();
    const std::string text = join(field.codec.get(spec), "\n");
    if (field.codec.kind == Kind::flag || field.codec.kind == Kind::count) {
      writer.attribute(name, parse_count(text, name, 0));
    } else if (field.codec.kind == Kind::real) {
      writer.attribute(name, parse_real(text, name));
    } else {
      writer.attribute(name, text);
    }
  }
  visit_facts(design, [&]<class Value>(const char* name, const Value& value) {
    writer.attribute(name,
                     std::conditional_t<std::is_same_v<Value, bool>, std::uint64_t, Value>{value});
  });
  writer.attribute("shard", design.shard);
  writer.attribute("tail_sums", std::uint64_t{design.tail_sums});
  writer.attribute("time_sensitivities", std::uint64_t{design.time_sensitivities});
  writer.attribute("bias_sums", std::uint64_t{design.bias_sums});
  writer.attribute("differenced", join(design.differenced, "\n"));
  writer.attribute("derivative_flaws", lines_of(design.derivative_flaws));
  writer.attribute("kink_gaps", lines_of(design.kink_gaps));
  writer.attribute("bump", design.bump);
  writer.attribute("absolute_bumps", join(design.absolute_bumps, "\n"));
  writer.attribute("table_sensitivities", join(design.table_sensitivities, "\n"));
}

Design read_settings(const h5::Reader& reader) {
  RunSpec spec;
  for (const SpecField& field : spec_fields()) {
    if (field.attribute.empty() || !reader.has_attribute(field.attribute)) {
      continue;
    }
    // A default may lie outside what the option takes.
    const std::vector<std::string> texts = read_texts(reader, field);
    try {
      for (const std::string& text :
           texts == field.codec.get(spec) ? std::vector<std::string>{} : texts) {
        spec.set(field.name, text);
      }
    } catch (const InputError&) {
      reader.damaged("one of its settings");
    }
  }
  Design design;
  static_cast<Settings&>(design) = spec;
  visit_facts(design, [&]<class Value>(const char* name, Value& value) {
    if constexpr (std::is_same_v<Value, std::string>) {
      value = reader.has_attribute(name) ? reader.text(name) : value;
    } else {
      value = reader.has_attribute(name) ? static_cast<Value>(reader.count(name)) : value;
    }
  });
  design.shard = reader.has_attribute("shard") ? reader.count("shard") : 0;
  design.tail_sums = reader.has_attribute("tail_sums") && reader.count("tail_sums") != 0;
  design.time_sensitivities =
      reader.has_attribute("time_sensitivities") && reader.count("time_sensitivities") != 0;
  design.bias_sums = reader.has_attribute("bias_sums") && reader.count("bias_sums") != 0;
  design.differenced = reader.lines("differenced");
  design.derivative_flaws = read_by_pair(reader, "derivative_flaws");
  design.kink_gaps = read_by_pair(reader, "kink_gaps");
  design.bump = reader.has_attribute("bump") ? reader.real("bump") : design.bump;
  design.absolute_bumps = reader.lines("absolute_bumps");
  design.table_sensitivities = reader.lines("table_sensitivities");
  if (!(design.bump > 0 && design.bump < 1) || design.step_levels > most_step_levels ||
      design.pilot_paths == 0 || design.pilot_paths > most_pilot_paths) {
    reader.damaged("one of its settings");
  }
  return design;
}

}  // namespace manypaths
