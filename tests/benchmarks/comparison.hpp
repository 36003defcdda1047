// Ways of doing one job, timed side by side and checked against each other.
#pragma once

#include <functional>
#include <string>
#include <vector>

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

  // These take the median of three runs, and throw if its answer differs from the first row's by
  // five standard errors. Every ratio is to the fastest rival, or else to the first row.
  void add_rival(const std::string& name, const Contender& contender);
  void add(const std::string& name, const Contender& contender);
  void print() const;

 private:
  std::string title_;
  std::vector<std::pair<std::string, Measurement>> rows_;
  double best_rival_ = 0;
};

}  // namespace manypaths::benchmark
