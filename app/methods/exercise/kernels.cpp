#include "device/cpu/solo_team.hpp"
#include "methods/exercise/products.hpp"

namespace manypaths {

template void run_island_task(const Products&, std::uint32_t, const mp_job&, const Island&);

}  // namespace manypaths
