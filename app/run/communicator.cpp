#include "run/communicator.hpp"

#include "core/bytes.hpp"
#include "core/limits.hpp"
#include "device/cuda/gpu.hpp"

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

Communicator::Communicator(const Launch& launch, SignalRelay relay) : relay_(std::move(relay)) {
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
  transport_ = open_transport(launch, {deliver, fell_silent});
  placement_ = transport_ ? transport_->placement() : Placement{};
}

Communicator::~Communicator() {
  if (leads()) {
    send_to_others(Dismissal{});
  }
}

std::string Communicator::name_of(int other) const {
  const std::string& host = placement_.hosts.at(other);
  return fmt::format("rank {}{}", other, host == placement_.hosts.at(rank()) ? "" : " on " + host);
}

void Communicator::take_share(ResourceChoices& resources, bool device_is_chosen) const {
  if (resources.threads == 0) {
    resources.threads = std::max(1U, available_cores() / placement_.sharing_cores);
  }
  if (!device_is_chosen && placement_.rank_on_node > 0 && resources.kind != BackendKind::cpu) {
    resources.device = placement_.rank_on_node % std::max<int>(1, std::ssize(find_gpus().gpus));
  }
}

void Communicator::send(int to, Message message) {
  if (to == rank()) {
    mailbox_.put({to, std::move(message)});
  } else {
    transport_->send(to, pack(message));
  }
}

void Communicator::send_to_others(const Message& message) {
  for (int to = 1; to < size(); ++to) {
    transport_->send(to, pack(message));
  }
}

std::optional<Envelope> Communicator::receive() {
  if (!leads() && relay_.pending() != 0 && !std::exchange(told_of_interrupt_, true)) {
    send(0, Signalled{relay_.pending()});
  }
  std::optional<Envelope> envelope = mailbox_.take(0.02);
  if (!envelope) {
    return envelope;
  }
  if (const auto* failure = std::get_if<Failure>(&envelope->message)) {
    const std::string text =
        (envelope->from == rank() ? "" : name_of(envelope->from) + ": ") + failure->message;
    if (!leads()) {
      throw LeaderLost(text);
    }
    if (failure->is_bad_input) {
      throw InputError(text);
    }
    throw std::runtime_error(text);
  }
  if (std::holds_alternative<Dismissal>(envelope->message)) {
    throw Dismissed();
  }
  if (const auto* signalled = std::get_if<Signalled>(&envelope->message)) {
    relay_.raise(signalled->signal);
    return std::nullopt;
  }
  return envelope;
}

Envelope Communicator::wait() {
  while (true) {
    if (leads() && relay_.pending() != 0) {
      throw Cancelled();
    }
    if (std::optional<Envelope> envelope = receive()) {
      return std::move(*envelope);
    }
  }
}

void Communicator::wait_for_dismissal() {
  try {
    while (true) {
      wait();
    }
  } catch (const Dismissed&) {
    return;
  }
}

}  // namespace manypaths
