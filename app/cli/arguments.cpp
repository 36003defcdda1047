#include "cli/arguments.hpp"

#include <algorithm>
#include <boost/program_options.hpp>
#include <sstream>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "plan/codecs.hpp"

namespace manypaths {
namespace {

namespace po = boost::program_options;

po::options_description describe(const std::vector<OptionGroup>& groups) {
  constexpr unsigned line_width = 100;
  po::options_description all(line_width);
  for (const OptionGroup& group : groups) {
    po::options_description part(group.title, line_width);
    for (const Option& option : group.options) {
      if (option.value.empty()) {
        part.add_options()(option.name.c_str(), option.help.c_str());
      } else {
        part.add_options()(option.name.c_str(), po::value<std::string>()->value_name(option.value),
                           option.help.c_str());
      }
    }
    all.add(part);
  }
  return all;
}

std::map<std::string, Option> by_long_name(const std::vector<OptionGroup>& groups) {
  std::map<std::string, Option> options;
  for (const OptionGroup& group : groups) {
    for (const Option& option : group.options) {
      options.emplace(split(option.name, ',')[0], option);
    }
  }
  return options;
}

std::vector<po::option> parse(const std::vector<std::string>& words,
                              const std::vector<OptionGroup>& groups) {
  namespace style = po::command_line_style;
  try {
    return po::command_line_parser({words.begin() + 2, words.end()})
        .options(describe(groups))
        .style(style::default_style & ~style::allow_guessing)
        .run()
        .options;
  } catch (const po::unknown_option& error) {
    std::vector<std::string> known;
    for (const auto& [name, option] : by_long_name(groups)) {
      known.push_back("--" + name);
    }
    const std::string name(split(error.get_option_name(), '=')[0]);
    const std::string hint = suggest(name, known);
    refuse("{} has no option {}; {}", words[1], quote(name),
           hint.ends_with('?') ? hint : "see manypaths " + words[1] + " --help");
  } catch (const po::error& error) {
    refuse("{}", error.what());
  }
}

}  // namespace

std::string format_options(std::vector<OptionGroup> groups) {
  for (OptionGroup& group : groups) {
    std::erase_if(group.options, std::mem_fn(&Option::is_hidden));
  }
  std::erase_if(groups, [](const OptionGroup& group) { return group.options.empty(); });
  std::ostringstream text;
  text << describe(groups);
  return text.str();
}

Arguments::Arguments(const std::vector<std::string>& words, const std::vector<OptionGroup>& groups)
    : words_(words) {
  const std::map<std::string, Option> known = by_long_name(groups);
  for (const po::option& option : parse(words, groups)) {
    const std::string value = option.value.empty() ? "" : option.value[0];
    if (option.position_key >= 0) {
      operands_.push_back(value);
      continue;
    }
    const std::string& name = option.string_key;
    const Option& declared = known.at(name);
    if (value.starts_with("--") || (value.empty() && !declared.value.empty())) {
      refuse("--{} needs a value: --{} {}", name, name, declared.value);
    }
    if (has(name) && !declared.repeats && !declared.value.empty()) {
      refuse("--{} is given more than once", name);
    }
    values_[name].push_back(value);
  }
}

std::vector<std::string> Arguments::all(const std::string& name) const {
  return has(name) ? values_.at(name) : std::vector<std::string>{};
}

std::optional<std::string> Arguments::text(const std::string& name) const {
  return has(name) ? std::optional(values_.at(name).front()) : std::nullopt;
}

std::optional<double> Arguments::real(const std::string& name) const {
  const auto value = text(name);
  return value ? std::optional(parse_real(*value, "--" + name)) : std::nullopt;
}

std::optional<std::uint64_t> Arguments::count(const std::string& name, std::uint64_t min,
                                              std::uint64_t max) const {
  const auto value = text(name);
  return value ? std::optional(parse_count(*value, "--" + name, min, max)) : std::nullopt;
}

std::size_t Arguments::choice(const std::string& name,
                              const std::vector<std::string>& choices) const {
  return codec::position_among(choices, text(name).value_or(choices[0]), "--" + name);
}

}  // namespace manypaths
