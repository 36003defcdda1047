// One GPU's memory and streams, kept between runs: CUDA takes far longer to make them than a small
// run takes.
#pragma once

#include <map>
#include <mutex>

#include "core/clock.hpp"
#include "device/backend.hpp"
#include "device/cuda/runtime.hpp"

namespace manypaths {

// What it hands out comes back when the last owner lets go, and must not outlive it.
class CudaPool {
 public:
  // Returns the pool of the chosen device, and selects that device for the calling thread.
  static CudaPool& of(const Resources& resources);

  // Both give null for a count of 0. The memory is not cleared.
  template <class Item>
  std::shared_ptr<Item> on_device(std::size_t count) {
    return std::static_pointer_cast<Item>(take(count * sizeof(Item), false));
  }
  Memory pinned(std::size_t bytes) { return take(bytes, true); }

  std::shared_ptr<Stream> stream();

  // The card's free memory, as it was at most a tenth of a second ago.
  std::uint64_t free_bytes();

 private:
  Memory take(std::size_t bytes, bool is_pinned);

  std::mutex mutex_;
  std::multimap<std::pair<bool, std::size_t>, Memory> idle_;  // by whether it is pinned, and size
  std::size_t idle_bytes_ = 0;
  std::vector<std::shared_ptr<Stream>> streams_;
  std::size_t free_bytes_ = 0;
  Stopwatch since_measured_;
};

}  // namespace manypaths
