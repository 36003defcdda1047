#include "device/cpu/solo_team.hpp"
#include "methods/split/selection.hpp"

namespace manypaths {

template void run_island_task(const Selection&, std::uint32_t, const mp_job&, const Island&);

}  // namespace manypaths
