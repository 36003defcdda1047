// Early exercise in the reports and in the result file.
#include <cmath>

#include "core/bytes.hpp"
#include "core/text.hpp"
#include "methods/exercise/method.hpp"
#include "stats/warnings.hpp"
#include "store/hdf5_reader.hpp"
#include "store/identity.hpp"
#include "store/layout_writer.hpp"

namespace manypaths {

// A fitted boundary is off by about 1 / sqrt(training paths), and the exercise time with it. The
// value is at its greatest at the true boundary, so it loses only the square of that, for each
// function of the basis. The constants were fitted to puts and to calls on several assets, with 3
// to 50 dates; neighbouring dates err alike, so more than ten add nothing.
double Exercise::shared_error(const Plan& plan, std::size_t column, double variance) const {
  if (rule.dates.size() < 2) {
    return 0;
  }
  const auto paths = static_cast<double>(train_paths);
  const std::string& name = plan.outputs.columns[column].name;
  if (name == "exercise_time") {
    return std::sqrt(30 * variance / paths);
  }
  const auto decisions = static_cast<double>(std::min<std::size_t>(rule.dates.size(), 10) - 1);
  return name == "value"
             ? std::sqrt(variance * decisions) * static_cast<double>(rule.basis.size()) / paths
             : 0;
}

void Exercise::warn(const Results& results, Diagnostics& warnings) const {
  if (rule.dates.empty() || !results.has("final_min")) {
    return;
  }
  OutputWarning{results, warnings}(
      "negative_exercise_value",
      "{} is below 0 on some paths: a negative exercise_value is a payment that the holder must "
      "make by the last date. For an option that may lapse, return mp::max(..., 0)",
      [&](const Place& place) {
        return results.output(place[1]) == "value" && results.at("final_min", place) < 0;
      });
}

void Exercise::summarise(const Results& /*results*/, RunSummary& summary) const {
  if (!rule.dates.empty()) {
    summary.lines.push_back(
        fmt::format("early exercise on {}, by a rule fitted on {}: value is a lower bound",
                    counted(rule.dates.size(), "date"), counted(train_paths, "other path")));
    summary.json.insert(summary.json.end(), {{"exercise/dates", rule.dates},
                                             {"exercise/train_paths", train_paths},
                                             {"exercise/is_lower_bound", true}});
  }
}

std::vector<std::string> Exercise::write(LayoutWriter& writer, const Plan& /*plan*/) const {
  if (rule.dates.empty()) {
    return {};
  }
  std::vector<std::string> terms = rule.basis;
  terms.insert(terms.begin(), "offset");
  writer.group("exercise");
  writer.coordinate("exercise/date", h5::Type::float64, rule.dates.size(), rule.dates.data());
  writer.coordinate("exercise/term", terms);
  writer.dataset("exercise/coefficients", h5::Type::float64,
                 {"scenario", "exercise/date", "exercise/term"},
                 "the value of waiting is the offset plus the basis functions times the others",
                 rule.coefficients.data());
  writer.dataset("exercise/in_the_money", h5::Type::float64, {"scenario", "exercise/date"},
                 "share of the training paths to which exercising would pay",
                 rule.in_the_money.data());
  return {"exercise"};
}

// A swept parameter may have the group's name, in a file without the group.
void Exercise::read(const h5::Reader& reader, Plan& plan) {
  if (!reader.has("exercise") || reader.has_attribute("parameter", "exercise")) {
    return;
  }
  rule = {reader.labels("exercise/term"), reader.numbers<double>("exercise/date"),
          reader.numbers<double>("exercise/coefficients"),
          reader.numbers<double>("exercise/in_the_money")};
  if (rule.basis.empty() || rule.in_the_money.size() != plan.scenarios() * rule.dates.size() ||
      rule.coefficients.size() != rule.in_the_money.size() * rule.basis.size()) {
    reader.damaged("exercise");
  }
  rule.basis.erase(rule.basis.begin());
  plan.has_run_stages = true;
}

void Exercise::identify(const Plan& /*plan*/, Identity& identity) const {
  identity.push_back({"the exercise rule", in_words(rule.coefficients)});
}

std::string Exercise::compare_stage(const Plan& stored) const {
  const auto numbers = [](const ExerciseRule& own) {
    return pack(own.dates) + pack(own.coefficients) + pack(own.in_the_money);
  };
  return numbers(rule) == numbers(stored.methods.get<Exercise>().rule)
             ? ""
             : "the exercise rule is not the one that its training paths give";
}

}  // namespace manypaths
