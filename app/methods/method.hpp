// A method decides which paths run next, and when there are enough.
#pragma once

#include <memory>

#include "exec/driver.hpp"

namespace manypaths {

class Method {
 public:
  Method() = default;
  Method(const Method&) = delete;
  Method& operator=(const Method&) = delete;
  virtual ~Method() = default;

  // Has the driver run paths, and returns whether the method's goal was reached. After a resume,
  // the driver's totals already hold some of them.
  virtual bool run(Driver& driver) const = 0;
};

// The method that a design asks for, which keeps a reference to it. Refuses goals that are
// malformed.
std::unique_ptr<Method> method_for(const Design& design);

// Each method's own file has one of these, which gives null unless the design asks for that method.
std::unique_ptr<Method> multilevel_method(const Design& design);
std::unique_ptr<Method> tolerance_method(const Design& design);

}  // namespace manypaths
