# manypaths_add_plugin, and the compiler flags that the same-bits guarantee rests on.
include_guard(GLOBAL)

# No contraction: only an explicit mp::fma may fuse a product and a sum.
set(MANYPATHS_CXX_EXACT_FLAGS -ffp-contract=off CACHE INTERNAL "")
set(MANYPATHS_CUDA_EXACT_FLAGS -fmad=false -Xcompiler=-ffp-contract=off CACHE INTERNAL "")
set(MANYPATHS_CXX_FUSED_FLAGS -ffp-contract=fast -DMP_FUSED CACHE INTERNAL "")
set(MANYPATHS_CUDA_FUSED_FLAGS -fmad=true -DMP_FUSED CACHE INTERNAL "")

set(MANYPATHS_CXX_FLAGS -std=c++20 -fno-math-errno -fno-trapping-math -fopenmp-simd CACHE INTERNAL "")
set(MANYPATHS_CUDA_FLAGS -std=c++20 --Werror=cross-execution-space-call CACHE INTERNAL "")

# Machine code for Ampere to Hopper, and PTX that the driver compiles for any card from Turing on.
set(MANYPATHS_CUDA_ARCHITECTURES 75-virtual 80-real 90-real CACHE INTERNAL "")

# What g++ needs to vectorise a model's loop over paths. Without the first parameter g++ 12.2 can
# emit a misaligned load; the next two let it split a large State into registers; and partial
# redundancy elimination leaves branches that it cannot turn into selects. Only loops marked
# "omp simd" are vectorised: in others g++ 12.2 fuses a complex product despite -ffp-contract=off.
set(flags -O3)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  list(APPEND flags --param=vect-epilogues-nomask=0 --param=sra-max-scalarization-size-Ospeed=8192
       --param=sra-max-propagations=1024 -fno-tree-pre -fno-tree-vectorize)
endif()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  list(APPEND flags -march=x86-64 -mtune=skylake)
endif()
set(MANYPATHS_CXX_VECTOR_FLAGS ${flags} CACHE INTERNAL "")
unset(flags)

# Enables the CUDA language if a toolkit of version 12 or later is found, and sets
# MANYPATHS_HAS_CUDA.
macro(manypaths_enable_cuda)
  find_program(MANYPATHS_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda
               PATH_SUFFIXES bin)
  if(CMAKE_CUDA_COMPILER)
    set(manypaths_nvcc ${CMAKE_CUDA_COMPILER})
  elseif(DEFINED ENV{CUDACXX})
    set(manypaths_nvcc $ENV{CUDACXX})
  else()
    set(manypaths_nvcc ${MANYPATHS_NVCC})
  endif()
  if(manypaths_nvcc)
    execute_process(COMMAND ${manypaths_nvcc} --version OUTPUT_VARIABLE manypaths_nvcc_version)
    if(manypaths_nvcc_version MATCHES "release ([0-9]+)" AND CMAKE_MATCH_1 GREATER_EQUAL 12)
      set(CMAKE_CUDA_COMPILER ${manypaths_nvcc} CACHE FILEPATH "CUDA compiler")
      if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
        set(CMAKE_CUDA_ARCHITECTURES "${MANYPATHS_CUDA_ARCHITECTURES}" CACHE STRING "CUDA architectures")
      endif()
      enable_language(CUDA)
      set(MANYPATHS_HAS_CUDA ON)
    else()
      message(STATUS "manypaths: ${manypaths_nvcc} is older than CUDA 12, and is not used")
    endif()
  endif()
endmacro()

# manypaths_add_plugin(TARGET SOURCE [CPU_ONLY] [FUSED] [DERIVATIVES]) builds the model in SOURCE as TARGET.so,
# with kernels if the calling project has the CUDA language enabled.
function(manypaths_add_plugin target source)
  cmake_parse_arguments(PARSE_ARGV 2 arg "CPU_ONLY;FUSED;DERIVATIVES" "" "")
  get_filename_component(source "${source}" ABSOLUTE)
  add_library(${target} MODULE "${source}")
  if(CMAKE_CUDA_COMPILER_LOADED AND NOT arg_CPU_ONLY)
    set(kernels "${CMAKE_CURRENT_BINARY_DIR}/${target}_kernels.cu")
    file(CONFIGURE OUTPUT "${kernels}" CONTENT [[#include "@source@"]] @ONLY)
    target_sources(${target} PRIVATE "${kernels}")
  endif()
  if(arg_DERIVATIVES)
    target_compile_definitions(${target} PRIVATE MP_DERIVATIVES)
  endif()
  set(rounding EXACT)
  if(arg_FUSED)
    set(rounding FUSED)
  endif()
  set(cxx ${MANYPATHS_CXX_FLAGS} ${MANYPATHS_CXX_${rounding}_FLAGS}
      "$<$<NOT:$<CONFIG:Debug>>:${MANYPATHS_CXX_VECTOR_FLAGS}>")
  set(cuda ${MANYPATHS_CUDA_FLAGS} ${MANYPATHS_CUDA_${rounding}_FLAGS})
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${cxx}>"
                                           "$<$<COMPILE_LANGUAGE:CUDA>:${cuda}>")
  target_link_libraries(${target} PRIVATE manypaths::sdk)
  set(exports "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map")
  target_link_options(${target} PRIVATE "LINKER:--version-script=${exports}")
  set_target_properties(${target} PROPERTIES PREFIX "" UNITY_BUILD OFF CXX_VISIBILITY_PRESET hidden
                        CUDA_VISIBILITY_PRESET hidden CUDA_RUNTIME_LIBRARY Static)
  # CMake 3.25 would copy a CMAKE_CXX_STANDARD of 20 to nvcc, whose flag for it it does not know.
  set_property(TARGET ${target} PROPERTY CXX_STANDARD)
endfunction()
