// The processes that one launcher has started, and messages between rank 0 and each of the others.
// absent.cpp stands in where there is no MPI.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace manypaths {

struct Placement {
  int rank = 0;
  int ranks = 1;
  int rank_on_node = 0;
  int sharing_cores = 1;  // the node's ranks that may run on the same cores as this one
  std::vector<std::string> hosts{""};  // the name of each rank's node
};

// Called on a thread of the transport.
struct Recipient {
  std::function<void(int from, std::string bytes)> deliver;
  std::function<void(int rank, double seconds)> fell_silent;
};

// No call waits for another rank. The destructor does, but not for one that has fallen silent.
class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  [[nodiscard]] virtual Placement placement() const = 0;

  // Any thread may call this. Messages to one rank arrive in order.
  virtual void send(int to, std::string bytes) = 0;
};

// What a launcher's environment variables say of this process.
struct Launch {
  bool is_shared = false;  // whether it has other ranks to join
  int rank = 0;
  int ranks = 0;       // 0 if the launcher does not say
  std::string note{};  // for the user, if the launch is not used as it was meant
};

// Refuses a task of srun that can neither join the first nor run in its place.
Launch read_launch();

// Advice for the user if mpirun has left cores of this node without a rank; else empty.
std::string binding_advice();

// Starts MPI, which sets a launcher's variables itself; so the launch is read before. Without MPI,
// gives null if this process may be the only one.
std::unique_ptr<Transport> open_transport(const Launch& launch, Recipient recipient);

}  // namespace manypaths
