# find_package(manypaths) gives the library manypaths::engine, and manypaths_add_plugin.
# Plugins get kernels if a CUDA toolkit is found,
# unless MANYPATHS_CUDA is OFF.
include("${CMAKE_CURRENT_LIST_DIR}/manypaths-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/ManypathsPlugin.cmake")
if(NOT DEFINED MANYPATHS_CUDA OR MANYPATHS_CUDA)
  manypaths_enable_cuda()
endif()
