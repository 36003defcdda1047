#include "benchmarks/comparison.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

#include "benchmarks/models.hpp"
#include "cli/report.hpp"
#include "core/errors.hpp"
#include "support/program.hpp"
#include "support/two_pass.hpp"

namespace manypaths::benchmark {

Contender command_line(const std::string& arguments, const std::string& output) {
  return [=] {
    const nlohmann::json json = test::run_json(arguments);
    const nlohmann::json& estimate = json.at("scenarios").at(0).at("outputs").at(output);
    return Measurement{json.at("path_steps_per_second"), estimate.at("mean"),
                       estimate.at("std_error")};
  };
}

Contender baseline(std::size_t paths, const std::function<double(std::vector<double>&)>& fill) {
  return [=] {
    std::vector<double> results(paths);
    const double seconds = fill(results);
    const auto [mean, variance] = test::two_pass(results);
    const auto count = static_cast<double>(paths);
    return Measurement{count * steps / seconds, mean, std::sqrt(variance / count)};
  };
}

Comparison::Comparison(std::string title) : title_(std::move(title)) {
  table_.add({"", "path-steps/s", "ratio", "answer"});
}

void Comparison::add(const std::string& name, const Contender& contender) {
  std::array runs{contender(), contender(), contender()};
  std::ranges::sort(runs, {}, &Measurement::rate);
  const Measurement& median = runs[1];
  const Measurement first = first_.value_or(median);
  first_ = first;
  if (!(std::abs(median.mean - first.mean) <= 5 * std::hypot(median.std_error, first.std_error))) {
    fail("{}: {} gives {}, not {}", title_, name, median.mean, first.mean);
  }
  table_.add({name, fmt::format("{:.3g}", median.rate),
              fmt::format("{:.2f}", median.rate / first.rate),
              rounded(median.mean, median.std_error, 2) + " +- " +
                  rounded(median.std_error, median.std_error, 2)});
}

void Comparison::print() const {
  fmt::print("{}\n{}\n", title_, table_.format("  "));
  std::fflush(stdout);
}

}  // namespace manypaths::benchmark
