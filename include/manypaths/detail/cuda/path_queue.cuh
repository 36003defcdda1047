// Hands a warp the paths that no thread has taken up yet.
#pragma once

#include <manypaths/kernels.h>

#include <cstdint>
#include <manypaths/detail/compiler.hpp>

namespace mp::detail {

// All warps count in one word of global memory. A warp takes some spare paths at each visit to that
// word, so that it seldom has to wait for it. Its lanes call every function here together.
class PathQueue {
 public:
  static constexpr unsigned all_lanes = 0xffffffff;

  MP_DEVICE explicit PathQueue(const mp_kernel_head& head) : head_(head) {}

  [[nodiscard]] MP_DEVICE bool has(std::uint32_t number) const {
    return number < static_cast<std::uint32_t>(head_.job.paths);
  }
  [[nodiscard]] MP_DEVICE bool is_empty() const { return !has(next_); }

  // Returns a path's number to each lane in the mask `takers`. It may lie beyond the last path.
  MP_DEVICE std::uint32_t take(unsigned takers) {
    std::uint32_t number = next_ + __popc(takers & lower_lanes_);
    next_ += __popc(takers);
    if (next_ > end_) {
      const std::uint32_t lacking = next_ - end_;
      std::uint32_t first = 0;
      if (lower_lanes_ == 0) {
        first = atomicAdd(head_.queue + blockIdx.y, lacking + head_.spare_paths);
      }
      first = __shfl_sync(all_lanes, first, 0);
      number += number < end_ ? 0 : first - end_;
      next_ = first + lacking;
      end_ = next_ + head_.spare_paths;
    }
    return number;
  }

 private:
  const mp_kernel_head& head_;
  unsigned lower_lanes_ = (1U << threadIdx.x % 32) - 1;
  std::uint32_t next_ = 0;  // the warp's spare paths are [next_, end_)
  std::uint32_t end_ = 0;
};

}  // namespace mp::detail
