#include "device/cpu/solo_team.hpp"
#include "methods/draws/tasks.hpp"

namespace manypaths {

template void run_island_task(const DrawValues&, std::uint32_t, const mp_job&, const Island&);
template void run_island_task(const WriteRows&, std::uint32_t, const mp_job&, const Island&);

}  // namespace manypaths
