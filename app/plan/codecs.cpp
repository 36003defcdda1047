#include "plan/codecs.hpp"

#include <fmt/ranges.h>

#include <random>

#include "core/errors.hpp"
#include "core/times.hpp"

namespace manypaths::codec {

using Kind = OptionCodec::Kind;
using Text = const std::string&;

OptionCodec flag(const Member<bool>& member) {
  return {Kind::flag,
          [=](RunSpec& spec, Text given, Text what) {
            member(spec) = given.empty() ? !member(RunSpec()) : parse_count(given, what, 0, 1) == 1;
          },
          [=](const RunSpec& spec) { return Texts{member(spec) ? "1" : "0"}; }};
}

OptionCodec text(const Member<std::string>& member) {
  return {Kind::text, [=](RunSpec& spec, Text given, Text /*what*/) { member(spec) = given; },
          [=](const RunSpec& spec) { return Texts{member(spec)}; }};
}

OptionCodec texts(const Member<Texts>& member) {
  return {Kind::list,
          [=](RunSpec& spec, Text given, Text /*what*/) { member(spec).push_back(given); },
          [=](const RunSpec& spec) { return member(spec); }};
}

OptionCodec names(const Member<Texts>& member) {
  OptionCodec codec = texts(member);
  codec.set = [=](RunSpec& spec, Text given, Text /*what*/) {
    for (const std::string_view item : split(given, ',')) {
      member(spec).emplace_back(trim(item));
    }
  };
  return codec;
}

OptionCodec time(const Member<double>& number, const Member<std::string>& written) {
  return {Kind::real,
          [=](RunSpec& spec, Text given, Text what) {
            written(spec) = is_written_time(given) ? given : "";
            number(spec) = is_written_time(given) ? 0 : parse_time(given, what, {});
          },
          [=](const RunSpec& spec) {
            return Texts{written(spec).empty() ? fmt::format("{}", number(spec)) : written(spec)};
          }};
}

// A list that comes in pieces is joined.
OptionCodec times(const Member<std::string>& member) {
  return {
      Kind::list,
      [=](RunSpec& spec, Text given, Text what) {
        if (trim(given).empty()) {
          refuse("{} has no times", what);
        }
        member(spec) += (member(spec).empty() ? "" : ",") + given;
      },
      [=](const RunSpec& spec) { return member(spec).empty() ? Texts{} : Texts{member(spec)}; }};
}

OptionCodec date(const Member<std::string>& member) {
  OptionCodec codec = text(member);
  codec.set = [=](RunSpec& spec, Text given, Text what) {
    if (!read_date(given)) {
      refuse("{} is {}, but must be a date such as 2027-03-15", what, quote(given));
    }
    member(spec) = given;
  };
  return codec;
}

// A random seed has 53 bits, so that programs that read JSON numbers as doubles keep every digit.
OptionCodec seed() {
  OptionCodec codec = count(&Noise::seed, 0);
  codec.set = [](RunSpec& spec, Text given, Text what) {
    if (given == "random") {
      std::random_device entropy;
      spec.noise.seed =
          std::uniform_int_distribution<std::uint64_t>(0, (std::uint64_t{1} << 53) - 1)(entropy);
    } else {
      spec.noise.seed = parse_count(given, what, 0);
    }
  };
  return codec;
}

OptionCodec shard() {
  const auto set = [](RunSpec& spec, Text given, Text what) {
    const std::vector<std::string_view> parts = split(given, '/');
    if (parts.size() != 2) {
      refuse("{} is {}, but must be K/N, such as 0/8", what, quote(given));
    }
    spec.sampling.shards = parse_count(parts[1], "the N of " + what, 1);
    spec.sampling.shard = parse_count(parts[0], "the K of " + what + ", which counts from 0,", 0,
                                      spec.sampling.shards - 1);
  };
  return {Kind::text, set, [](const RunSpec& spec) {
            return Texts{fmt::format("{}/{}", spec.sampling.shard, spec.sampling.shards)};
          }};
}

OptionCodec parameters() {
  const auto set = [](RunSpec& spec, Text given, Text what) {
    const auto [name, value] = split_assignment(given, what, "NAME=VALUE");
    spec.parameters.push_back(
        value.starts_with('@')
            ? ParameterValue{name, {}, what + " " + printable(given), true, value.substr(1)}
            : parse_parameter_value(given));
  };
  const auto get = [](const RunSpec& spec) {
    Texts all;
    for (const ParameterValue& setting : spec.parameters) {
      Texts rows(setting.rows.size());
      std::ranges::transform(setting.rows, rows.begin(), [](const auto& row) {
        return fmt::format("{}", fmt::join(row, ","));
      });
      all.push_back(setting.name + "=" + (rows.empty() ? "@" + setting.file : join(rows, ";")));
    }
    return all;
  };
  return {Kind::list, set, get};
}

// Levels are kept sorted, and each once.
OptionCodec statistic(const std::string& name, bool has_levels) {
  const auto set = [=](RunSpec& spec, Text given, Text what) {
    std::set<double> levels(spec.outputs.statistics[name].begin(),
                            spec.outputs.statistics[name].end());
    for (const std::string_view item :
         has_levels ? split(given, ',') : std::vector<std::string_view>{}) {
      const double level = parse_real(trim(item), "a level of " + what);
      if (!(level > 0 && level < 1)) {
        refuse("a level of {} is {}, but must lie between 0 and 1, such as 0.95", what, level);
      }
      levels.insert(level);
    }
    spec.outputs.statistics[name].assign(levels.begin(), levels.end());
    if (!has_levels && !given.empty() && parse_count(given, what, 0, 1) == 0) {
      spec.outputs.statistics.erase(name);
    }
  };
  const auto get = [=](const RunSpec& spec) {
    const auto found = spec.outputs.statistics.find(name);
    if (found == spec.outputs.statistics.end()) {
      return has_levels ? Texts{} : Texts{"0"};
    }
    return Texts{has_levels ? fmt::format("{}", fmt::join(found->second, ",")) : "1"};
  };
  return {has_levels ? Kind::list : Kind::flag, set, get};
}

int position_among(const Texts& choices, const std::string& given, const std::string& what) {
  const auto found = std::ranges::find(choices, given);
  if (found == choices.end()) {
    refuse("{} is {}, but must be one of {}", what, quote(given), join(choices));
  }
  return static_cast<int>(found - choices.begin());
}

}  // namespace manypaths::codec
