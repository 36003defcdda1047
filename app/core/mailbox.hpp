#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

#include "core/clock.hpp"

namespace manypaths {

// A queue between threads.
template <class Item>
class Mailbox {
 public:
  void put(Item item) {
    const std::scoped_lock lock(mutex_);
    items_.push_back(std::move(item));
    filled_.notify_one();
  }

  // Waits for the next item, and returns nothing if none comes in that time.
  std::optional<Item> take(double seconds) {
    std::unique_lock lock(mutex_);
    if (!filled_.wait_for(lock, Seconds(seconds), [&] { return !items_.empty(); })) {
      return std::nullopt;
    }
    std::optional<Item> item = std::move(items_.front());
    items_.pop_front();
    return item;
  }

 private:
  std::mutex mutex_;
  std::condition_variable filled_;
  std::deque<Item> items_;
};

}  // namespace manypaths
