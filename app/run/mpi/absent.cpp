#include "core/errors.hpp"
#include "run/transport.hpp"

namespace manypaths {

// NOLINTNEXTLINE(performance-unnecessary-value-param): MPI's version keeps it
std::unique_ptr<Transport> open_transport(const Launch& launch, Recipient /*recipient*/) {
  if (launch.rank == 0 && launch.ranks == 0) {
    return nullptr;
  }
  refuse(
      "several ranks were launched, but this program was built without MPI; rebuild it with Open "
      "MPI, "
      "or use --shard with MANYPATHS_MPI=0");
}

}  // namespace manypaths
