// The ranks of a run. One process alone is a team of one, with no MPI.
#pragma once

#include <exception>

#include "backend/backend.hpp"
#include "comm/ranks.hpp"
#include "core/errors.hpp"
#include "core/mailbox.hpp"
#include "run/messages.hpp"

namespace manypaths {

// Thrown on the other ranks when the leader is done with them.
struct Dismissed : std::exception {};

// Thrown on them when it has fallen silent.
struct LeaderLost : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The exception in hand, as a message.
Failure current_failure();

class Team {
 public:
  // Joins the processes that a launcher has started together; by default there are none.
  explicit Team(const Launch& launch = {});
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team();

  [[nodiscard]] int rank() const { return placement_.rank; }
  [[nodiscard]] int size() const { return placement_.ranks; }
  [[nodiscard]] bool leads() const { return rank() == 0; }

  // This rank's part of its node's cores and GPUs, where the user has not chosen.
  [[nodiscard]] Resources share_of(Resources resources, bool device_is_chosen) const;

  // From any thread, and also to this rank itself.
  void send(int to, Message message);
  void send_to_others(const Message& message);

  // Nothing, if nothing comes soon. A failure or a dismissal is thrown, and an interrupt of any
  // rank becomes one of the leader.
  std::optional<Letter> receive();

  // Waits for a letter, unless this is the leader and it is interrupted.
  Letter wait();

  // Passes over all other letters.
  void wait_for_dismissal();

  template <class Wanted>
  std::pair<int, Wanted> expect() {
    Letter letter = wait();
    if (!std::holds_alternative<Wanted>(letter.message)) {
      fail("rank {} is out of step with rank {}; give every rank the same command", letter.from,
           rank());
    }
    return {letter.from, std::get<Wanted>(std::move(letter.message))};
  }

 private:
  Mailbox<Letter> mailbox_;
  std::unique_ptr<Post> post_;
  Placement placement_;
  bool told_of_interrupt_ = false;
};

}  // namespace manypaths
