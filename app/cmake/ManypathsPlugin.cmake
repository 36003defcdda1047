# manypaths_add_plugin, and the compiler flags that the same-bits guarantee rests on.
include_guard(GLOBAL)

# No contraction: only an explicit mp::fma may fuse a product and a sum.
set(MANYPATHS_CXX_EXACT_FLAGS -ffp-contract=off CACHE INTERNAL "")
set(MANYPATHS_CUDA_EXACT_FLAGS -fmad=false -Xcompiler=-ffp-contract=off CACHE INTERNAL "")

set(MANYPATHS_CXX_FLAGS -std=c++20 -fno-math-errno -fno-trapping-math -fopenmp-simd CACHE INTERNAL "")
set(MANYPATHS_CUDA_FLAGS -std=c++20 --expt-relaxed-constexpr --Werror=cross-execution-space-call CACHE INTERNAL "")
# On Arm, g++ would remark that versions before 10 passed a model's structs in another way.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  set(MANYPATHS_CXX_FLAGS ${MANYPATHS_CXX_FLAGS} -Wno-psabi CACHE INTERNAL "")
  set(MANYPATHS_CUDA_FLAGS ${MANYPATHS_CUDA_FLAGS} -Xcompiler=-Wno-psabi CACHE INTERNAL "")
endif()

# Machine code for every card from Turing on, as far as the toolkit knows it, and PTX that the driver
# compiles for later ones.
set(MANYPATHS_CUDA_ARCHITECTURES 75-real 75-virtual 80-real 90-real 100-real 120-real CACHE INTERNAL "")

# What g++ needs to vectorise a model's loop over paths. Without the first parameter g++ 12.2 can
# emit a misaligned load; the next two let it split a large State into registers; and the fourth lets it
# take a condition that all lanes share out of the loop. The last three unroll a model's short loops.
# Partial redundancy elimination and sinking leave conditional loads that it cannot turn into selects.
# Without jump tables and bit tests, a chain of ifs does not become a switch. The two flags after
# those drop the marks of an object's lifetime, which cannot become selects either.
# Only loops marked "omp simd" are vectorised: in others g++ 12.2 fuses a complex product despite
# -ffp-contract=off.
set(MANYPATHS_GNU_VECTOR_FLAGS --param=vect-epilogues-nomask=0 --param=sra-max-scalarization-size-Ospeed=8192
    --param=sra-max-propagations=1024 --param=max-unswitch-insns=300 --param=max-completely-peel-times=32
    --param=max-completely-peeled-insns=6000 --param=max-peel-branches=1000 -fno-tree-pre -fno-tree-sink
    -fno-jump-tables -fno-bit-tests -fstack-reuse=none -fno-lifetime-dse -fno-tree-vectorize CACHE INTERNAL "")
set(flags -O3)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  list(APPEND flags -march=x86-64 -mtune=sapphirerapids)
endif()
set(MANYPATHS_CXX_OPTIMISE_FLAGS ${flags} CACHE INTERNAL "")
unset(flags)

# Sets `problem` to why this nvcc cannot compile the SDK here, or else to nothing. The usual cause is a
# g++ or glibc that is newer than the toolkit.
function(manypaths_try_nvcc nvcc problem)
  set(${problem} "" PARENT_SCOPE)
  execute_process(COMMAND ${nvcc} --version OUTPUT_VARIABLE version ERROR_QUIET)
  if(NOT version MATCHES "release ([0-9]+)" OR CMAKE_MATCH_1 LESS 12)
    set(${problem} "it is older than CUDA 12" PARENT_SCOPE)
    return()
  endif()
  set(trial "${CMAKE_BINARY_DIR}/CMakeFiles/manypaths_trial.cu")
  file(WRITE "${trial}" "#include <cmath>\n#include <type_traits>\n__global__ void kernel() {}\n")
  if(CMAKE_CUDA_HOST_COMPILER)
    set(host -ccbin "${CMAKE_CUDA_HOST_COMPILER}")
  endif()
  separate_arguments(flags UNIX_COMMAND "${CMAKE_CUDA_FLAGS} $ENV{CUDAFLAGS}")
  execute_process(COMMAND ${nvcc} ${host} ${flags} -std=c++20 -c "${trial}" -o "${trial}.o"
                  RESULT_VARIABLE status OUTPUT_VARIABLE messages ERROR_VARIABLE messages)
  if(NOT status EQUAL 0)
    string(REGEX MATCH "[^\n]*(error|fatal)[^\n]*" line "${messages}")
    set(${problem} "it fails with this host compiler (CUDAHOSTCXX names another): ${line}" PARENT_SCOPE)
  endif()
endfunction()

# Sets `known` to those of MANYPATHS_CUDA_ARCHITECTURES that this nvcc can compile for.
function(manypaths_known_architectures nvcc known)
  execute_process(COMMAND ${nvcc} --list-gpu-code OUTPUT_VARIABLE codes)
  set(found "")
  foreach(architecture ${MANYPATHS_CUDA_ARCHITECTURES})
    string(REGEX MATCH "[0-9]+" number ${architecture})
    if(codes MATCHES "sm_${number}\n")
      list(APPEND found ${architecture})
    endif()
  endforeach()
  set(${known} "${found}" PARENT_SCOPE)
endfunction()

# Enables the CUDA language if a toolkit of version 12 or later is found and works, and sets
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
  if(DEFINED ENV{CUDAHOSTCXX})
    set(CMAKE_CUDA_HOST_COMPILER $ENV{CUDAHOSTCXX})
  elseif(NOT CMAKE_CUDA_HOST_COMPILER AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})
  endif()
  if(manypaths_nvcc)
    manypaths_try_nvcc("${manypaths_nvcc}" manypaths_nvcc_problem)
    if(manypaths_nvcc_problem)
      message(STATUS "manypaths: ${manypaths_nvcc} is not used, since ${manypaths_nvcc_problem}")
    else()
      set(CMAKE_CUDA_COMPILER ${manypaths_nvcc} CACHE FILEPATH "CUDA compiler")
      if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
        manypaths_known_architectures("${manypaths_nvcc}" manypaths_architectures)
        set(CMAKE_CUDA_ARCHITECTURES "${manypaths_architectures}" CACHE STRING "CUDA architectures")
      endif()
      enable_language(CUDA)
      set(MANYPATHS_HAS_CUDA ON)
    endif()
  endif()
endmacro()

# Gives the plugin a copy of the headers of its own that SOURCE includes, and of its definitions.
# With a third argument, it also writes that header, which defines the model's level of MP_FUSED.
function(manypaths_embed_headers target source)
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${target}_headers.cpp")
  string(TOUPPER "${CMAKE_BUILD_TYPE}" config)
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/EmbedHeaders.cmake")
  add_custom_command(OUTPUT "${output}" ${ARGN} DEPENDS "${source}" "${script}" DEPFILE "${output}.d" VERBATIM
    COMMAND ${CMAKE_COMMAND} "-Dcompiler=${CMAKE_CXX_COMPILER}" "-Dsource=${source}" "-Doutput=${output}"
            "-Dfused_header=${ARGN}"
            "-Dfolders=$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>"
            "-Ddefinitions=$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>"
            "-Doptions=$<FILTER:$<TARGET_PROPERTY:${target},COMPILE_OPTIONS>,INCLUDE,^-D>"
            "-Dflags=${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${config}}" -P "${script}")
  target_sources(${target} PRIVATE "${output}")
endfunction()

# Sets `flags` to what makes nvcc compile for CMAKE_CUDA_ARCHITECTURES. It compiles the source once, to
# the PTX of the oldest, and only assembles that for each.
function(manypaths_architecture_flags flags)
  if(NOT CMAKE_CUDA_ARCHITECTURES MATCHES "^[0-9]")
    set(${flags} -arch=${CMAKE_CUDA_ARCHITECTURES} PARENT_SCOPE)
    return()
  endif()
  set(architectures ${CMAKE_CUDA_ARCHITECTURES})
  list(SORT architectures COMPARE NATURAL)
  string(REGEX MATCH "[0-9]+" oldest "${architectures}")
  list(FILTER architectures EXCLUDE REGEX virtual)
  list(TRANSFORM architectures REPLACE "^([0-9a-z]+).*" "sm_\\1")
  list(JOIN architectures , codes)
  string(JOIN , codes compute_${oldest} ${codes})
  set(${flags} -arch=compute_${oldest} -code=${codes} PARENT_SCOPE)
endfunction()

# Gives the plugin the kernels of its plain runs, as one fat binary. A third argument is a header to
# include first.
function(manypaths_embed_kernels target source)
  set(binary "${CMAKE_CURRENT_BINARY_DIR}/${target}.fatbin")
  set(wrapper "${CMAKE_CURRENT_BINARY_DIR}/${target}_gpu_binary.cpp")
  manypaths_architecture_flags(architectures)
  set(level "")
  if(ARGN)
    set(level -include "${ARGN}")
  endif()
  separate_arguments(flags UNIX_COMMAND "${CMAKE_CUDA_FLAGS}")
  if(CMAKE_CUDA_HOST_COMPILER)
    list(APPEND flags -ccbin "${CMAKE_CUDA_HOST_COMPILER}")
  endif()
  set(folders "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  add_custom_command(OUTPUT "${binary}" DEPENDS "${source}" ${ARGN} DEPFILE "${binary}.d" VERBATIM COMMAND_EXPAND_LISTS
    COMMAND ${CMAKE_CUDA_COMPILER} ${flags} ${MANYPATHS_CUDA_FLAGS} ${MANYPATHS_CUDA_EXACT_FLAGS} ${level} ${architectures}
            "-I$<JOIN:${folders},;-I>" "$<$<BOOL:${definitions}>:-D$<JOIN:${definitions},;-D>>"
            "$<FILTER:$<TARGET_PROPERTY:${target},COMPILE_OPTIONS>,INCLUDE,^-D>"
            -MD -MF "${binary}.d" -fatbin -o "${binary}" -x cu "${source}")
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/gpu_binary.cpp" "${wrapper}" COPYONLY)
  set_source_files_properties("${wrapper}" PROPERTIES OBJECT_DEPENDS "${binary}"
                              COMPILE_DEFINITIONS "MP_GPU_BINARY=\"${binary}\"")
  target_sources(${target} PRIVATE "${wrapper}" "${binary}")
endfunction()

# The library then exports one symbol.
function(manypaths_link_as_plugin target)
  target_link_libraries(${target} PRIVATE manypaths::sdk)
  set(exports "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map")
  target_link_options(${target} PRIVATE "LINKER:--version-script=${exports}")
  set_target_properties(${target} PROPERTIES PREFIX "" UNITY_BUILD OFF CXX_VISIBILITY_PRESET hidden)
  # CMake 3.25 would copy a CMAKE_CXX_STANDARD of 20 to nvcc, whose flag for it it does not know.
  set_property(TARGET ${target} PROPERTY CXX_STANDARD)
endfunction()

# manypaths_add_plugin(TARGET SOURCE [CPU_ONLY] [NO_KERNELS] [FUSED] [DERIVATIVES] [SINGLE] [LOCKSTEP]) builds the
# model in SOURCE as TARGET.so. It carries the kernels of its plain runs if the calling project has the CUDA language
# enabled. With NO_KERNELS, they are left to its first run on a GPU.
function(manypaths_add_plugin target source)
  cmake_parse_arguments(PARSE_ARGV 2 arg "CPU_ONLY;NO_KERNELS;FUSED;DERIVATIVES;SINGLE;LOCKSTEP" "" "")
  get_filename_component(source "${source}" ABSOLUTE)
  add_library(${target} MODULE "${source}")
  set(fused_header "")
  set(level "")
  if(arg_FUSED)
    set(fused_header "${CMAKE_CURRENT_BINARY_DIR}/${target}_fused.h")
    set(level "SHELL:-include \"${fused_header}\"")
    target_sources(${target} PRIVATE "${fused_header}")
  endif()
  manypaths_embed_headers(${target} "${source}" ${fused_header})
  if(arg_CPU_ONLY)
    target_compile_definitions(${target} PRIVATE MP_CPU_ONLY)
  endif()
  if(arg_DERIVATIVES)
    target_compile_definitions(${target} PRIVATE MP_DERIVATIVES)
  endif()
  if(arg_SINGLE)
    target_compile_definitions(${target} PRIVATE MP_SINGLE=1)
  endif()
  if(arg_LOCKSTEP)
    target_compile_definitions(${target} PRIVATE MP_TRY_LOCKSTEP)
  endif()
  set(optimise ${MANYPATHS_CXX_OPTIMISE_FLAGS} "$<$<CXX_COMPILER_ID:GNU>:${MANYPATHS_GNU_VECTOR_FLAGS}>")
  set(cxx ${MANYPATHS_CXX_FLAGS} ${MANYPATHS_CXX_EXACT_FLAGS} ${level} "$<$<NOT:$<CONFIG:Debug>>:${optimise}>")
  target_compile_options(${target} PRIVATE ${cxx})
  if(CMAKE_CUDA_COMPILER_LOADED AND NOT arg_CPU_ONLY AND NOT arg_NO_KERNELS)
    manypaths_embed_kernels(${target} "${source}" ${fused_header})
  endif()
  manypaths_link_as_plugin(${target})
endfunction()
