#include "methods/method.hpp"

#include "plan/option_table.hpp"
#include "plan/steps.hpp"
#include "run/batch_runner.hpp"
#include "run/driver.hpp"

namespace manypaths {

const char* Method::leader_name() const {
  RunTraits traits;
  if (is_used()) {
    add_traits(traits);
  }
  return traits.leader;
}

std::vector<RunOption> Method::options() const { return {}; }

void Method::plan_steps(const RunSpec& spec, const Plan* earlier, Plan& plan) {
  choose_calendar(spec, earlier, plan);
  choose_observed_steps(spec, plan);
}

std::optional<RunSpec> Method::review(const RunSpec& /*spec*/, const Resources& /*resources*/,
                                      Plan& /*plan*/) {
  return std::nullopt;
}

bool Method::drive(const Plan& plan, Driver& driver) const {
  driver.run_to(plan.sampling.paths);
  return true;
}

std::unique_ptr<Runner> Method::make_runner(const RunContext& context) const {
  return std::make_unique<BatchRunner>(context);
}

std::unique_ptr<BatchPass> Method::make_pass(const RunContext& /*context*/,
                                             CoupledPaths& /*paths*/) const {
  return nullptr;
}

Methods::Methods() {
  all_.reserve(registered_methods().size());
  for (const MethodMaker make : registered_methods()) {
    all_.push_back(make(nullptr));
  }
}

Methods::Methods(const Methods& other) {
  all_.reserve(other.all_.size());
  for (const MethodMaker make : registered_methods()) {
    all_.push_back(make(other.all_[all_.size()].get()));
  }
}

Methods& Methods::operator=(Methods other) noexcept {
  all_.swap(other.all_);
  return *this;
}

// Within one program a type's name has one address, which is quicker to compare than its letters.
Method& Methods::find(const std::type_info& kind) const {
  return **std::ranges::find(all_, static_cast<const void*>(kind.name()),
                             [](const std::unique_ptr<Method>& method) {
                               const Method& own = *method;
                               return static_cast<const void*>(typeid(own).name());
                             });
}

std::vector<Method*> Methods::all() {
  std::vector<Method*> found(all_.size());
  std::ranges::transform(all_, found.begin(), &std::unique_ptr<Method>::get);
  return found;
}

std::vector<const Method*> Methods::all() const {
  std::vector<const Method*> found(all_.size());
  std::ranges::transform(all_, found.begin(), &std::unique_ptr<Method>::get);
  return found;
}

std::vector<Method*> Methods::used() {
  std::vector<Method*> found = all();
  std::erase_if(found, std::not_fn(&Method::is_used));
  return found;
}

std::vector<const Method*> Methods::used() const {
  std::vector<const Method*> found = all();
  std::erase_if(found, std::not_fn(&Method::is_used));
  return found;
}

// A command leads, whatever other options were given: it is the one to refuse them.
const Method& Methods::leader() const {
  static const Method plain;
  const Method* found = &plain;
  for (const std::unique_ptr<Method>& method : all_) {
    if (method->is_command || (found == &plain && method->leader_name() != nullptr)) {
      found = method.get();
    }
  }
  return *found;
}

// The plain method has no members for anything to change.
Method& Methods::leader() { return const_cast<Method&>(std::as_const(*this).leader()); }

RunTraits Methods::traits() const {
  RunTraits traits;
  for (const std::unique_ptr<Method>& method : all_) {
    if (method->is_used()) {
      method->add_traits(traits);
    }
  }
  return traits;
}

std::string Methods::command() const {
  return leader().is_command ? leader().command().value().name : "run";
}

bool Methods::choose_command(const std::string& name) {
  for (const std::unique_ptr<Method>& method : all_) {
    const std::optional<MethodCommand> command = name != "run" ? method->command() : std::nullopt;
    method->is_command = command && command->name == name;
  }
  return command() == name;
}

void Methods::keep_only_leader() {
  const Method* kept = &leader();
  for (std::size_t i = 0; i < all_.size(); ++i) {
    if (all_[i].get() != kept) {
      all_[i] = registered_methods()[i](nullptr);
    }
  }
}

}  // namespace manypaths
