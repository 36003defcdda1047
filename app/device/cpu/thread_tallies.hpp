// Threads that score into the same cells would spend their time passing cache lines about. So they
// get sums of their own, as far as memory allows, and those are added up after each job.
#pragma once

#include <algorithm>
#include <vector>

#include "core/thread_pool.hpp"
#include "design/design.hpp"

namespace manypaths {

class ThreadTallies {
 public:
  ThreadTallies(const Design& design, unsigned threads)
      : threads_(threads), words_(2 * design.tally_sums()) {
    constexpr std::size_t most_words = 16 << 20;
    while (words_ > 0 && copies_.size() + 1 < threads &&
           (copies_.size() + 1) * words_ <= most_words) {
      copies_.emplace_back(words_);
    }
  }

  // The first thread keeps the job's own.
  [[nodiscard]] mp_job for_thread(mp_job job, std::size_t thread) {
    if (const std::size_t copy = thread % (copies_.size() + 1);
        copy > 0 && job.tallies.words != nullptr) {
      job.tallies.words = copies_[copy - 1].data();
    }
    job.tallies.is_exclusive = copies_.size() + 1 == threads_ ? 1 : 0;
    return job;
  }

  void add_to(const mp_job& job, ThreadPool& pool) {
    if (copies_.empty() || job.tallies.words == nullptr) {
      return;
    }
    const std::size_t sums = job.tallies.sums;
    pool.share_out(threads_, words_ / (2 * sums), [&](std::size_t /*thread*/, std::uint64_t group) {
      std::uint64_t* to = job.tallies.words + group * 2 * sums;
      for (std::vector<std::uint64_t>& copy : copies_) {
        std::uint64_t* from = &copy[group * 2 * sums];
        for (std::size_t i = 0; i < sums; ++i) {
          to[i] += from[i];
          to[sums + i] += from[sums + i] + (to[i] < from[i] ? 1 : 0);
        }
        std::fill_n(from, 2 * sums, 0);
      }
    });
  }

 private:
  unsigned threads_;
  std::size_t words_;
  std::vector<std::vector<std::uint64_t>> copies_;
};

}  // namespace manypaths
