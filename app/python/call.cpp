#include "python/call.hpp"

#include "core/errors.hpp"
#include "python/conversions.hpp"
#include "python/keywords.hpp"

namespace manypaths::python {

Call::Call(std::shared_ptr<ThreadPool> threads, Work&& work)
    : threads_(std::move(threads)),
      work_([this, work = std::move(work)] {
        const auto keep = [this](const char* kind) {
          return [this, kind](const std::string& text) {
            const std::scoped_lock lock(mutex_);
            messages_.emplace_back(kind, text);
          };
        };
        const auto note_progress = [this](const ProgressReport& progress) {
          const std::scoped_lock lock(mutex_);
          progress_ = progress;
        };
        throw_if_stopped(stop_.get_token());
        return work({keep("note"), keep("advice"), keep("alert"), keep("compiler"), note_progress},
                    stop_.get_token());
      }),
      answer_(work_.get_future()),
      task_(*threads_, std::ref(work_)) {}

bool Call::wait(double seconds) const {
  return answer_.wait_for(std::chrono::duration<double>(seconds)) == std::future_status::ready;
}

ProgressReport Call::progress() const {
  const std::scoped_lock lock(mutex_);
  return progress_;
}

std::vector<std::pair<const char*, std::string>> Call::take_messages() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(messages_, {});
}

void bind_calls(nb::module_& module) {
  nb::class_<Call>(module, "Call")
      .def("wait", &Call::wait, nb::call_guard<nb::gil_scoped_release>())
      .def("stop", &Call::stop)
      .def("answer", &Call::answer)
      .def("progress",
           [](const Call& call) {
             const ProgressReport progress = call.progress();
             return nb::make_tuple(progress.at_start, progress.settled, progress.all);
           })
      .def("take_messages", [](Call& call) {
        using namespace std::string_view_literals;
        nb::list messages;
        for (const auto& [kind, text] : call.take_messages()) {
          messages.append(nb::make_tuple(
              kind, to_str(kind == "alert"sv || kind == "advice"sv ? with_keywords(text) : text)));
        }
        return messages;
      });
}

}  // namespace manypaths::python
