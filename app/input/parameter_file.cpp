#include "input/parameter_file.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "input/text_file.hpp"

namespace manypaths {
namespace {

constexpr std::size_t largest_file = 4'000'000;

// toml++ limits the nesting of values, but follows a dotted key as deep as the stack goes. Between
// two commas, a list of numbers has one dot; a key has a comma only inside quotes.
void check_key_depth(const std::string& text, const std::string& file) {
  constexpr std::ptrdiff_t max_dots = 256;
  std::size_t number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    std::ptrdiff_t dots = 0;
    for (const std::string_view piece : split(line, ',')) {
      const bool quoted = piece.find_first_of("\"'") != std::string_view::npos;
      dots = std::ranges::count(piece, '.') + (quoted ? dots : 0);
      if (dots > max_dots && !trim(line).starts_with('#')) {
        refuse("{}:{}: keys are nested more than {} deep", file, number, max_dots);
      }
    }
  }
}

class Reader {
 public:
  Reader(std::string file, const toml::key& key) : file_(std::move(file)), name_(key.str()) {}

  [[nodiscard]] ParameterValue read(const toml::node& value) const {
    ParameterValue setting{name_, {}, place(value), value.is_array()};
    const toml::array* list = value.as_array();
    if (value.is_table()) {
      refuse("{}: {} is a table, but parameters are top-level keys", place(value), quote(name_));
    } else if (list == nullptr) {
      setting.rows = {{number(value)}};
    } else if (!list->empty() && list->front().is_array()) {
      for (const toml::node& entry : *list) {
        setting.rows.push_back(row(entry));
        if (setting.rows.back().size() != setting.rows[0].size()) {
          refuse("{}: this row of {} has {}, but the first has {}", place(entry), name_,
                 counted(setting.rows.back().size(), "value"), setting.rows[0].size());
        }
      }
    } else {
      setting.rows = {row(value)};
    }
    return setting;
  }

 private:
  [[nodiscard]] std::string place(const toml::node& node) const {
    return fmt::format("{}:{}", file_, node.source().begin.line);
  }

  [[nodiscard]] double number(const toml::node& node) const {
    if (node.is_boolean()) {
      return node.as_boolean()->get() ? 1 : 0;
    }
    if (node.is_integer()) {
      return static_cast<double>(node.as_integer()->get());
    }
    if (!node.is_floating_point() || !std::isfinite(node.as_floating_point()->get())) {
      std::ostringstream kind;
      kind << node.type();
      refuse("{}: a value of {} must be a finite number, but is {}", place(node), name_,
             node.is_floating_point() ? "not finite" : "of type " + kind.str());
    }
    return node.as_floating_point()->get();
  }

  [[nodiscard]] std::vector<double> row(const toml::node& node) const {
    if (!node.is_array() || node.as_array()->empty()) {
      refuse("{}: {} needs a list of at least one number here", place(node), name_);
    }
    std::vector<double> numbers;
    for (const toml::node& entry : *node.as_array()) {
      numbers.push_back(number(entry));
    }
    return numbers;
  }

  std::string file_;
  std::string name_;
};

}  // namespace

std::vector<ParameterValue> read_parameter_file(const std::filesystem::path& file) {
  const std::string text = read_text_file(file, largest_file);
  check_key_depth(text, file);
  std::vector<ParameterValue> settings;
  try {
    for (const auto& [key, value] : toml::parse(text)) {
      settings.push_back(Reader(file, key).read(value));
    }
  } catch (const toml::parse_error& error) {
    if (text.find('=') == std::string::npos && text.find_first_of(",;\t") != std::string::npos) {
      refuse(
          "{0} looks like CSV, and --params reads TOML; give an array or a matrix as --set "
          "NAME=@{1}, or rows of parameters as --scenarios {1}",
          quote(file.string()), printable(file.string()));
    }
    refuse("{}:{}:{}: {}", file.string(), error.source().begin.line, error.source().begin.column,
           error.description());
  }
  if (settings.empty()) {
    refuse("{} sets no parameter", quote(file.string()));
  }
  return settings;
}

}  // namespace manypaths
