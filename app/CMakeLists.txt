# One object library a folder; docs/contributing.md says what each is for.
find_package(Boost 1.74 REQUIRED COMPONENTS program_options CONFIG)
find_package(fmt REQUIRED)
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C HL)
find_package(hwy REQUIRED CONFIG)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(netcdf REQUIRED IMPORTED_TARGET netcdf)
pkg_check_modules(xxhash REQUIRED libxxhash>=0.8)
find_path(SBML_INCLUDE_DIR sbml/SBMLTypes.h REQUIRED)
find_library(SBML_LIBRARY sbml REQUIRED)
find_path(UDUNITS_INCLUDE_DIR udunits2.h PATH_SUFFIXES udunits2 REQUIRED)
find_library(UDUNITS_LIBRARY udunits2 REQUIRED)
find_path(UDUNITS_DATABASE_DIR udunits2.xml REQUIRED HINTS ${UDUNITS_INCLUDE_DIR}/.. ${UDUNITS_INCLUDE_DIR}/../..
          PATH_SUFFIXES share/udunits share/udunits2 share/xml/udunits)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Larger groups compile sooner. The tests keep the default, since their helpers' names would collide.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 20)
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)

# The program's own code alone is instrumented: not the plugins, and not the tests.
if(MANYPATHS_SANITIZE)
  set(sanitizer -fsanitize=${MANYPATHS_SANITIZE})
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${sanitizer};-fno-sanitize-recover=all;-O1;-g1>")
endif()

# Code that does little for each path builds in half the time this way. g++ 12 crashes on a header that
# was precompiled at another -O, so the HOT folders go without.
function(manypaths_build_quickly target)
  if(MANYPATHS_SANITIZE OR NOT CMAKE_BUILD_TYPE STREQUAL Release)
    return()
  endif()
  target_compile_options(${target} PRIVATE -O1)
  if(target STREQUAL manypaths_core)
    target_precompile_headers(${target} PRIVATE cmake/precompiled.hpp)
  else()
    target_precompile_headers(${target} REUSE_FROM manypaths_core)
  endif()
endfunction()

# What every folder is compiled with, and what the fronts are linked with.
configure_file(core/config.hpp.in generated/core/config.hpp)
add_library(manypaths_common INTERFACE)
target_compile_options(manypaths_common INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:${MANYPATHS_CXX_FLAGS};${MANYPATHS_CXX_EXACT_FLAGS}>"
  "$<$<COMPILE_LANGUAGE:CUDA>:${MANYPATHS_CUDA_FLAGS};${MANYPATHS_CUDA_EXACT_FLAGS}>")
target_link_options(manypaths_common INTERFACE ${sanitizer})
target_include_directories(manypaths_common INTERFACE . ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(manypaths_common INTERFACE manypaths::sdk fmt::fmt Threads::Threads hdf5::hdf5
                      nlohmann_json::nlohmann_json)
add_library(manypaths_internals STATIC)
target_link_libraries(manypaths_internals PUBLIC manypaths_common)

# manypaths_add_folder(FOLDER [HOT] [LIBRARIES libraries...]) takes the sources of the folder and those below it.
function(manypaths_add_folder folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg HOT "" LIBRARIES)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/(main|kernels|(cuda|mpi)/[a-z_]+)[.]cpp$")
  add_library(manypaths_${folder} OBJECT ${sources})
  target_link_libraries(manypaths_${folder} PRIVATE manypaths_common ${arg_LIBRARIES})
  target_link_libraries(manypaths_internals PRIVATE manypaths_${folder})
  if(NOT arg_HOT)
    manypaths_build_quickly(manypaths_${folder})
  endif()
endfunction()

manypaths_add_folder(core LIBRARIES OpenSSL::Crypto)
manypaths_add_folder(model LIBRARIES ${CMAKE_DL_LIBS})
manypaths_add_folder(input LIBRARIES ICU::uc PkgConfig::netcdf tomlplusplus::tomlplusplus ${UDUNITS_LIBRARY})
manypaths_add_folder(plan)
manypaths_add_folder(methods)
manypaths_add_folder(run)
manypaths_add_folder(device HOT LIBRARIES Boost::headers hwy::hwy)
manypaths_add_folder(stats HOT LIBRARIES Boost::headers)
manypaths_add_folder(store LIBRARIES hdf5::hdf5_hl)
manypaths_add_folder(report)
manypaths_add_folder(api)
manypaths_add_folder(cli LIBRARIES Boost::program_options)
target_include_directories(manypaths_core SYSTEM PRIVATE ${xxhash_INCLUDE_DIRS})
target_include_directories(manypaths_model SYSTEM PRIVATE ${xxhash_INCLUDE_DIRS})
target_include_directories(manypaths_input SYSTEM PRIVATE ${UDUNITS_INCLUDE_DIR})

# A method's own kernels are built with the back ends.
file(GLOB method_kernels CONFIGURE_DEPENDS methods/*/kernels.cpp)
target_sources(manypaths_device PRIVATE ${method_kernels})
if(MANYPATHS_HAS_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS device/cuda/*.cpp)
  list(FILTER cuda_sources EXCLUDE REGEX /absent.cpp$)
  # CMake 3.25 has no unity build for CUDA, so the program's own kernels are joined here.
  file(GLOB kernels CONFIGURE_DEPENDS device/cuda/*.cu methods/*/kernels.cu)
  list(TRANSFORM kernels REPLACE "(.+)" "#include \"\\1\"\n")
  string(JOIN "" kernels ${kernels})
  file(CONFIGURE OUTPUT Unity/kernels.cu CONTENT "${kernels}")
  manypaths_architecture_flags(architectures)
  set_target_properties(manypaths_device PROPERTIES CUDA_ARCHITECTURES OFF)
  target_compile_options(manypaths_device PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${architectures}>")
  target_sources(manypaths_device PRIVATE ${cuda_sources} ${CMAKE_CURRENT_BINARY_DIR}/Unity/kernels.cu)
  target_link_libraries(manypaths_device PRIVATE CUDA::cudart_static)
else()
  target_sources(manypaths_device PRIVATE device/cuda/absent.cpp)
endif()
# Highway includes the first in itself, and the second compiles cuRAND's device headers as host code.
set_source_files_properties(device/cpu/vector_noise.cpp device/cuda/curand_host.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

if(MANYPATHS_HAS_MPI)
  target_sources(manypaths_run PRIVATE run/mpi/transport.cpp)
  target_link_libraries(manypaths_run PRIVATE MPI::MPI_CXX)
else()
  target_sources(manypaths_run PRIVATE run/mpi/absent.cpp)
endif()

# The reader of SBML is a program of its own, which every front starts.
file(GLOB sbml_sources CONFIGURE_DEPENDS sbml/*.cpp)
add_library(manypaths_sbml OBJECT ${sbml_sources})
target_link_libraries(manypaths_sbml PRIVATE manypaths_common ${SBML_LIBRARY})
target_include_directories(manypaths_sbml SYSTEM PRIVATE ${SBML_INCLUDE_DIR})
manypaths_build_quickly(manypaths_sbml)
add_executable(sbml_reader)
target_link_libraries(sbml_reader PRIVATE manypaths_sbml manypaths_core)
target_link_options(sbml_reader PRIVATE LINKER:--as-needed)
set_target_properties(sbml_reader PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/manypaths)
add_dependencies(manypaths_internals sbml_reader)

add_executable(manypaths cli/main.cpp)
target_link_libraries(manypaths PRIVATE manypaths_internals)
set_target_properties(manypaths PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# The same code as a shared library, which shows only <manypaths/session.hpp>.
add_library(manypaths_engine SHARED library/public_session.cpp)
add_library(manypaths::engine ALIAS manypaths_engine)
target_link_libraries(manypaths_engine PUBLIC manypaths::sdk PRIVATE manypaths_internals)
manypaths_build_quickly(manypaths_engine)
target_compile_features(manypaths_engine INTERFACE cxx_std_20)
target_link_options(manypaths_engine PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/cmake/engine.map)
set_target_properties(manypaths_engine PROPERTIES OUTPUT_NAME manypaths EXPORT_NAME engine
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

if(MANYPATHS_PYTHON_MODULE AND NOT MANYPATHS_SANITIZE)
  add_subdirectory(python)
endif()

include(cmake/Install.cmake)
