// A method is a way to run paths, or an addition to one. Its folder holds all of it, and the engine
// knows it only through this interface. docs/contributing.md shows how to add one.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <typeinfo>
#include <vector>

#include "methods/hooks.hpp"

namespace manypaths {

// An object holds the method's options, and then what planning has made of them. Every spec and
// every plan has one of each method. A function is called only if the method is in use, unless its
// comment says "every method". One that says "the leader" is called on that method alone.
class Method {
 public:
  Method() = default;
  Method(const Method&) = default;
  Method& operator=(const Method&) = default;
  virtual ~Method() = default;

  [[nodiscard]] virtual bool is_used() const { return false; }

  // Adds to the traits of the run.
  virtual void add_traits(RunTraits& /*traits*/) const {}

  // Returns its name as a leader, or null if it is not in use or does not decide which paths run.
  [[nodiscard]] const char* leader_name() const;

  // ---- Options ----

  // Every method: its rows of the option table, and its own command if it has one.
  [[nodiscard]] virtual std::vector<RunOption> options() const;
  [[nodiscard]] virtual std::optional<MethodCommand> command() const { return std::nullopt; }

  // The leader: why it cannot take an option; empty if it can.
  [[nodiscard]] virtual std::string why_refuses(const RunOption& /*option*/) const { return ""; }

  // Every method: sets the defaults that its options imply, and refuses those that conflict.
  virtual void complete(RunSpec& /*spec*/) {}

  // ---- Planning, in this order. A plan from a file goes only through those without a spec. ----

  // Every method: meets the model, and may choose other code for these lengths of its axes. They
  // are empty if the code must keep all its room.
  virtual void adopt(Plan& /*plan*/, const std::function<AxisLengths()>& /*lengths*/) {}

  // The leader: lays out the steps and the observations. `earlier` saved the initial states, if
  // any.
  virtual void plan_steps(const RunSpec& spec, const Plan* earlier, Plan& plan);

  // Every method: resolves its options, once the plan has its inputs, its steps and its paths.
  virtual void resolve(const RunSpec& /*spec*/, Plan& /*plan*/) {}

  // Every method: in place of those two, checks what a file holds against the model.
  virtual void restore(const h5::Reader& /*reader*/, Plan& /*plan*/) {}

  // Refuses what it cannot go with.
  virtual void check(const Plan& /*plan*/) const {}

  // Settles what needs the plan's columns and constants, or trial paths.
  virtual void tune(const RunSpec& /*spec*/, const Resources& /*resources*/, Plan& /*plan*/) {}

  // Adds to the plan's coupled programs, or makes its strata.
  virtual void add_programs(Plan& /*plan*/) {}

  // Looks the whole plan over. It may return a better spec, which is then planned instead.
  virtual std::optional<RunSpec> review(const RunSpec& spec, const Resources& resources,
                                        Plan& plan);

  // Compiles any code of its own. If that fails, fall_back may amend the spec and return true.
  virtual void add_code(const Resources& /*resources*/, const Events& /*events*/, Plan& /*plan*/) {}
  virtual bool fall_back(const InputError& /*error*/, const Events& /*events*/,
                         RunSpec& /*spec*/) const {
    return false;
  }

  // Refuses to give a finished run this many paths, or prepares for that.
  virtual void extend(std::uint64_t /*paths*/, Plan& /*plan*/) {}

  // Leaves out what a search for the count of paths has no need of.
  virtual void keep_to_final_means() {}

  // ---- Running ----

  // Work that comes before the first path, if its traits say so. It adds its findings to the plan.
  virtual void run_stage(Stage& /*stage*/, Plan& /*plan*/) {}

  // The leader: has the driver run paths, and returns whether its goal was reached. After a resume,
  // the driver's totals already hold some of them.
  virtual bool drive(const Plan& plan, Driver& driver) const;

  // The leader: what it searches for, if it chooses the count of paths.
  [[nodiscard]] virtual std::vector<Goal> goals(const Plan& /*plan*/) const { return {}; }

  // The leader: what takes one batch from its start to its totals.
  [[nodiscard]] virtual std::unique_ptr<Runner> make_runner(const RunContext& context) const;

  // The leader: the plans of its strata, and the spans of paths that it has given them so far.
  [[nodiscard]] virtual std::span<const Plan> strata() const { return {}; }
  [[nodiscard]] virtual std::vector<StratumSpan> spans(const Progress& /*progress*/) const {
    return {};
  }

  // The leader: the numbers that one island reports for one scenario.
  [[nodiscard]] virtual std::size_t record_width(const Plan& /*plan*/) const { return 0; }

  // More work on each batch, if its traits say so; and the device's memory that this takes a path.
  [[nodiscard]] virtual std::unique_ptr<BatchPass> make_pass(const RunContext& context,
                                                             CoupledPaths& paths) const;
  [[nodiscard]] virtual std::uint64_t pass_bytes(const Plan& /*plan*/,
                                                 const DeviceLimits& /*limits*/) const {
    return 0;
  }

  // Every method: the tag of its section of the checkpoint, which never changes; empty if it has
  // none.
  [[nodiscard]] virtual std::string section_tag() const { return ""; }

  // A result file sets aside this many bytes for what its section still holds after `conclude`.
  [[nodiscard]] virtual std::uint64_t section_bytes(const Plan& /*plan*/) const { return 0; }

  // All paths are done, in a search or in the pass that then stores them. A search records here, in
  // its facts, what it has decided on the way. Any other run's facts are already in its file.
  virtual void conclude(Progress& /*progress*/, Plan& /*plan*/) {}

  // ---- Results ----

  // Every method: its statistics, each of which says whether a plan wants it.
  [[nodiscard]] virtual std::vector<const Statistic*> statistics() const { return {}; }

  // An error of a column's mean that all paths share, so that their spread does not show it.
  [[nodiscard]] virtual double shared_error(const Plan& /*plan*/, std::size_t /*column*/,
                                            double /*variance*/) const {
    return 0;
  }

  virtual void warn(const Results& /*results*/, Diagnostics& /*warnings*/) const {}
  virtual void summarise(const Results& /*results*/, RunSummary& /*summary*/) const {}

  // Every method: its tables for `export`.
  [[nodiscard]] virtual std::vector<ExportedTable> exports() const { return {}; }

  // Amends the words of the command that repeats the run.
  virtual void amend_command(const Plan& /*plan*/, std::vector<std::string>& /*words*/) const {}

  // ---- The result file, for every method ----

  // What is stored as attributes, beside the options that have one.
  virtual std::vector<Fact> facts(Plan& /*plan*/) { return {}; }

  // Its datasets of inputs. `write` returns the names that it has taken at the file's root.
  virtual std::vector<std::string> write(LayoutWriter& /*writer*/, const Plan& /*plan*/) const {
    return {};
  }
  virtual void read(const h5::Reader& /*reader*/, Plan& /*plan*/) {}

  // Adds what two parts of one run must share, beside its options and its facts.
  virtual void identify(const Plan& /*plan*/, Identity& /*identity*/) const {}

  // ---- Verification ----

  // How its recomputed stage differs from that of the stored plan; empty if it does not.
  [[nodiscard]] virtual std::string compare_stage(const Plan& /*stored*/) const { return ""; }

  // Whether this array of a file from before format 1.2 may come from a formula that was wrong.
  [[nodiscard]] virtual bool was_corrected(const std::string& /*array*/) const { return false; }

  bool is_command = false;  // whether the run was started by this method's command
};

// One object of each method, in the order of methods/registry.cpp.
class Methods {
 public:
  Methods();
  Methods(const Methods& other);
  Methods(Methods&&) = default;
  Methods& operator=(Methods other) noexcept;
  ~Methods() = default;

  template <class Kind>
  [[nodiscard]] const Kind& get() const {
    return static_cast<const Kind&>(find(typeid(Kind)));
  }
  template <class Kind>
  Kind& get() {
    return static_cast<Kind&>(find(typeid(Kind)));
  }

  [[nodiscard]] std::vector<const Method*> all() const;
  [[nodiscard]] std::vector<const Method*> used() const;
  std::vector<Method*> all();
  std::vector<Method*> used();

  // The method that decides which paths run, or else a plain one, which runs them all.
  [[nodiscard]] const Method& leader() const;
  Method& leader();

  [[nodiscard]] RunTraits traits() const;

  // "run", or the name of a method's own command. The second returns false if there is no such one.
  [[nodiscard]] std::string command() const;
  bool choose_command(const std::string& name);

  // Takes all but the leader out of use.
  void keep_only_leader();

 private:
  [[nodiscard]] Method& find(const std::type_info& kind) const;

  std::vector<std::unique_ptr<Method>> all_;
};

// Makes a new object of one method, or a copy of `original`.
using MethodMaker = std::unique_ptr<Method> (*)(const Method* original);

template <class Kind>
std::unique_ptr<Method> new_or_copy(const Method* original) {
  return original != nullptr ? std::make_unique<Kind>(static_cast<const Kind&>(*original))
                             : std::make_unique<Kind>();
}

std::span<const MethodMaker> registered_methods();

}  // namespace manypaths
