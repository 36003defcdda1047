// Whatever these rules do not understand leaves the axis as it is declared.
#include "model/fixed_axes.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "model/tokens.hpp"

namespace manypaths {
namespace {

using Names = std::set<std::string_view>;

bool is_member_access(std::string_view text) { return text == "." || text == "->"; }

bool is_alone(const Token& brackets, std::string_view name) {
  return brackets.inside.size() == 1 && brackets.inside[0].text == name;
}

// The subscripts that follow token `i`.
Tokens subscripts_after(Tokens tokens, std::size_t i) {
  std::size_t end = i + 1;
  while (after(tokens, end, 0) == "[") {
    ++end;
  }
  return tokens.subspan(i + 1, end - i - 1);
}

// Whether the variable may be assigned, moved on, aliased or declared anew.
bool may_change(Tokens body, std::string_view variable) {
  return any_token(body, [&](Tokens list, std::size_t i) {
    const std::string_view next = after(list, i);
    const std::string_view last = before(list, i);
    const auto is_doubled = [](std::string_view a, std::string_view b) {
      return a == b && (a == "+" || a == "-");
    };
    const bool is_assigned = next == "=" || (next != "," && after(list, i, 2) == "=") ||
                             after(list, i, 2) == "<=" || after(list, i, 2) == ">=";
    const bool is_declared = i > 0 && list[i - 1].is_name() && last != "return";
    const bool is_aliased = last == "&" || (last == "=" && before(list, i, 3) == "&");
    return list[i].text == variable && !is_member_access(last) &&
           (is_assigned || is_declared || is_aliased || is_doubled(next, after(list, i, 2)) ||
            is_doubled(last, before(list, i, 2)));
  });
}

// The statement that starts these tokens. After an `if`, any `else` is left out.
Tokens first_statement(Tokens tokens) {
  const auto last = std::ranges::find_if(
      tokens, [](const Token& token) { return token.text == ";" || token.text == "{"; });
  return {tokens.begin(), last == tokens.end() ? last : last + 1};
}

class AxisProof {
 public:
  explicit AxisProof(std::string_view axis) : axis_(axis), length_("n_" + std::string(axis)) {}

  // Learns of the arrays on the axis. False if the axis has any other use.
  bool read_declarations(Tokens tokens) {
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      const std::string_view last = before(tokens, i);
      const Tokens subscripts = tokens[i].is_name() ? subscripts_after(tokens, i) : Tokens{};
      if (declares_array(subscripts)) {
        Array& array = arrays_[tokens[i].text];
        array.rank = std::max(array.rank, subscripts.size());
        for (std::size_t d = 0; d < subscripts.size(); ++d) {
          if (is_alone(subscripts[d], axis_)) {
            array.dimensions.insert(d);
          } else if (mentions_axis(subscripts[d].inside)) {
            return false;
          }
        }
        i += subscripts.size();
      } else if (last == "MP_TABLES" || last == "MP_DATA" || last == "MP_BASIS") {
        if (mentions_axis(tokens[i].inside)) {
          return false;
        }
      } else if (tokens[i].text == axis_ ||
                 (tokens[i].text == length_ &&
                  (!is_member_access(last) || after(tokens, i) == "=")) ||
                 (last == "MP_AXES" ? sizes_another_axis(tokens[i].inside)
                                    : !read_declarations(tokens[i].inside))) {
        return false;
      }
    }
    return true;
  }

  // What is known of the variables in scope.
  struct Scope {
    Names lengths;  // constants that equal the length in use
    Names indices;  // counters that stay below it
  };

  [[nodiscard]] bool stays_within_length(Tokens tokens, Scope scope) const {
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      const Tokens rest = tokens.subspan(i + 1);
      if (before(tokens, i) == "for" && tokens[i].text == "(") {
        const Tokens body = first_statement(rest);
        Scope inner = scope;
        if (const std::string_view counter = counter_of(tokens[i].inside, scope);
            !counter.empty() && !may_change(body, counter)) {
          inner.indices.insert(counter);
        }
        if (!stays_within_length(tokens[i].inside, scope) || !stays_within_length(body, inner)) {
          return false;
        }
        i += body.size();
      } else if (before(tokens, i, 2) == "const" && after(tokens, i) == "=" &&
                 is_length(first_statement(rest.subspan(1)), scope) &&
                 !may_change(rest, tokens[i].text)) {
        scope.lengths.insert(tokens[i].text);
      } else if (!is_safe_use(tokens, i, scope) || !stays_within_length(tokens[i].inside, scope)) {
        return false;
      }
    }
    return true;
  }

 private:
  struct Array {
    std::size_t rank = 0;
    std::set<std::size_t> dimensions;  // that lie on the axis
  };

  // No code can index an array at its own size, so this is a declaration.
  [[nodiscard]] bool declares_array(Tokens subscripts) const {
    return std::ranges::any_of(subscripts, [&](const Token& one) { return is_alone(one, axis_); });
  }

  [[nodiscard]] bool mentions_axis(Tokens tokens) const {
    return any_token(tokens, [&](Tokens list, std::size_t i) { return list[i].text == axis_; });
  }

  [[nodiscard]] bool sizes_another_axis(Tokens entries) const {
    return std::ranges::any_of(entries, [&](const Token& entry) {
      return !entry.inside.empty() && mentions_axis(Tokens(entry.inside).subspan(1));
    });
  }

  // Whether the tokens are `p.n_axis;`, or a constant that equals it, and a semicolon.
  [[nodiscard]] bool is_length(Tokens tokens, const Scope& scope) const {
    if (tokens.size() < 2 || tokens.back().text != ";") {
      return false;
    }
    if (tokens.size() == 2) {
      return scope.lengths.contains(tokens[0].text);
    }
    const Tokens chain = tokens.first(tokens.size() - 1);
    return chain.back().text == length_ && std::ranges::all_of(chain, [](const Token& token) {
             return token.is_name() || is_member_access(token.text);
           });
  }

  // The variable of `T i = ...; i < LIMIT; ++i`, if the limit is the length or an earlier counter.
  [[nodiscard]] std::string_view counter_of(Tokens header, const Scope& scope) const {
    const Tokens start = first_statement(header);
    const Tokens test = first_statement(header.subspan(start.size()));
    if (test.size() < 4 || !has(start, test[0].text)) {
      return "";
    }
    const bool follows_counter = test.size() == 4 && scope.indices.contains(test[2].text) &&
                                 (test[1].text == "<" || test[1].text == "<=");
    return follows_counter || (test[1].text == "<" && is_length(test.subspan(2), scope))
               ? test[0].text
               : "";
  }

  // A token that names none of the arrays also counts as safe.
  [[nodiscard]] bool is_safe_use(Tokens tokens, std::size_t i, const Scope& scope) const {
    const auto array = arrays_.find(tokens[i].text);
    const Tokens subscripts = array != arrays_.end() ? subscripts_after(tokens, i) : Tokens{};
    if (array == arrays_.end() || declares_array(subscripts) ||
        (after(tokens, i) == "=" && after(tokens, i, 2) == "{" && tokens[i + 2].inside.empty())) {
      return true;
    }
    std::size_t first = i;
    while (first >= 2 && is_member_access(before(tokens, first))) {
      first -= 2;
    }
    return subscripts.size() >= array->second.rank && before(tokens, first) != "&" &&
           std::ranges::all_of(array->second.dimensions, [&](std::size_t d) {
             const std::vector<Token>& index = subscripts[d].inside;
             return index.size() == 1 &&
                    (index[0].text == "0" || scope.indices.contains(index[0].text));
           });
  }

  std::string_view axis_;
  std::string length_;
  std::map<std::string_view, Array> arrays_;
};

// Whether code can see how the fields are laid out, or a macro can hide what code does.
bool hides_uses(const Header& file, Tokens tokens) {
  static const Names words{"sizeof", "memset", "goto", "addressof"};
  // A macro may only stand for a number.
  const auto is_plain = [](std::string_view directive) {
    const std::vector<Token> parts = read_tokens(directive);
    return !directive.starts_with("define") ||
           (!directive.ends_with('\\') &&
            !any_token(Tokens(parts).subspan(std::min<std::size_t>(2, parts.size())),
                       [](Tokens list, std::size_t i) { return list[i].is_name(); }));
  };
  return !std::ranges::all_of(directives_of(file.text), is_plain) || reinterprets_memory(tokens) ||
         any_token(tokens, [](Tokens list, std::size_t i) {
           const bool binds =
               list[i].text == "[" && (before(list, i) == "auto" || before(list, i, 2) == "auto");
           return words.contains(list[i].text) || binds;
         });
}

}  // namespace

std::vector<std::string> find_fixable_axes(std::span<const Header> files) {
  std::vector<Token> tokens;
  for (const Header& file : files) {
    const std::vector<Token> own = read_tokens(file.text);
    if (hides_uses(file, own)) {
      return {};
    }
    tokens.insert(tokens.end(), own.begin(), own.end());
  }
  std::set<std::string> axes;
  any_token(tokens, [&](Tokens list, std::size_t i) {
    for (const Token& entry : before(list, i) == "MP_AXES" ? Tokens(list[i].inside) : Tokens{}) {
      if (entry.inside.empty()) {
        continue;
      }
      const std::string_view axis = entry.inside[0].text;
      AxisProof proof(axis);
      if (proof.read_declarations(tokens) && proof.stays_within_length(tokens, {})) {
        axes.emplace(axis);
      }
    }
    return false;
  });
  return {axes.begin(), axes.end()};
}

}  // namespace manypaths
