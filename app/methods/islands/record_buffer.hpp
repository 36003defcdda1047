// What the runners share whose batches are whole islands.
#pragma once

#include <utility>

#include "run/runner.hpp"

namespace manypaths {

// A copy in the processor's memory.
template <class Item>
std::shared_ptr<const Item> upload(Backend& backend, Worker& worker, std::span<const Item> items) {
  if (items.empty()) {
    return nullptr;
  }
  const Memory memory = backend.allocate(items.size_bytes());
  worker.copy({memory.get(), std::as_bytes(items).data(), items.size_bytes()});
  return std::static_pointer_cast<const Item>(memory);
}

// The records of a batch's islands, in the processor's memory.
class RecordBuffer {
 public:
  explicit RecordBuffer(const RunContext& context)
      : size_(context.plan.sampling.leaf()),
        width_(context.plan.scenarios() * context.plan.methods.leader().record_width(context.plan)),
        memory_(context.backend.allocate(context.capacity / size_ * width_ * sizeof(double))) {}

  [[nodiscard]] double* data() const { return static_cast<double*>(memory_.get()); }

  // Takes over any records that the batch has so far.
  void begin(Worker& worker, BatchState& batch) {
    islands_ = {batch.paths.first / size_, batch.paths.count / size_};
    worker.clear(data(), islands_.count * width_ * sizeof(double));
    for (const IslandRecord& record : std::exchange(batch.so_far.islands, {})) {
      worker.copy({data() + (record.number - islands_.first) * width_, record.values.data(),
                   width_ * sizeof(double)});
    }
  }

  [[nodiscard]] std::vector<IslandRecord> fetch(Worker& worker) const {
    std::vector<double> values(islands_.count * width_);
    worker.copy({values.data(), data(), values.size() * sizeof(double)});
    std::vector<IslandRecord> records(islands_.count);
    for (std::uint64_t i = 0; i < islands_.count; ++i) {
      const auto own = std::span(values).subspan(i * width_, width_);
      records[i] = {islands_.first + i, {own.begin(), own.end()}};
    }
    return records;
  }

 private:
  std::uint64_t size_;  // of an island
  std::size_t width_;   // of its records, over all scenarios
  Memory memory_;
  Range islands_;
};

}  // namespace manypaths
