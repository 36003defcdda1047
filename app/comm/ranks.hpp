// The processes that one launcher has started, and messages between rank 0 and each of the others.
// absent.cpp stands in where there is no MPI.
#pragma once

#include <functional>
#include <memory>
#include <string>

namespace manypaths {

struct Placement {
  int rank = 0;
  int ranks = 1;
  int rank_on_node = 0;
  int sharing_cores = 1;  // the node's ranks that may run on the same cores as this one
};

// Called on a thread of the post's own.
struct Recipient {
  std::function<void(int from, std::string bytes)> deliver;
  std::function<void(int rank, double seconds)> fell_silent;
};

// No call waits for another rank. The destructor does, but not for one that has fallen silent.
class Post {
 public:
  Post() = default;
  Post(const Post&) = delete;
  Post& operator=(const Post&) = delete;
  virtual ~Post() = default;

  [[nodiscard]] virtual Placement placement() const = 0;

  // From any thread. Messages to one rank arrive in order.
  virtual void send(int to, std::string bytes) = 0;
};

// The processes that mpirun or srun has started together, by their environment; else 1.
int launched_ranks();

// Starts MPI.
std::unique_ptr<Post> open_post(Recipient recipient);

}  // namespace manypaths
