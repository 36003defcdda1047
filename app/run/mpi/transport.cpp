// One thread makes every MPI call after the start, and none of them blocks. So a rank that has died
// or hangs shows as silence, whatever the others are doing.
#include <mpi.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <deque>
#include <list>
#include <map>
#include <thread>
#include <vector>

#include "core/errors.hpp"
#include "core/mailbox.hpp"
#include "core/numbers.hpp"
#include "core/process.hpp"
#include "run/transport.hpp"

namespace manypaths {
namespace {

// Rank 0 leaves last, and tells the others whether all are there to call MPI_Finalize, which would
// otherwise wait for ever.
enum class Tag : std::uint8_t { piece, last_piece, heartbeat, leave_together, leave_alone };

// Heartbeats wait behind a message, so on a busy network its own pieces must show that the sender
// lives. MPI interleaves the pieces that it is given, so it gets only a few at a time.
constexpr std::size_t piece_bytes = std::size_t{1} << 20;
constexpr std::size_t window_bytes = 2 * piece_bytes;

std::string joined(std::vector<std::string> pieces) {
  if (pieces.size() == 1) {
    return std::move(pieces[0]);
  }
  std::string whole;
  whole.reserve(pieces.size() * piece_bytes);
  for (const std::string& piece : pieces) {
    whole += piece;
  }
  return whole;
}

double silence_limit() {
  const std::string text = environment("MANYPATHS_RANK_TIMEOUT");
  return text.empty() ? 30 : static_cast<double>(parse_count(text, "MANYPATHS_RANK_TIMEOUT", 1));
}

std::vector<std::string> gather_hosts(int ranks) {
  using Name = std::array<char, MPI_MAX_PROCESSOR_NAME>;
  Name own{};
  int length = 0;
  MPI_Get_processor_name(own.data(), &length);
  std::vector<Name> all(ranks);
  MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, MPI_COMM_WORLD);
  std::vector<std::string> hosts(ranks);
  std::ranges::transform(all, hosts.begin(), [](const Name& name) { return name.data(); });
  return hosts;
}

Placement start_mpi(const Launch& launch) {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  Placement placement;
  MPI_Comm_rank(MPI_COMM_WORLD, &placement.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &placement.ranks);

  const bool all_joined =
      launch.ranks != 0 ? placement.ranks == launch.ranks : placement.ranks > launch.rank;
  if (!all_joined || provided < MPI_THREAD_SERIALIZED) {
    MPI_Finalize();
    refuse(
        "{} ranks were launched, but MPI joined {}, or lacks threads; use this MPI's own mpirun, "
        "or srun --mpi=pmix",
        launch.ranks != 0 ? std::to_string(launch.ranks) : "several", placement.ranks);
  }
  placement.hosts = gather_hosts(placement.ranks);
  MPI_Comm node = MPI_COMM_NULL;
  int on_node = 0;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_rank(node, &placement.rank_on_node);
  MPI_Comm_size(node, &on_node);
  cpu_set_t own{};
  sched_getaffinity(0, sizeof own, &own);
  std::vector<cpu_set_t> all(on_node);
  MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, node);
  MPI_Comm_free(&node);
  placement.sharing_cores = static_cast<int>(
      std::ranges::count_if(all, [&](const cpu_set_t& other) { return CPU_EQUAL(&own, &other); }));
  return placement;
}

class MpiTransport : public Transport {
 public:
  MpiTransport(const Launch& launch, Recipient recipient)
      : recipient_(std::move(recipient)), placement_(start_mpi(launch)) {
    for (int rank = 0; rank < placement_.ranks; ++rank) {
      if ((rank == 0) != leads()) {
        peers_[rank];
      }
    }
    thread_ = std::thread([this] { work(); });
  }

  ~MpiTransport() override {
    closing_ = true;
    thread_.join();
    if (together_) {
      MPI_Finalize();
    }
  }

  [[nodiscard]] Placement placement() const override { return placement_; }

  void send(int to, std::string bytes) override {
    outbox_.put({to, Tag::last_piece, std::move(bytes)});
  }

 private:
  struct Transfer {
    int peer;
    Tag tag;
    std::string bytes;
    MPI_Request request = MPI_REQUEST_NULL;

    bool is_done() {
      int done = 0;
      MPI_Test(&request, &done, MPI_STATUS_IGNORE);
      return done != 0;
    }
  };

  struct Peer {
    std::deque<Transfer> waiting;
    std::size_t bytes_under_way = 0;
    std::deque<Transfer> arriving;
    std::vector<std::string> pieces;
    double silence = 0;
    bool has_left = false;
    bool is_lost = false;
  };

  [[nodiscard]] bool leads() const { return placement_.rank == 0; }

  [[nodiscard]] bool all_have_left() const {
    return std::ranges::all_of(
        peers_, [](const auto& peer) { return peer.second.has_left || peer.second.is_lost; });
  }

  void work() {
    while (!closing_ || (leads() && !all_have_left())) {
      poll();
    }
    poll();
    send_to_all(together_ ? Tag::leave_together : Tag::leave_alone);
    said_goodbye_ = true;
    for (const Stopwatch leaving;
         !all_have_left() || (!sending_.empty() && leaving.seconds() < 1);) {
      poll();
    }
  }

  void poll() {
    const bool is_busy = !sending_.empty() || std::ranges::any_of(peers_, [](const auto& peer) {
      return !peer.second.arriving.empty();
    });
    for (auto next = outbox_.take(is_busy ? 20e-6 : 2e-3); next; next = outbox_.take(0)) {
      send_in_pieces(std::move(*next));
    }
    sending_.remove_if([&](Transfer& transfer) {
      const bool is_done = transfer.is_done();
      peers_.at(transfer.peer).bytes_under_way -= is_done ? transfer.bytes.size() : 0;
      return is_done;
    });
    start_receiving();
    // A job that was suspended as a whole has not been silent for all that time.
    const double elapsed = std::min(1.0, std::exchange(last_poll_, {}).seconds());
    for (auto& [rank, peer] : peers_) {
      for (; !peer.arriving.empty() && peer.arriving.front().is_done(); peer.arriving.pop_front()) {
        accept(peer.arriving.front(), peer);
      }
      start_sending(peer);
      peer.silence += elapsed;
      if (!peer.has_left && !peer.is_lost && peer.silence > silence_limit_) {
        peer.is_lost = true;
        together_ = false;
        recipient_.fell_silent(rank, silence_limit_);
      }
    }
    if (!said_goodbye_ && last_heartbeat_.seconds() > 0.25) {
      send_to_all(Tag::heartbeat);
      last_heartbeat_ = {};
    }
  }

  // Only this thread cuts messages up, so the pieces of two never interleave.
  void send_in_pieces(Transfer message) {
    std::size_t sent = 0;
    for (; message.bytes.size() - sent > piece_bytes; sent += piece_bytes) {
      enqueue({message.peer, Tag::piece, message.bytes.substr(sent, piece_bytes)});
    }
    if (sent > 0) {
      message.bytes = message.bytes.substr(sent);  // which frees the rest, as erase would not
    }
    enqueue(std::move(message));
  }

  void send_to_all(Tag tag) {
    for (const auto& [rank, peer] : peers_) {
      enqueue({rank, tag, ""});
    }
  }

  void enqueue(Transfer transfer) {
    if (Peer& peer = peers_.at(transfer.peer); !peer.is_lost) {
      peer.waiting.push_back(std::move(transfer));
      start_sending(peer);
    }
  }

  void start_sending(Peer& peer) {
    for (; !peer.waiting.empty() && peer.bytes_under_way < window_bytes; peer.waiting.pop_front()) {
      Transfer& kept = sending_.emplace_back(std::move(peer.waiting.front()));
      peer.bytes_under_way += kept.bytes.size();
      MPI_Isend(kept.bytes.data(), static_cast<int>(kept.bytes.size()), MPI_BYTE, kept.peer,
                static_cast<int>(kept.tag), MPI_COMM_WORLD, &kept.request);
    }
  }

  // A probe that finds nothing may still have fetched something for the next one.
  void start_receiving() {
    for (int misses = 0; misses < 2;) {
      int found = 0;
      MPI_Message message = MPI_MESSAGE_NULL;
      MPI_Status status{};
      MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &message, &status);
      if (found == 0) {
        ++misses;
        continue;
      }
      int size = 0;
      MPI_Get_count(&status, MPI_BYTE, &size);
      Transfer& transfer =
          peers_.at(status.MPI_SOURCE)
              .arriving.emplace_back(Transfer{status.MPI_SOURCE, static_cast<Tag>(status.MPI_TAG),
                                              std::string(size, '\0')});
      MPI_Imrecv(transfer.bytes.data(), size, MPI_BYTE, &message, &transfer.request);
    }
  }

  void accept(Transfer& transfer, Peer& peer) {
    peer.silence = 0;
    peer.has_left |= transfer.tag == Tag::leave_together || transfer.tag == Tag::leave_alone;
    together_ &= transfer.tag != Tag::leave_alone;
    if (transfer.tag == Tag::piece || transfer.tag == Tag::last_piece) {
      peer.pieces.push_back(std::move(transfer.bytes));
    }
    if (transfer.tag == Tag::last_piece) {
      recipient_.deliver(transfer.peer, joined(std::exchange(peer.pieces, {})));
    }
  }

  Recipient recipient_;
  double silence_limit_ = silence_limit();
  Placement placement_;
  Mailbox<Transfer> outbox_;
  std::atomic<bool> closing_ = false;

  // The thread's own, until it is joined.
  std::map<int, Peer> peers_;
  std::list<Transfer> sending_;
  Stopwatch last_poll_;
  Stopwatch last_heartbeat_;
  bool together_ = true;
  bool said_goodbye_ = false;
  std::thread thread_;
};

}  // namespace

std::unique_ptr<Transport> open_transport(const Launch& launch, Recipient recipient) {
  return std::make_unique<MpiTransport>(launch, std::move(recipient));
}

}  // namespace manypaths
