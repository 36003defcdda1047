cmake_minimum_required(VERSION 3.22)
project(manypaths VERSION 0.3.0 DESCRIPTION "Monte Carlo path simulator for GPUs and CPUs"
        LANGUAGES C CXX)

option(MANYPATHS_CUDA "Use CUDA if its toolkit is found" ON)
option(MANYPATHS_MPI "Use MPI if it is found" ON)
option(MANYPATHS_PYTHON_MODULE "Build the Python package, which needs nanobind" OFF)
option(MANYPATHS_TESTS "Build the tests and benchmarks if Boost.Test is found" ${PROJECT_IS_TOP_LEVEL})
option(MANYPATHS_WERROR "Treat warnings as errors" OFF)

set(MANYPATHS_SANITIZE "" CACHE STRING "Sanitizers for the host code: address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# C++20 is asked for by flag, in ManypathsPlugin.cmake: CMake 3.25 would pass a CMAKE_CXX_STANDARD of 20 on
# to nvcc, and does not know its flag.
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Most of a file's time goes on its headers, so several files are compiled as one.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()

include(app/cmake/ManypathsPlugin.cmake)
if(MANYPATHS_CUDA)
  manypaths_enable_cuda()
endif()
if(MANYPATHS_HAS_CUDA)
  find_package(CUDAToolkit REQUIRED)
  message(STATUS "manypaths: building for the CPU and for CUDA ${CMAKE_CUDA_ARCHITECTURES}")
else()
  message(STATUS "manypaths: building for the CPU only")
endif()

if(MANYPATHS_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
  set(MANYPATHS_HAS_MPI ${MPI_CXX_FOUND})
endif()
if(NOT MANYPATHS_HAS_MPI)
  message(STATUS "manypaths: building without MPI")
endif()

set(warnings -Wall -Wextra -Wshadow)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  list(APPEND warnings -Wno-restrict) # false alarms inside std::string
endif()
if(MANYPATHS_WERROR)
  list(APPEND warnings -Werror)
  add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${warnings}>")

# The build tree is laid out like an installation, and the program finds the rest relative to itself.
set(MANYPATHS_PLUGIN_FOLDER lib/manypaths/plugins)

add_library(manypaths_sdk INTERFACE)
add_library(manypaths::sdk ALIAS manypaths_sdk)
target_include_directories(manypaths_sdk INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                   $<INSTALL_INTERFACE:include>)
set_target_properties(manypaths_sdk PROPERTIES EXPORT_NAME sdk)

add_subdirectory(app)
add_subdirectory(plugins)
if(MANYPATHS_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
