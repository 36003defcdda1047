// Where a path finds what prepare_step has made for its step; see mp_prepared.
#pragma once

#include <manypaths/abi.h>

#include <manypaths/detail/compiler.hpp>

#include <cstdint>

namespace mp::detail {

template <class Prepared>
class PreparedSteps {
 public:
  explicit PreparedSteps(const mp_job& job)
      : prepared_(job.prepared),
        first_path_(job.first_path),
        scenario_path_step_(job.scenario_path_step),
        replicates_(static_cast<std::uint32_t>(job.replicates)) {}

  // A job on the CPU has one scenario, and one row of constants.
  [[nodiscard]] MP_FN const Prepared& of([[maybe_unused]] std::uint64_t path,
                                         std::uint32_t step) const {
    const char* row = static_cast<const char*>(prepared_.steps);
#ifdef __CUDA_ARCH__
    row += blockIdx.y * prepared_.scenario_bytes;
    if (prepared_.row_bytes != 0) {
      const auto number =
          static_cast<std::uint32_t>(path - first_path_ - blockIdx.y * scenario_path_step_);
      row += number / replicates_ * prepared_.row_bytes;
    }
    __builtin_assume(__isGlobal(row));
#endif
    return reinterpret_cast<const Prepared*>(
        row)[step - static_cast<std::uint32_t>(prepared_.first_step)];
  }

 private:
  mp_prepared prepared_;
  std::uint64_t first_path_;
  std::uint64_t scenario_path_step_;
  std::uint32_t replicates_;
};

template <>
class PreparedSteps<void> {
 public:
  explicit PreparedSteps(const mp_job& /*job*/) {}
};

}  // namespace mp::detail
