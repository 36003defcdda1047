#include "sbml/identifiers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"

namespace manypaths::sbml {
namespace {

constexpr std::string_view reserved_words =
    // The language's.
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char16_t char32_t "
    "char8_t class co_await co_return co_yield compl concept const const_cast consteval constexpr "
    "constinit continue decltype default delete do double dynamic_cast else enum explicit export "
    "extern false float for friend goto if inline int long mutable namespace new noexcept not "
    "not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires "
    "return short signed sizeof static static_assert static_cast struct switch template this "
    "thread_local throw true try typedef typeid typename typeof union unsigned using virtual void "
    "volatile wchar_t while xor xor_eq contract_assert "
    // Macros that may_be_macro does not find.
    "EADV EDOM EIO EOF NAN NULL SNAN WEOF L_ctermid L_cuserid L_tmpnam P_tmpdir errno linux "
    "math_errhandling stderr stdin stdout unix F_OK R_OK W_OK X_OK "
    // The SDK's and the source's.
    "Alone Constants Events MpAxes MpReal MpScalar Network Outputs Parameters Real State mp";

// Macros differ between machines, but the generated source must not, so this guesses by spelling.
bool may_be_macro(std::string_view id) {
  const bool is_capitals = std::ranges::none_of(id, [](char c) { return c >= 'a' && c <= 'z'; });
  return (is_capitals && id.size() > 4) ||
         std::ranges::any_of(std::array{"M_", "MP_", "mp_", "SYS_", "cuda", "CUDA"},
                             [&](const char* prefix) { return id.starts_with(prefix); });
}

}  // namespace

Identifiers::Identifiers(std::string_view taken) {
  for (const std::string_view list : {reserved_words, taken}) {
    for (const std::string_view word : split(list, ' ')) {
      taken_.emplace(word);
    }
  }
}

std::string Identifiers::add(const std::string& id) {
  const std::string stem = id.starts_with('_') ? "id" + id : id;
  std::string name = may_be_macro(stem) || taken_.contains(stem) ? stem + "_" : stem;
  for (int count = 2; !taken_.insert(name).second; ++count) {
    name = fmt::format("{}_{}_", stem, count);
  }
  return name;
}

std::string string_literal(std::string_view text) {
  std::string literal;
  for (const unsigned char c : printable(text)) {
    if (c == '"' || c == '\\' || (c == '?' && literal.ends_with('?'))) {
      literal += '\\';
    }
    literal += c < 0x7f ? std::string(1, static_cast<char>(c)) : fmt::format("\\{:03o}", c);
  }
  return '"' + literal + '"';
}

std::string number_literal(double value) {
  if (!std::isfinite(value)) {
    return std::isnan(value) ? "mp::not_a_number()" : value > 0 ? "mp::infinity" : "-mp::infinity";
  }
  const std::string digits = fmt::format("{}", value);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

}  // namespace manypaths::sbml
