#include "model/source_checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>

#include "core/text.hpp"
#include "model/tokens.hpp"

namespace manypaths {
namespace {

using Names = std::set<std::string_view>;

const Names samplers{"beta",    "binomial",          "categorical", "direction", "exponential",
                     "gamma",   "multinomial",       "normal",      "poisson",   "student_t",
                     "uniform", "negative_binomial", "weibull"};
const Names keywords{"if", "for", "while", "switch", "constexpr", "return", "catch"};

// The name of the function or lambda whose body is token `i`; empty for other tokens.
std::string_view function_of(Tokens tokens, std::size_t i) {
  const Tokens head = tokens[i].text == "{" ? head_of(tokens, i) : Tokens{};
  for (std::size_t k = 1; k < head.size(); ++k) {
    if (head[k].text == "[" && before(head, k) == "=") {
      return before(head, k, 2);
    }
    if (head[k].text == "(") {
      const bool is_function = head[k - 1].is_name() && !keywords.contains(before(head, k)) &&
                               !has(head.first(k), "=") && !has(head.first(k), "return");
      return is_function ? before(head, k) : "";
    }
  }
  return "";
}

// The model's source, and those of its own headers that may have functions for paths.
class Sources {
 public:
  explicit Sources(const Plugin& plugin)
      : files_(plugin.headers().value_or(std::vector<Header>{})) {
    std::erase_if(files_, [](const Header& file) {
      return file.text.find("MP_FN") == std::string::npos &&
             file.text.find("mp::") == std::string::npos;
    });
    files_.push_back({"the source", std::string(plugin.source())});
    for (const Header& file : files_) {
      tokens_.push_back(read_tokens(file.text));
    }
  }

  [[nodiscard]] const std::vector<std::vector<Token>>& tokens() const { return tokens_; }

  // `find_line` gives 0 for a file without the mistake.
  [[nodiscard]] std::string report(const auto& find_line, const char* mistake) const {
    for (std::size_t i = 0; i < files_.size(); ++i) {
      if (const int line = find_line(tokens_[i]); line != 0) {
        return fmt::format("line {} of {} {}: {}", line, printable(files_[i].name), mistake,
                           quote(trim(split(files_[i].text, '\n')[line - 1])));
      }
    }
    return "";
  }

 private:
  std::vector<Header> files_;
  std::vector<std::vector<Token>> tokens_;
};

// C++ leaves open the order of a call's arguments: g++ takes them from the right, and nvcc from the
// left. Both take the operands of built-in arithmetic from the left, except that g++ turns -a + b
// into b - a. In float32 and with --fused, arithmetic is calls too.
class DrawOrder {
 public:
  DrawOrder(const Sources& sources, bool has_class_real) : has_class_real_(has_class_real) {
    const auto learn = [&](Tokens tokens, std::size_t i) {
      if (before(tokens, i) == "&" && before(tokens, i, 2) == "auto") {
        contexts_.insert(tokens[i].text);
      }
      const std::string_view name = function_of(tokens, i);
      return !name.empty() && draws(tokens[i].inside) && helpers_.insert(name).second;
    };
    while (std::ranges::any_of(sources.tokens(),
                               [&](Tokens tokens) { return any_token(tokens, learn); })) {
    }
  }

  // The line of the first draw that is not ordered with an earlier one, or 0.
  [[nodiscard]] int find(Tokens tokens, bool are_arguments = false) const {
    bool in_earlier_argument = false;
    bool in_this_argument = false;
    bool in_earlier_operand = false;
    std::size_t start = 0;  // of the operands that have no order among them
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      const Token& token = tokens[i];
      const bool is_control = token.text == "(" && keywords.contains(before(tokens, i)) &&
                              before(tokens, i) != "return";
      const bool is_call = token.text == "(" && i > 0 && !keywords.contains(before(tokens, i)) &&
                           (tokens[i - 1].is_name() || before(tokens, i) == ">");
      const bool is_body =
          token.text == "{" &&
          (before(tokens, i) == "(" || before(tokens, i) == "[" || has(token.inside, ";"));
      if (const int line = find(token.inside, is_call); line != 0) {
        return line;
      }
      if (!is_body && (is_draw(tokens, i) || draws(token.inside))) {
        if (in_earlier_argument ||
            (in_earlier_operand && (has_class_real_ || tokens[start].text == "-"))) {
          return token.line;
        }
        in_this_argument = in_earlier_operand = true;
      }
      static const Names orders{";", ",", "?", ":", "&&", "||", "=", "else", "return"};
      if (is_control || is_body || orders.contains(token.text)) {
        in_earlier_operand = false;
        start = i + 1;
      }
      in_earlier_argument |= are_arguments && in_this_argument && token.text == ",";
    }
    return 0;
  }

 private:
  // Whether token `i` holds the arguments of a sampler, or of a function that calls one.
  [[nodiscard]] bool is_draw(Tokens tokens, std::size_t i) const {
    if (tokens[i].text != "(") {
      return false;
    }
    const std::string_view name = before(tokens, i);
    const Tokens arguments = tokens[i].inside;
    if (before(tokens, i, 2) == ".") {
      return name == "bits" ||
             (helpers_.contains(name) && !arguments.empty() && !samplers.contains(name));
    }
    return helpers_.contains(name) ||
           (samplers.contains(name) && !arguments.empty() &&
            (before(tokens, i, 3) == "mp" || contexts_.contains(arguments[0].text)));
  }

  [[nodiscard]] bool draws(Tokens tokens) const {
    return any_token(tokens, [&](Tokens list, std::size_t i) { return is_draw(list, i); });
  }

  bool has_class_real_;
  Names contexts_;  // the arguments that are declared as auto&
  Names helpers_;
};

// `variables` are the names that may differ from one call to the next. A constant that uses one
// keeps the value of the first call.
int find_static_in(Tokens body, Names variables, bool allows_variables) {
  for (std::size_t i = 0; i < body.size(); ++i) {
    if (body[i].text == "static" || body[i].text == "thread_local") {
      const Tokens statement(body.begin() + i,
                             std::ranges::find(body.subspan(i), ";", &Token::text));
      const bool varies = any_token(
          statement, [&](Tokens list, std::size_t k) { return variables.contains(list[k].text); });
      if (!has(statement, "constexpr") &&
          (varies || !(allows_variables || has(statement, "const")))) {
        return body[i].line;
      }
      i += statement.size();
    } else if (body[i].text == "=" && !has(head_of(body, i), "constexpr") && i > 0 &&
               body[i - 1].is_name()) {
      variables.insert(before(body, i));
    } else if (const int line = find_static_in(body[i].inside, variables, allows_variables)) {
      return line;
    }
  }
  return 0;
}

// prepare may have a static buffer for a message.
int find_static(Tokens tokens) {
  int line = 0;
  any_token(tokens, [&](Tokens list, std::size_t i) {
    const std::string_view name = function_of(list, i);
    const Tokens head = name.empty() ? Tokens{} : head_of(list, i);
    if (has(head, "MP_FN") || name == "prepare" || name == "init" || name == "step") {
      Names arguments;
      for (const Token& group : head) {
        for (std::size_t k = 1; k <= group.inside.size(); ++k) {
          if ((k == group.inside.size() || group.inside[k].text == ",") && k > 1 &&
              group.inside[k - 1].is_name()) {
            arguments.insert(group.inside[k - 1].text);
          }
        }
      }
      line = find_static_in(list[i].inside, arguments, name == "prepare");
    }
    return line != 0;
  });
  return line;
}

}  // namespace

std::string find_unordered_draws(const Plugin& plugin) {
  if (!plugin.draws_on_demand()) {
    return "";
  }
  const Sources sources(plugin);
  const DrawOrder order(sources, plugin.is_single() || plugin.is_fused());
  return sources.report([&](Tokens tokens) { return order.find(tokens); },
                        "has two draws on demand in one expression, which the CPU and the GPU "
                        "would make in different orders; give each a statement of its own");
}

std::string find_static_variable(const Plugin& plugin) {
  return Sources(plugin).report(
      find_static,
      "has a static variable, which all paths and scenarios would share; keep what changes in "
      "MP_STATE, and work constants out in prepare");
}

}  // namespace manypaths
