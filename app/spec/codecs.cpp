#include "spec/codecs.hpp"

#include <fmt/ranges.h>

#include <random>

#include "core/errors.hpp"
#include "core/times.hpp"

namespace manypaths::codec {

using Kind = FieldCodec::Kind;
using Text = const std::string&;

FieldCodec flag(bool RunSpec::* member) {
  return {Kind::flag,
          [=](RunSpec& spec, Text given, Text what) {
            spec.*member =
                given.empty() ? !(RunSpec().*member) : parse_count(given, what, 0, 1) == 1;
          },
          [=](const RunSpec& spec) { return Texts{spec.*member ? "1" : "0"}; }};
}

FieldCodec real(double RunSpec::* member) {
  return {Kind::real,
          [=](RunSpec& spec, Text given, Text what) { spec.*member = parse_real(given, what); },
          [=](const RunSpec& spec) { return Texts{fmt::format("{}", spec.*member)}; }};
}

FieldCodec text(std::string RunSpec::* member) {
  return {Kind::text, [=](RunSpec& spec, Text given, Text /*what*/) { spec.*member = given; },
          [=](const RunSpec& spec) { return Texts{spec.*member}; }};
}

FieldCodec texts(Texts RunSpec::* member) {
  return {Kind::list,
          [=](RunSpec& spec, Text given, Text /*what*/) { (spec.*member).push_back(given); },
          [=](const RunSpec& spec) { return spec.*member; }};
}

FieldCodec names(Texts RunSpec::* member) {
  FieldCodec codec = texts(member);
  codec.set = [=](RunSpec& spec, Text given, Text /*what*/) {
    for (const std::string_view item : split(given, ',')) {
      (spec.*member).emplace_back(trim(item));
    }
  };
  return codec;
}

FieldCodec time(double RunSpec::* number, std::string RunSpec::* written) {
  return {Kind::real,
          [=](RunSpec& spec, Text given, Text what) {
            spec.*written = is_written_time(given) ? given : "";
            spec.*number = is_written_time(given) ? 0 : parse_time(given, what, {});
          },
          [=](const RunSpec& spec) {
            return Texts{(spec.*written).empty() ? fmt::format("{}", spec.*number) : spec.*written};
          }};
}

// A list that comes in pieces is joined.
FieldCodec times(std::string RunSpec::* member) {
  return {
      Kind::list,
      [=](RunSpec& spec, Text given, Text what) {
        if (trim(given).empty()) {
          refuse("{} has no times", what);
        }
        spec.*member += ((spec.*member).empty() ? "" : ",") + given;
      },
      [=](const RunSpec& spec) { return (spec.*member).empty() ? Texts{} : Texts{spec.*member}; }};
}

FieldCodec date(std::string RunSpec::* member) {
  FieldCodec codec = text(member);
  codec.set = [=](RunSpec& spec, Text given, Text what) {
    if (!read_date(given)) {
      refuse("{} is {}, but must be a date such as 2027-03-15", what, quote(given));
    }
    spec.*member = given;
  };
  return codec;
}

// A random seed has 53 bits, so that programs that read JSON numbers as doubles keep every digit.
FieldCodec seed() {
  FieldCodec codec = count(&RunSpec::seed, 0);
  codec.set = [](RunSpec& spec, Text given, Text what) {
    if (given == "random") {
      std::random_device entropy;
      spec.seed =
          std::uniform_int_distribution<std::uint64_t>(0, (std::uint64_t{1} << 53) - 1)(entropy);
    } else {
      spec.seed = parse_count(given, what, 0);
    }
  };
  return codec;
}

FieldCodec bump() {
  return {Kind::list,
          [](RunSpec& spec, Text given, Text what) {
            if (given.find('=') == std::string::npos) {
              spec.bump = parse_real(given, what);
            } else {
              spec.absolute_bumps.push_back(given);
            }
          },
          [](const RunSpec& spec) {
            Texts texts = spec.absolute_bumps;
            if (texts.empty() || spec.bump != Settings().bump) {
              texts.insert(texts.begin(), fmt::format("{}", spec.bump));
            }
            return texts;
          }};
}

FieldCodec shard() {
  const auto set = [](RunSpec& spec, Text given, Text what) {
    const std::vector<std::string_view> parts = split(given, '/');
    if (parts.size() != 2) {
      refuse("{} is {}, but must be K/N, such as 0/8", what, quote(given));
    }
    spec.shards = parse_count(parts[1], "the N of " + what, 1);
    spec.shard =
        parse_count(parts[0], "the K of " + what + ", which counts from 0,", 0, spec.shards - 1);
  };
  return {Kind::text, set,
          [](const RunSpec& spec) { return Texts{fmt::format("{}/{}", spec.shard, spec.shards)}; }};
}

FieldCodec parameters() {
  const auto set = [](RunSpec& spec, Text given, Text what) {
    const auto [name, value] = split_assignment(given, what, "NAME=VALUE");
    spec.parameters.push_back(
        value.starts_with('@')
            ? Setting{name, {}, what + " " + printable(given), true, value.substr(1)}
            : parse_setting(given));
  };
  const auto get = [](const RunSpec& spec) {
    Texts all;
    for (const Setting& setting : spec.parameters) {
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
FieldCodec statistic(const std::string& name, bool has_levels) {
  const auto set = [=](RunSpec& spec, Text given, Text what) {
    std::set<double> levels(spec.statistics[name].begin(), spec.statistics[name].end());
    for (const std::string_view item :
         has_levels ? split(given, ',') : std::vector<std::string_view>{}) {
      const double level = parse_real(trim(item), "a level of " + what);
      if (!(level > 0 && level < 1)) {
        refuse("a level of {} is {}, but must lie between 0 and 1, such as 0.95", what, level);
      }
      levels.insert(level);
    }
    spec.statistics[name].assign(levels.begin(), levels.end());
    if (!has_levels && !given.empty() && parse_count(given, what, 0, 1) == 0) {
      spec.statistics.erase(name);
    }
  };
  const auto get = [=](const RunSpec& spec) {
    const auto found = spec.statistics.find(name);
    if (found == spec.statistics.end()) {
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
