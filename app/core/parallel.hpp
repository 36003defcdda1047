#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <future>
#include <vector>

#include "core/signals.hpp"

namespace manypaths {

// Calls work(thread, item) for every item below `items`, each thread taking the next one free.
void share_out(std::size_t threads, std::uint64_t items, const auto& work) {
  std::atomic<std::uint64_t> next = 0;
  const auto take_items = [&](std::size_t thread) {
    const CrashStack stack;
    for (std::uint64_t item = next++; item < items; item = next++) {
      work(thread, item);
    }
  };
  std::vector<std::future<void>> helpers;
  for (std::size_t thread = 1; thread < std::min<std::uint64_t>(threads, items); ++thread) {
    helpers.push_back(std::async(std::launch::async, take_items, thread));
  }
  take_items(0);
  for (std::future<void>& helper : helpers) {
    helper.get();
  }
}

}  // namespace manypaths
