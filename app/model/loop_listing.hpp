// g++'s listing of the code that its vectoriser is given, in which each statement has its line.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace manypaths {

// The places that it gives are such as "model.cpp:12", and are never in the SDK or the system's
// headers. They are empty if there is none.
class LoopListing {
 public:
  // It refers to the text, and keeps the part about the vector loop of a model's step.
  LoopListing(std::string_view text, bool is_single);

  // Returns the place of the first loop within the loop over lanes.
  [[nodiscard]] std::string inner_loop() const;

  // Returns the place of the first statement in the loop over lanes of which this holds.
  [[nodiscard]] std::string statement_where(bool (*holds)(std::string_view code)) const;

  // Returns the place of the nearest statement that those in this code depend on, or else that
  // depends on them.
  [[nodiscard]] std::string source_of(std::string_view code) const;

 private:
  struct Statement {
    std::string code;  // without its places
    std::string place;
    int depth;  // of loops
  };

  std::vector<Statement> statements_;
  int lanes_depth_ = 0;
};

}  // namespace manypaths
