#include "benchmarks/comparison.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

#include "benchmarks/models.hpp"
#include "core/errors.hpp"
#include "report/table.hpp"
#include "stats/reduce.hpp"
#include "stats/summary.hpp"
#include "support/program.hpp"

namespace manypaths::benchmark {

namespace {

Moments moments_of(const std::vector<double>& values) {
  constexpr std::size_t leaf = 1024;
  std::vector<Moments> leaves;
  for (std::size_t first = 0; first < values.size(); first += leaf) {
    leaves.push_back(reduce_leaf({.a = values.data()}, first, leaf));
  }
  return merge_leaves(leaves);
}

}  // namespace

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
    const Moments moments = moments_of(results);
    const Summary summary = summarise(moments, moments);
    return Measurement{static_cast<double>(paths) * steps / seconds, summary.mean,
                       summary.std_error};
  };
}

Comparison::Comparison(std::string title) : title_(std::move(title)) {}

void Comparison::add_rival(const std::string& name, const Contender& contender) {
  add(name, contender);
  best_rival_ = std::max(best_rival_, rows_.back().second.rate);
}

// An answer without noise may differ by float32's rounding.
void Comparison::add(const std::string& name, const Contender& contender) {
  std::array runs{contender(), contender(), contender()};
  std::ranges::sort(runs, {}, &Measurement::rate);
  const Measurement median = rows_.emplace_back(name, runs[1]).second;
  const Measurement first = rows_[0].second;
  if (!(std::abs(median.mean - first.mean) <=
        5 * std::hypot(median.std_error, first.std_error) + 1e-5 * std::abs(first.mean))) {
    fail("{}: {} gives {}, not {}", title_, name, median.mean, first.mean);
  }
}

void Comparison::print() const {
  Table table("lrrr");
  table.add({"", "path-steps/s", "ratio", "answer"});
  for (const auto& [name, row] : rows_) {
    table.add(
        {name, fmt::format("{:.3g}", row.rate),
         fmt::format("{:.2f}", row.rate / (best_rival_ > 0 ? best_rival_ : rows_[0].second.rate)),
         fmt::format("{:.6g} +- {:.2g}", row.mean, row.std_error)});
  }
  fmt::print("{}\n{}\n", title_, table.format("  "));
  std::fflush(stdout);
}

}  // namespace manypaths::benchmark
