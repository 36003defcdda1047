// Ways of doing one job, timed side by side and checked against each other.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/table.hpp"

namespace manypaths::benchmark {

// A rate in path-steps a second, and an estimate by which to tell that it did the same job.
struct Measurement {
  double rate;
  double mean;
  double std_error;
};

using Contender = std::function<Measurement()>;

// manypaths through its command line, at the rate that it reports.
Contender command_line(const std::string& arguments, const std::string& output);

// A baseline that fills one result a path and returns its seconds.
Contender baseline(std::size_t paths, const std::function<double(std::vector<double>&)>& fill);

class Comparison {
 public:
  explicit Comparison(std::string title);

  // Takes the median of three runs. The first row is the one that the others are held against;
  // this throws if an answer differs from its answer by five standard errors.
  void add(const std::string& name, const Contender& contender);
  void print() const;

 private:
  std::string title_;
  Table table_{"lrrr"};
  std::optional<Measurement> first_;
};

}  // namespace manypaths::benchmark
