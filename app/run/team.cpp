#include "run/team.hpp"

#include <csignal>

#include "backend/cuda/gpu.hpp"
#include "core/bytes.hpp"
#include "core/limits.hpp"
#include "core/signals.hpp"

namespace manypaths {

Failure current_failure() {
  try {
    throw;
  } catch (const InputError& error) {
    return {error.what(), true};
  } catch (const std::bad_alloc&) {
    return {"out of memory; try a smaller --batch", false};
  } catch (const std::exception& error) {
    return {error.what(), false};
  }
}

Team::Team(const Launch& launch) {
  if (!launch.is_shared) {
    return;
  }
  const auto deliver = [this](int from, const std::string& bytes) {
    try {
      mailbox_.put({from, unpack<Message>(bytes)});
    } catch (const std::exception&) {
      mailbox_.put(
          {from, Failure{"its message is unreadable; run one version on every rank", false}});
    }
  };
  const auto fell_silent = [this](int rank, double seconds) {
    mailbox_.put(
        {rank, Failure{fmt::format("silent for {} s, so it has died or hangs", seconds), false}});
  };
  post_ = open_post(launch, {deliver, fell_silent});
  placement_ = post_ ? post_->placement() : Placement{};
}

Team::~Team() {
  if (leads()) {
    send_to_others(Dismissal{});
  }
}

Resources Team::share_of(Resources resources, bool device_is_chosen) const {
  if (resources.threads == 0) {
    resources.threads = std::max(1U, available_cores() / placement_.sharing_cores);
  }
  if (!device_is_chosen && placement_.rank_on_node > 0 && resources.kind != BackendKind::cpu) {
    resources.device = placement_.rank_on_node % std::max<int>(1, std::ssize(find_gpus().gpus));
  }
  return resources;
}

void Team::send(int to, Message message) {
  if (to == rank()) {
    mailbox_.put({to, std::move(message)});
  } else {
    post_->send(to, pack(message));
  }
}

void Team::send_to_others(const Message& message) {
  for (int to = 1; to < size(); ++to) {
    post_->send(to, pack(message));
  }
}

std::optional<Letter> Team::receive() {
  if (!leads() && pending_interrupt() != 0 && !std::exchange(told_of_interrupt_, true)) {
    send(0, Signalled{pending_interrupt()});
  }
  std::optional<Letter> letter = mailbox_.take(0.02);
  if (!letter) {
    return letter;
  }
  if (const auto* failure = std::get_if<Failure>(&letter->message)) {
    const std::string text =
        (letter->from == rank() ? "" : fmt::format("rank {}: ", letter->from)) + failure->message;
    if (!leads()) {
      throw LeaderLost(text);
    }
    if (failure->is_bad_input) {
      throw InputError(text);
    }
    throw std::runtime_error(text);
  }
  if (std::holds_alternative<Dismissal>(letter->message)) {
    throw Dismissed();
  }
  if (const auto* signalled = std::get_if<Signalled>(&letter->message)) {
    std::raise(signalled->signal);
    return std::nullopt;
  }
  return letter;
}

Letter Team::wait() {
  while (true) {
    if (leads()) {
      throw_if_interrupted();
    }
    if (std::optional<Letter> letter = receive()) {
      return std::move(*letter);
    }
  }
}

void Team::wait_for_dismissal() {
  try {
    while (true) {
      wait();
    }
  } catch (const Dismissed&) {
    return;
  }
}

}  // namespace manypaths
