#include "io/settings.hpp"

#include <fmt/format.h>

#include "core/bytes.hpp"
#include "core/digest.hpp"
#include "core/text.hpp"

namespace manypaths {
namespace {

// A few numbers stand for themselves, and many by their hash.
std::string in_words(const std::vector<double>& numbers) {
  if (numbers.size() > 12) {
    return fmt::format("{} numbers with the hash {:.16}", numbers.size(), sha256(pack(numbers)));
  }
  return fmt::format("{}", fmt::join(numbers, ","));
}

std::string in_words(const Variation& variation) {
  return fmt::format("{}{}{}", join(variation.names, ","), variation.names.empty() ? "" : " over ",
                     in_words(variation.values));
}

}  // namespace

Identity identity_of(const Results& results) {
  const Design& design = results.design;
  Identity traits{{"the model", results.texts.at("model")},
                  {"the hash of the model's source", results.texts.at("model_sha256")},
                  {"the noise version", std::to_string(results.counts.at("noise_version"))},
                  {"the generator", name_of(design.generator)},
                  {"the same-bits guarantee", results.texts.at("same_bits")}};
  visit_settings(design, [&](const char* name, const auto& value) {
    traits.push_back({replace_all(name, "run_", ""), fmt::format("{}", value)});
  });
  traits.push_back({"the sweep", in_words(design.scenarios)});
  traits.push_back({"the list of labels", join(design.scenarios.labels)});
  for (const NamedValues& parameter : results.parameters) {
    traits.push_back({"the parameter " + parameter.name, in_words(parameter.values)});
  }
  for (const auto& [name, help, rank, table] : design.tables) {
    traits.push_back(
        {"the table " + name, fmt::format("{} at {} by {}", in_words(table.values),
                                          in_words(table.rows), in_words(table.columns))});
  }
  traits.insert(traits.end(),
                {{"--path-params", design.path_parameters ? in_words(*design.path_parameters) : ""},
                 {"--outputs", join(results.outputs(), ",")},
                 {"--observe", join(design.observed_names(), ",")},
                 {"--quantiles", in_words(design.statistics.quantile_levels)},
                 {"--tail-means", in_words(design.statistics.tail_levels)},
                 {"--control", join(control_texts(design), " ")},
                 {"--sensitivity", join(design.estimator.sensitivities, ",")},
                 {"--tolerance", join(design.tolerances)},
                 {"the hash of a few trial paths, which follows the parameters and the headers "
                  "that the model includes,",
                  results.texts.at("model_check")}});
  return traits;
}

std::string first_mismatch(const Identity& found, const Identity& wanted) {
  const auto shown = [](const std::string& value) {
    return value.empty() ? "none" : printable(value);
  };
  for (std::size_t i = 0; i < std::max(found.size(), wanted.size()); ++i) {
    if (i == found.size() || i == wanted.size() || found[i].name != wanted[i].name) {
      return "the model declares other parameters or tables";
    }
    if (found[i].value != wanted[i].value) {
      return fmt::format("{} is {}, not {}", printable(found[i].name), shown(found[i].value),
                         shown(wanted[i].value));
    }
  }
  return "";
}

}  // namespace manypaths
