#include "device/cpu/solo_team.hpp"
#include "methods/filter/resampling.hpp"

namespace manypaths {

template void run_island_task(const Resampling&, std::uint32_t, const mp_job&, const Island&);

}  // namespace manypaths
