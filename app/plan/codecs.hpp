// The kinds of value that an option can have.
#pragma once

#include <fmt/format.h>

#include <limits>

#include "core/numbers.hpp"
#include "plan/option_table.hpp"

namespace manypaths::codec {

using Texts = std::vector<std::string>;
using Values = std::vector<OptionValue>;

inline Values one(OptionItem item) { return {OptionValue{{std::move(item)}}}; }

Values values_of(const Texts& texts);

// Several items become their text, which an error can then show.
inline OptionItem only_item(const OptionValue& value) {
  return value.items.size() == 1 && value.name.empty() ? value.items[0] : value.text();
}

// The spec itself, one of its parts, or its object of a method.
template <class Part>
Part& part_of(RunSpec& spec) {
  if constexpr (std::is_base_of_v<Method, Part>) {
    return spec.methods.get<Part>();
  } else {
    return std::get<Part&>(
        std::tie(spec, spec.grid, spec.noise, spec.sampling, spec.outputs, spec.resources));
  }
}

template <class Part>
const Part& part_of(const RunSpec& spec) {
  return part_of<Part>(const_cast<RunSpec&>(spec));
}

// Where a spec keeps an option's value.
template <class Value>
class Member {
 public:
  template <class Part>
  Member(Value Part::* member)  // NOLINT(google-explicit-constructor)
      : find_([member](RunSpec& spec) -> Value& { return part_of<Part>(spec).*member; }) {}

  Value& operator()(RunSpec& spec) const { return find_(spec); }
  const Value& operator()(const RunSpec& spec) const { return find_(const_cast<RunSpec&>(spec)); }

 private:
  std::function<Value&(RunSpec&)> find_;
};

OptionCodec flag(const Member<bool>& member);
OptionCodec text(const Member<std::string>& member);

// The first takes one item each time that it is given, and the second several, with commas between.
OptionCodec texts(const Member<Texts>& member);
OptionCodec names(const Member<Texts>& member);

// NAME=VALUE, once each time that it is given. `form` says in errors how it should look.
OptionCodec named_values(const Member<Values>& member, const std::string& form);

// A list of numbers or times, given at once.
OptionCodec value(const Member<OptionValue>& member);

// These have forms of their own.
OptionCodec controls();
OptionCodec time(const Member<double>& number, const Member<std::string>& written);
OptionCodec times(const Member<OptionValue>& member);
OptionCodec date(const Member<std::string>& member);
OptionCodec seed();
OptionCodec shard();
OptionCodec parameters();
OptionCodec statistic(const std::string& name, bool has_probabilities);

template <class Number, class Part>
OptionCodec count(Number Part::* member, std::uint64_t least,
                  std::uint64_t most = std::numeric_limits<std::uint64_t>::max()) {
  return {OptionCodec::Kind::count,
          [=](RunSpec& spec, const OptionValue& given, const std::string& what) {
            part_of<Part>(spec).*member =
                static_cast<Number>(to_count(only_item(given), what, least, most));
          },
          [=](const RunSpec& spec) {
            return one(static_cast<std::uint64_t>(part_of<Part>(spec).*member));
          }};
}

// The position of a text among the choices, or a refusal that lists them.
int position_among(const Texts& choices, const std::string& given, const std::string& what);

// The member's values count from `first`.
template <class Value, class Part>
OptionCodec choice(Value Part::* member, const Texts& choices, int first = 0) {
  return {OptionCodec::Kind::text,
          [=](RunSpec& spec, const OptionValue& given, const std::string& what) {
            part_of<Part>(spec).*member =
                static_cast<Value>(first + position_among(choices, given.text(), what));
          },
          [=](const RunSpec& spec) {
            return one(choices[static_cast<int>(part_of<Part>(spec).*member) - first]);
          },
          choices};
}

}  // namespace manypaths::codec
