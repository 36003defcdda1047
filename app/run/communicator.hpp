// The ranks of a run. One process alone is a communicator of one rank, with no MPI.
#pragma once

#include <exception>

#include "core/errors.hpp"
#include "core/mailbox.hpp"
#include "device/backend.hpp"
#include "run/messages.hpp"
#include "run/transport.hpp"

namespace manypaths {

// Thrown on the other ranks when the leader is done with them.
struct Dismissed : std::exception {};

// Thrown on them when it has fallen silent.
struct LeaderLost : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Turns the exception that is being handled into a message.
Failure current_failure();

// A launcher may signal any rank. The others pass that on to the leader, which stops the run.
struct SignalRelay {
  std::function<int()> pending = [] { return 0; };         // this rank's signal, or 0
  std::function<void(int)> raise = [](int /*signal*/) {};  // on the leader, for another's signal
};

class Communicator {
 public:
  // Joins the processes that a launcher has started together; by default there are none.
  explicit Communicator(const Launch& launch = {}, SignalRelay relay = {});
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  [[nodiscard]] int rank() const { return placement_.rank; }
  [[nodiscard]] int size() const { return placement_.ranks; }
  [[nodiscard]] bool leads() const { return rank() == 0; }

  // For a message: "rank 5", with its node if that is not this one.
  [[nodiscard]] std::string name_of(int other) const;

  // Sets this rank's part of its node's cores and GPUs, where the user has not chosen.
  void take_share(ResourceChoices& resources, bool device_is_chosen) const;

  // Any thread may call this, and a rank may send to itself.
  void send(int to, Message message);
  void send_to_others(const Message& message);

  // Returns nothing if no message comes soon. A failure or a dismissal is thrown, and an interrupt
  // of any rank becomes one of the leader.
  std::optional<Envelope> receive();

  // Waits for a message, unless this is the leader and it is interrupted.
  Envelope wait();

  // Passes over all other messages.
  void wait_for_dismissal();

  template <class Wanted>
  std::pair<int, Wanted> expect() {
    Envelope envelope = wait();
    if (!std::holds_alternative<Wanted>(envelope.message)) {
      fail("{} is out of step with rank {}; give every rank the same command",
           name_of(envelope.from), rank());
    }
    return {envelope.from, std::get<Wanted>(std::move(envelope.message))};
  }

 private:
  Mailbox<Envelope> mailbox_;
  std::unique_ptr<Transport> transport_;
  Placement placement_;
  SignalRelay relay_;
  bool told_of_interrupt_ = false;
};

}  // namespace manypaths
