#include "device/cuda/pool.hpp"

#include <bit>

#include "core/numbers.hpp"

namespace manypaths {

CudaPool& CudaPool::of(const Resources& resources) {
  check_cuda(cudaSetDevice(resources.device), "select the GPU");
  std::shared_ptr<CudaPool>& pool = resources.pools->gpus[resources.device];
  if (!pool) {
    pool = std::make_shared<CudaPool>();
  }
  return *pool;
}

// Sizes are rounded up by at most a sixteenth, so that similar runs share their blocks.
Memory CudaPool::take(std::size_t bytes, bool is_pinned) {
  if (bytes == 0) {
    return nullptr;
  }
  constexpr std::size_t max_idle_bytes = 256 << 20;
  const std::size_t unit = std::clamp<std::size_t>(std::bit_floor(bytes) / 16, 512, 2 << 20);
  const std::pair key(is_pinned, divide_up(bytes, unit) * unit);
  std::unique_lock lock(mutex_);
  auto found = idle_.extract(key);
  idle_bytes_ -= found ? key.second : 0;
  lock.unlock();
  Memory block = found ? std::move(found.mapped())
                       : Memory(is_pinned ? pinned_array<std::byte>(key.second)
                                          : device_array<std::byte>(key.second));
  void* start = block.get();
  return {start, [this, key, block = std::move(block)](void* /*start*/) {
            const std::scoped_lock returning(mutex_);
            if (idle_bytes_ + key.second <= max_idle_bytes) {
              idle_.emplace(key, block);
              idle_bytes_ += key.second;
            }
          }};
}

std::shared_ptr<Stream> CudaPool::stream() {
  const std::scoped_lock lock(mutex_);
  const auto idle =
      std::ranges::find_if(streams_, [](const auto& one) { return one.use_count() == 1; });
  return idle != streams_.end() ? *idle : streams_.emplace_back(std::make_shared<Stream>());
}

std::uint64_t CudaPool::free_bytes() {
  if (free_bytes_ == 0 || since_measured_.seconds() > 0.1) {
    std::size_t total = 0;
    check_cuda(cudaMemGetInfo(&free_bytes_, &total), "measure free memory");
    since_measured_ = {};
  }
  return free_bytes_;
}

}  // namespace manypaths
