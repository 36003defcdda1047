// The small types through which a Method speaks to the engine.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include <cmath>
#include "core/diagnostic.hpp"
#include "core/errors.hpp"
#include "model/fields.hpp"

namespace manypaths {

namespace h5 {
class Reader;
}
class CoupledPaths;
class CsvWriter;
class Driver;
class LayoutWriter;
class Runner;
class Statistic;
class StoredResult;
struct Control;
struct DeviceLimits;
struct Events;
struct Plan;
struct Progress;
struct Resources;
struct Results;
struct RunContext;
struct RunOption;
struct RunSpec;

// What the model's code on dual numbers is needed for.
enum class DualUse : std::uint8_t { nothing, trials, paths };

// What the engine must know of the methods in use. These defaults are those of a plain run.
struct RunTraits {
  // A method that decides which paths run gives its name here, as messages have it. That makes it
  // the leader, and a run has at most one.
  const char* leader = nullptr;
  const char* estimator = "";    // its part of the estimator's name
  bool has_plain_sample = true;  // or else the paths are not independent, or not alike, and only
                                 // the leader's statistics apply
  bool has_known_length = true;  // in path-steps
  std::uint64_t path_cost = 1;   // in plain paths, roughly
  bool has_stage = false;
  bool has_pass = false;
  bool makes_rows = false;            // a ConstantsSource gives each path its constants
  bool needs_declared_state = false;  // it finds numbers by their places in the model's full state
  std::uint32_t kernel_features = 0;  // as PathProgram::features
  DualUse duals = DualUse::nothing;
};

// The error that a search is to reach for one column.
struct Goal {
  std::size_t column;
  double error;
  bool is_relative;

  [[nodiscard]] double for_mean(double mean) const {
    return error * (is_relative ? std::abs(mean) : 1);
  }
};

struct MethodCommand {
  std::string name;
  std::string summary;
  std::string example;
  // The options that a newcomer needs, each with any help of the method's own.
  std::vector<std::pair<std::string, std::string>> first_options;
};

// Consecutive paths that are of one stratum. They start where the last ones end.
struct StratumSpan {
  std::uint64_t end;
  std::uint64_t stratum;

  static auto fields(auto& self) { return std::tie(self.end, self.stratum); }
};

// The methods' own parts of a checkpoint, by their tags.
using Sections = std::map<std::string, std::string>;

// What a method has at hand for its work before the first path.
struct Stage {
  const Resources& resources;
  Sections& sections;  // with what an earlier process or the leading rank has done of that work

  // Call this between pieces of work, with the path-steps done and in all. If a checkpoint is due,
  // it first calls `update`, which brings the section up to date. It throws if the run must stop.
  std::function<void(double done, double all, const std::function<void()>& update)> report;
};

// Goes over a batch's paths again, and leaves further rows of numbers for the statistics.
class BatchPass {
 public:
  BatchPass() = default;
  BatchPass(const BatchPass&) = delete;
  BatchPass& operator=(const BatchPass&) = delete;
  virtual ~BatchPass() = default;

  // The next step after this one at which a job should end.
  [[nodiscard]] virtual std::uint64_t next_stop(std::uint64_t step) const = 0;
  virtual void after_job(const Control& control) = 0;

  // Row `index` of those that it leaves for a column.
  [[nodiscard]] virtual const double* locate(std::size_t index, std::size_t scenario,
                                             std::size_t column) const = 0;
};

// A member that a result file holds as an attribute. A file without it leaves the member as it is.
struct Fact {
  enum class Role : std::uint8_t {
    identity,      // two parts of one run must share it
    record,        // they need not
    optional_sums  // a flag for sums that earlier releases lack; a merge keeps those that all have
  };

  const char* attribute;
  std::variant<bool*, std::uint64_t*, double*, std::string*, std::vector<std::string>*> member;
  Role role = Role::identity;
};

// All that two parts of one run must share, in words. The shard's number is not among it.
struct IdentityEntry {
  std::string name;
  std::string value;

  static auto fields(auto& self) { return std::tie(self.name, self.value); }
};
using Identity = std::vector<IdentityEntry>;

// What the reports say of the run as a whole.
struct RunSummary {
  using Value = std::variant<bool, std::uint64_t, std::string, std::vector<double>,
                             std::vector<std::uint64_t>>;

  std::string paths;  // these two are in the heading, such as "2,000 steps"
  std::string steps;
  std::vector<std::string> lines{};                   // below it
  std::vector<std::pair<std::string, Value>> json{};  // by keys such as "islands" or "outer/inner"
};

// Several methods may give a table of one name, if no run has them both.
struct ExportedTable {
  const char* name;
  const char* needs;  // the option or command that gives it
  bool (*is_present)(const Plan&);
  void (*write)(const Results&, CsvWriter&);
  void (*write_from_file)(const StoredResult&, CsvWriter&) = nullptr;  // if `write` is null
};

}  // namespace manypaths
