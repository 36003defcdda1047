#include "methods/method.hpp"

namespace manypaths {
namespace {

// Runs all of the design's paths.
class Plain : public Method {
 public:
  explicit Plain(const Design& design) : design_(design) {}

  bool run(Driver& driver) const override {
    driver.run_to(design_.paths);
    return true;
  }

 private:
  const Design& design_;
};

}  // namespace

std::unique_ptr<Method> method_for(const Design& design) {
  for (const auto make : {multilevel_method, tolerance_method}) {
    if (std::unique_ptr<Method> method = make(design)) {
      return method;
    }
  }
  return std::make_unique<Plain>(design);
}

}  // namespace manypaths
