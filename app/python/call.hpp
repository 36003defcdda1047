// Work of the engine on a thread of its own. Python's thread waits without the GIL, and in between
// can show progress and take a KeyboardInterrupt. The engine never calls Python.
#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <future>
#include <optional>
#include <stop_token>
#include <vector>

#include "core/events.hpp"
#include "core/thread_pool.hpp"

namespace manypaths::python {

namespace nb = nanobind;

// A forked child never destroys what this makes, since that would wait for threads that it lacks.
template <class Object, class... Values>
std::shared_ptr<Object> make_for_this_process(Values&&... values) {
  return {new Object(std::forward<Values>(values)...), [owner = getpid()](Object* object) {
            if (getpid() == owner) {
              delete object;
            }
          }};
}

// An object of the engine, with the threads that call it and the lock under which they take turns.
// With its base, nanobind passes on our own pointer, and not one that needs the GIL to let go.
template <class Object>
struct Guarded : std::enable_shared_from_this<Guarded<Object>> {
  std::unique_ptr<Object> object;
  std::mutex turn;
  ThreadPool callers;
};

class Call {
 public:
  // The work runs without the GIL, and gives a function that makes its answer with it.
  using Answer = std::function<nb::object()>;
  using Work = std::function<Answer(const Events&, const std::stop_token&)>;

  // Calls use(object, events, stop) when it is this call's turn.
  template <class Object, class Use>
  static std::shared_ptr<Call> on(const std::shared_ptr<Guarded<Object>>& guarded, Use use) {
    return make_for_this_process<Call>(
        std::shared_ptr<ThreadPool>(guarded, &guarded->callers),
        [&held = *guarded, use = std::move(use)](const Events& events,
                                                 const std::stop_token& stop) mutable -> Answer {
          const std::scoped_lock lock(held.turn);
          return use(*held.object, events, stop);
        });
  }

  Call(std::shared_ptr<ThreadPool> threads, Work&& work);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() { stop(); }

  // Whether the work has ended.
  [[nodiscard]] bool wait(double seconds) const;
  void stop() { stop_.request_stop(); }

  // Once it has ended: its answer, or what it threw.
  nb::object answer() { return answer_.get()(); }

  [[nodiscard]] ProgressReport progress() const;

  // Each as its kind, which is "note", "advice", "alert" or "compiler", and its text.
  [[nodiscard]] std::vector<std::pair<const char*, std::string>> take_messages();

 private:
  mutable std::mutex mutex_;
  ProgressReport progress_{};
  std::vector<std::pair<const char*, std::string>> messages_;

  std::stop_source stop_;
  std::shared_ptr<ThreadPool> threads_;
  std::packaged_task<Answer()> work_;
  std::shared_future<Answer> answer_;
  ThreadPool::Task task_;  // last, so that it ends before the rest goes
};

void bind_calls(nb::module_& module);

}  // namespace manypaths::python
