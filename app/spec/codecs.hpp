// The kinds of value that an option can have.
#pragma once

#include <fmt/format.h>

#include <limits>

#include "core/numbers.hpp"
#include "spec/fields.hpp"

namespace manypaths::codec {

using Texts = std::vector<std::string>;

FieldCodec flag(bool RunSpec::* member);
FieldCodec real(double RunSpec::* member);
FieldCodec text(std::string RunSpec::* member);

// The first takes one item each time that it is given, and the second several, with commas between.
FieldCodec texts(Texts RunSpec::* member);
FieldCodec names(Texts RunSpec::* member);

// These have forms of their own.
FieldCodec time(double RunSpec::* number, std::string RunSpec::* written);
FieldCodec times(std::string RunSpec::* member);
FieldCodec date(std::string RunSpec::* member);
FieldCodec seed();
FieldCodec shard();
FieldCodec bump();
FieldCodec parameters();
FieldCodec statistic(const std::string& name, bool has_levels);

template <class Number, class Part>
FieldCodec count(Number Part::* member, std::uint64_t least,
                 std::uint64_t most = std::numeric_limits<std::uint64_t>::max()) {
  return {FieldCodec::Kind::count,
          [=](RunSpec& spec, const std::string& given, const std::string& what) {
            spec.*member = static_cast<Number>(parse_count(given, what, least, most));
          },
          [=](const RunSpec& spec) { return Texts{fmt::format("{}", spec.*member)}; }};
}

// The position of a text among the choices, or a refusal that lists them.
int position_among(const Texts& choices, const std::string& given, const std::string& what);

// The member's values count from `first`.
template <class Value, class Part>
FieldCodec choice(Value Part::* member, const Texts& choices, int first = 0) {
  return {
      FieldCodec::Kind::text,
      [=](RunSpec& spec, const std::string& given, const std::string& what) {
        spec.*member = static_cast<Value>(first + position_among(choices, given, what));
      },
      [=](const RunSpec& spec) { return Texts{choices[static_cast<int>(spec.*member) - first]}; },
      choices};
}

}  // namespace manypaths::codec
