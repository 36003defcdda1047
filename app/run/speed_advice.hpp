#pragma once

#include "core/clock.hpp"
#include "core/events.hpp"
#include "device/backend.hpp"
#include "plan/plan.hpp"

namespace manypaths {

// Says how a run could be faster, as soon as that is known. A session hears each piece once.
class SpeedAdvice {
 public:
  // It keeps references to all three.
  SpeedAdvice(const Plan& plan, const Resources& resources, const Events& events)
      : plan_(plan),
        events_(events),
        given_(resources.pools ? resources.pools->advice_given : own_) {}

  void on_vectors(const Backend& backend);
  void on_length(const Backend& backend, const ProgressReport& progress);

 private:
  void give(const std::string& line);

  const Plan& plan_;
  const Events& events_;
  std::set<std::string> own_;
  std::set<std::string>& given_;
  Stopwatch watch_;
};

}  // namespace manypaths
