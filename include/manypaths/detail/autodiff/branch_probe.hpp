// The branches extension: the model on Watched numbers. With it the program looks for the jumps
// that a pathwise derivative would miss.
#pragma once

#include <cstring>
#include <manypaths/detail/autodiff/watched.hpp>
#include <manypaths/detail/model/probe.hpp>

namespace mp::detail {

inline void forget_branch_visits() {
  std::memset(static_cast<void*>(branch_visits), 0, sizeof branch_visits);
}

template <class Model>
struct BranchProbed : Model {
  static void step(typename Model::State& state, const typename Traits<Model>::Constants& constants,
                   auto& in) {
    forget_branch_visits();
    Model::step(state, constants, in);
  }
};

// `Model` has Watched for its Real.
template <class Model>
inline constexpr mp_branches branch_probe{&CpuEntries<ProbeLoops<BranchProbed<Model>>>::code,
                                          [](mp_branch_record* record) {
                                            branch_record = record;
                                            forget_branch_visits();
                                          }};

}  // namespace mp::detail
