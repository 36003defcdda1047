#include "model/vector_report.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "model/loop_listing.hpp"

namespace manypaths {
namespace {

// These tell a listing's statements apart.
bool is_switch(std::string_view code) { return code.starts_with("switch "); }
bool chooses_an_address(std::string_view code) { return has(code, "PHI <&") || has(code, "? &"); }

bool writes_at_an_index(std::string_view code) {
  const std::string_view target = code.substr(0, code.find(" = "));
  return target != code && has(target, "[") && has(target.substr(target.rfind('[')), "_");
}

bool is_call(std::string_view code) {
  return code.ends_with(");") && !has(code, "__builtin_fma") && !has(code, "__builtin_sqrt") &&
         !has(code, "__builtin_floor");
}

// `reason` is g++'s, and `class_of_real` is the option that makes Real a class, if any.
std::string explain(std::string_view reason, const LoopListing& listing,
                    std::string_view class_of_real) {
  const auto at = [](const std::string& place, std::string_view cause) {
    return fmt::format("{} {}", place.empty() ? "the step" : place, cause);
  };
  if (const std::string place = listing.inner_loop(); !place.empty() || has(reason, "loops")) {
    return at(place,
              "has a loop whose length differs between paths, is a parameter, or is over 32; give "
              "it a constant "
              "length and MP_UNROLL, or make each of its rounds a step");
  }
  if (const std::string place = listing.statement_where(is_switch); !place.empty()) {
    return at(place, "has a switch; write it with if and else");
  }
  const std::size_t colon = reason.find(": ");
  const std::string_view code = colon == std::string_view::npos ? "" : reason.substr(colon + 2);
  if (has(code, ".MASK_LOAD")) {
    return at(
        listing.source_of(code),
        "reads an array inside an if, at an index that all paths share; read it before the if");
  }
  if (const std::string place = listing.statement_where(chooses_an_address); !place.empty()) {
    return at(place,
              class_of_real.empty()
                  ? "chooses between two references; choose between their values"
                  : fmt::format("chooses between two Real variables, which with {} must be written "
                                "`c ? +a : +b`, or with mp::min and mp::max",
                                class_of_real));
  }
  if (has(reason, "complicated access") || has(reason, "scatter store")) {
    return at(
        listing.statement_where(writes_at_an_index),
        "writes an array at an index that is not a constant; for a short list, use mp::Vector");
  }
  if (has(reason, "gather load")) {
    return at(listing.source_of(code),
              "reads a local array or the state at an index that differs between paths; for a "
              "short list, use mp::Vector");
  }
  if (has(reason, "function calls") || has(code, " (")) {
    return at(code.empty() ? listing.statement_where(is_call) : listing.source_of(code),
              "calls a function that has no vector form; use mp:: math");
  }
  if (has(code, " ? ")) {
    return at(listing.source_of(code),
              code.starts_with("patt_")
                  ? "keeps the result of && or ||, which g++ 12 cannot vectorise; write & or |, "
                    "with brackets around each side"
                  : "depends on two conditions that all paths share, which g++ 12 cannot "
                    "vectorise; join them into one number in prepare");
  }
  return at(listing.source_of(code),
            "has an operation that g++ cannot vectorise; write it in Real, with ?: and mp:: math");
}

}  // namespace

// g++ gives its reasons for each vector width, and then its verdict on the loop. It may have made
// several copies of the loop, one for each outcome of a condition that all lanes share.
std::string why_step_loop_is_scalar(const Built& built, bool is_single, bool is_fused) {
  // The loops of this file are compiled only for a step that can go in lockstep.
  if (std::ranges::any_of(split(built.messages, '\n'), [](std::string_view line) {
        return has(line, "cpu/lane_real.hpp") && has(line, "loop vectorized");
      })) {
    return "";
  }
  constexpr std::string_view marker = "not vectorized: ";
  std::string_view reason;
  bool is_vectorised = false;
  for (const std::string_view line : split(built.messages, '\n')) {
    if (has(line, marker) && !has(line, "no vectype")) {
      reason = reason.empty() ? line.substr(line.find(marker) + marker.size()) : reason;
    } else if (has(line, "cpu/step_loop.hpp") && has(line, "couldn't vectorize loop")) {
      return explain(reason, LoopListing(built.loop_listing, is_single),
                     is_single  ? "--precision single"
                     : is_fused ? "--fused"
                                : "");
    } else if (has(line, "loop vectorized") || has(line, "couldn't vectorize loop")) {
      is_vectorised |= has(line, "cpu/step_loop.hpp");
      reason = {};
    }
  }
  return is_vectorised ? "" : "the compiler reported no vector loop; only g++ makes one";
}

}  // namespace manypaths
