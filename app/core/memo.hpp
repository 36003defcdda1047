// Answers that are worth keeping, by their questions. Several threads may use it at once.
#pragma once

#include <any>
#include <map>
#include <mutex>
#include <string>

namespace manypaths {

class Memo {
 public:
  // Calls `find` unless the answer is known. A question must always have the same type of answer.
  template <class Find>
  auto recall(const std::string& question, const Find& find) -> decltype(find()) {
    std::unique_lock lock(mutex_);
    if (const auto known = answers_.find(question); known != answers_.end()) {
      return std::any_cast<decltype(find())>(known->second);
    }
    lock.unlock();
    auto answer = find();
    lock.lock();
    if (answers_.size() >= max_answers) {
      answers_.clear();
    }
    answers_.emplace(question, answer);
    return answer;
  }

 private:
  static constexpr std::size_t max_answers = 256;

  std::mutex mutex_;
  std::map<std::string, std::any> answers_;
};

}  // namespace manypaths
