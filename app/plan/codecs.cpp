#include "plan/codecs.hpp"

#include <fmt/ranges.h>

#include <random>

#include "core/errors.hpp"
#include "core/times.hpp"

namespace manypaths::codec {

using Kind = OptionCodec::Kind;
using Given = const OptionValue&;
using What = const std::string&;

OptionCodec flag(const Member<bool>& member) {
  return {Kind::flag,
          [=](RunSpec& spec, Given given, What what) {
            static const RunSpec defaults;
            member(spec) =
                given.empty() ? !member(defaults) : to_count(only_item(given), what, 0, 1) == 1;
          },
          [=](const RunSpec& spec) { return one(std::uint64_t{member(spec)}); }};
}

OptionCodec text(const Member<std::string>& member) {
  return {Kind::text,
          [=](RunSpec& spec, Given given, What /*what*/) { member(spec) = given.text(); },
          [=](const RunSpec& spec) { return one(member(spec)); }};
}

OptionCodec texts(const Member<Texts>& member) {
  return {Kind::list,
          [=](RunSpec& spec, Given given, What /*what*/) { member(spec).push_back(given.text()); },
          [=](const RunSpec& spec) { return values_of(member(spec)); }};
}

OptionCodec names(const Member<Texts>& member) {
  OptionCodec codec = texts(member);
  codec.set = [=](RunSpec& spec, Given given, What /*what*/) {
    for (const OptionItem& item : given.split_items()) {
      member(spec).emplace_back(trim(text_of(item)));
    }
  };
  return codec;
}

OptionCodec named_values(const Member<Values>& member, const std::string& form) {
  return {Kind::list,
          [=](RunSpec& spec, Given given, What what) {
            member(spec).push_back(given.named(what, form));
          },
          [=](const RunSpec& spec) { return member(spec); }};
}

OptionCodec value(const Member<OptionValue>& member) {
  return {Kind::text, [=](RunSpec& spec, Given given, What /*what*/) { member(spec) = given; },
          [=](const RunSpec& spec) { return Values{member(spec)}; }};
}

// A file labels each control by its text. A program gives the control's name and then its means.
OptionCodec controls() {
  OptionCodec codec = texts(&RunSpec::controls);
  codec.set = [](RunSpec& spec, Given given, What /*what*/) {
    spec.controls.push_back(
        given.items.size() < 2
            ? given.text()
            : fmt::format(
                  "{}={}:{}", given.name, text_of(given.items[0]),
                  OptionValue{std::vector(given.items.begin() + 1, given.items.end())}.text()));
  };
  return codec;
}

OptionCodec time(const Member<double>& number, const Member<std::string>& written) {
  return {Kind::real,
          [=](RunSpec& spec, Given given, What what) {
            const std::string text = given.only_text();
            written(spec) = is_written_time(text) ? text : "";
            number(spec) = is_written_time(text) ? 0
                           : text.empty()        ? to_real(only_item(given), what)
                                                 : parse_time(text, what, {});
          },
          [=](const RunSpec& spec) {
            return written(spec).empty() ? one(number(spec)) : one(written(spec));
          }};
}

// A list that comes in pieces is joined.
OptionCodec times(const Member<OptionValue>& member) {
  return {
      Kind::list,
      [=](RunSpec& spec, Given given, What what) {
        if (given.empty() || (given.items.size() == 1 && trim(given.text()).empty())) {
          refuse("{} has no times", what);
        }
        std::ranges::copy(given.items, std::back_inserter(member(spec).items));
      },
      [=](const RunSpec& spec) { return member(spec).empty() ? Values{} : Values{member(spec)}; }};
}

OptionCodec date(const Member<std::string>& member) {
  OptionCodec codec = text(member);
  codec.set = [=](RunSpec& spec, Given given, What what) {
    if (!read_date(given.text())) {
      refuse("{} is {}, but must be a date such as 2027-03-15", what, quote(given.text()));
    }
    member(spec) = given.text();
  };
  return codec;
}

// A random seed has 53 bits, so that programs that read JSON numbers as doubles keep every digit.
OptionCodec seed() {
  OptionCodec codec = count(&Noise::seed, 0);
  codec.set = [](RunSpec& spec, Given given, What what) {
    if (given.only_text() == "random") {
      std::random_device entropy;
      spec.noise.seed =
          std::uniform_int_distribution<std::uint64_t>(0, (std::uint64_t{1} << 53) - 1)(entropy);
    } else {
      spec.noise.seed = to_count(only_item(given), what, 0);
    }
  };
  return codec;
}

OptionCodec shard() {
  const auto set = [](RunSpec& spec, Given given, What what) {
    const std::vector<OptionItem> parts =
        given.items.size() == 1 ? OptionValue{{replace_all(given.text(), "/", ",")}}.split_items()
                                : given.items;
    if (parts.size() != 2 || given.only_text().find(',') != std::string::npos) {
      refuse("{} is {}, but must be K/N, such as 0/8", what, quote(given.text()));
    }
    spec.sampling.shards = to_count(parts[1], "the N of " + what, 1);
    spec.sampling.shard = to_count(parts[0], "the K of " + what + ", which counts from 0,", 0,
                                   spec.sampling.shards - 1);
  };
  return {Kind::text, set, [](const RunSpec& spec) {
            return one(fmt::format("{}/{}", spec.sampling.shard, spec.sampling.shards));
          }};
}

OptionCodec parameters() {
  const auto set = [](RunSpec& spec, Given given, What what) {
    const std::string text = given.text();
    const auto [name, value] = split_assignment(text, what, "NAME=VALUE");
    spec.parameters.push_back(
        value.starts_with('@')
            ? ParameterValue{name, {}, what + " " + printable(text), true, value.substr(1)}
            : parse_parameter_value(text));
  };
  const auto get = [](const RunSpec& spec) {
    Values all;
    for (const ParameterValue& setting : spec.parameters) {
      Texts rows(setting.rows.size());
      std::ranges::transform(setting.rows, rows.begin(), [](const auto& row) {
        return fmt::format("{}", fmt::join(row, ","));
      });
      all.push_back({{rows.empty() ? "@" + setting.file : join(rows, ";")}, setting.name});
    }
    return all;
  };
  return {Kind::list, set, get};
}

// Probabilities are kept sorted, and each once.
OptionCodec statistic(const std::string& name, bool has_probabilities) {
  const auto set = [=](RunSpec& spec, Given given, What what) {
    std::vector<double>& kept = spec.outputs.statistics[name];
    std::set<double> all(kept.begin(), kept.end());
    for (const double probability :
         has_probabilities ? given.reals("a level of " + what) : std::vector<double>{}) {
      if (!(probability > 0 && probability < 1)) {
        refuse("a level of {} is {}, but must lie between 0 and 1, such as 0.95", what,
               probability);
      }
      all.insert(probability);
    }
    kept.assign(all.begin(), all.end());
    if (!has_probabilities && !given.empty() && to_count(only_item(given), what, 0, 1) == 0) {
      spec.outputs.statistics.erase(name);
    }
  };
  const auto get = [=](const RunSpec& spec) {
    const auto found = spec.outputs.statistics.find(name);
    const bool is_wanted = found != spec.outputs.statistics.end();
    if (!has_probabilities) {
      return one(std::uint64_t{is_wanted});
    }
    if (!is_wanted) {
      return Values{};
    }
    return Values{OptionValue{std::vector<OptionItem>(found->second.begin(), found->second.end())}};
  };
  return {has_probabilities ? Kind::list : Kind::flag, set, get};
}

Values values_of(const Texts& texts) {
  Values values(texts.size());
  std::ranges::transform(texts, values.begin(),
                         [](const std::string& text) { return OptionValue{{text}}; });
  return values;
}

int position_among(const Texts& choices, const std::string& given, const std::string& what) {
  const auto found = std::ranges::find(choices, given);
  if (found == choices.end()) {
    refuse("{} is {}, but must be one of {}", what, quote(given), join(choices));
  }
  return static_cast<int>(found - choices.begin());
}

}  // namespace manypaths::codec
