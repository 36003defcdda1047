find_package(Boost 1.74 COMPONENTS unit_test_framework CONFIG QUIET)
if(NOT TARGET Boost::unit_test_framework)
  message(STATUS "manypaths: Boost.Test was not found, so the tests are not built")
  return()
endif()
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(nlohmann_json REQUIRED)

# Tests are left out of the default build; this target makes them. Their plugins and fixtures lie
# beside the test programs, so a build tree can be tested on another machine.
add_custom_target(tests)
add_dependencies(tests manypaths shipped_models)
set_directory_properties(PROPERTIES EXCLUDE_FROM_ALL ON)

file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/data/* ${PROJECT_SOURCE_DIR}/docs/*.md)
foreach(fixture ${examples} ../README.md ../app/share/completion.bash
                end_to_end/dsmts_cases.txt end_to_end/published_prices.txt end_to_end/read_result.py
                end_to_end/recorded_hashes.txt end_to_end/recorded_hashes_1_1.txt end_to_end/recorded_hashes_1_2.txt
                end_to_end/recorded_hashes_fused.txt end_to_end/awkward_curve.csv
                end_to_end/awkward_surface.csv end_to_end/step_curve.csv end_to_end/current.csv machine_code.py models/all_samplers.cpp
                models/all_math.cpp models/lanes.cpp models/last_draws.cpp models/lookups.cpp models/rare_jumps.cpp models/single_math.cpp
                models/derived_samplers.cpp models/generic_math.cpp models/book.cpp
                models/containers.cpp models/digital.cpp
                models/large_state.cpp models/payoffs.cpp models/rotations.cpp
                sdk/philox_vectors.txt combination_kinds.py combinations.py soak.py frozen/model_1_0.cpp frozen/result_1_0.h5
                frozen/result_1_0.json frozen/killed_1_0.h5.partial frozen/shipped_1_0.tar.xz)
  configure_file(${fixture} . COPYONLY)
endforeach()

foreach(model all_math all_samplers arrivals bermudan bursts claims containers dated endings euler_chain faulty field_points
              gridded lanes large_state last_draws lists lookups prepared rejection repeats sampler_ranges scored swaption)
  manypaths_add_plugin(${model} models/${model}.cpp NO_KERNELS)
  add_dependencies(tests ${model})
endforeach()
manypaths_add_plugin(cpu_only models/rejection.cpp CPU_ONLY)
manypaths_add_plugin(lockstep models/lockstep.cpp NO_KERNELS LOCKSTEP)
add_dependencies(tests cpu_only lockstep)
foreach(source abi/foreign.c abi/other_version.c support/cluster_file_system.c)
  cmake_path(GET source STEM library)
  add_library(${library} MODULE ${source})
  target_link_libraries(${library} PRIVATE manypaths::sdk)
  target_compile_options(${library} PRIVATE -std=c99 -pedantic-errors)
  set_target_properties(${library} PROPERTIES PREFIX "")
  add_dependencies(tests ${library})
endforeach()

add_library(test_support STATIC support/long_run.cpp support/program.cpp support/published_prices.cpp
  support/result_reader.cpp)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC manypaths_internals hdf5::hdf5 nlohmann_json::nlohmann_json)
add_library(test_main OBJECT support/main.cpp)
target_link_libraries(test_main PUBLIC test_support Boost::unit_test_framework)

function(add_test_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_main)
  # -O1 builds in half the time. The warning takes the sources of a unity build for headers.
  target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O1;-Wno-subobject-linkage>")
  add_dependencies(tests ${name})
endfunction()

# Without a GPU these end with status 77, which CTest lists as skipped.
function(add_gpu_test name)
  add_test(NAME gpu.${name} COMMAND ${ARGN})
  set_tests_properties(gpu.${name} PROPERTIES ENVIRONMENT MANYPATHS_TEST_BACKEND=cuda
                       SKIP_RETURN_CODE 77 RESOURCE_LOCK gpu)
endfunction()

add_test_program(unit_tests abi/abi_test.cpp device/launch_sizer_test.cpp device/sobol_test.cpp
  device/vector_noise_test.cpp core/limits_test.cpp core/text_test.cpp core/times_test.cpp store/checkpoint_record_test.cpp
  input/csv_test.cpp input/parameter_file_test.cpp model/fixed_axes_test.cpp model/parameters_test.cpp sdk/containers_test.cpp
  sdk/correlation_test.cpp sdk/densities_test.cpp
  sdk/dual_test.cpp sdk/math_test.cpp sdk/random_test.cpp sdk/samplers_test.cpp
  sdk/fast_noise_test.cpp sdk/single_test.cpp sdk/table_index_test.cpp stats/reduce_test.cpp
  stats/totals_test.cpp core/thread_pool_test.cpp plan/option_table_test.cpp plan/steps_test.cpp
  plan/trial_test.cpp core/option_value_test.cpp
  sdk/tally_test.cpp)
# Dual numbers and Singles must be declared before the SDK's other headers.
set_source_files_properties(sdk/dual_test.cpp sdk/single_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_test(NAME unit COMMAND unit_tests)
add_test_program(fused_tests sdk/math_test.cpp sdk/fused_test.cpp)
target_compile_definitions(fused_tests PRIVATE MP_FUSED=1)
add_test(NAME unit.fused COMMAND fused_tests)

add_test_program(end_to_end_tests model/cache_test.cpp compile_fail/mistakes_test.cpp
  end_to_end/authoring_test.cpp end_to_end/bad_input_test.cpp end_to_end/commands_test.cpp
  end_to_end/files_test.cpp end_to_end/install_test.cpp end_to_end/prices_test.cpp
  end_to_end/readers_test.cpp end_to_end/results_test.cpp end_to_end/same_bits_test.cpp
  end_to_end/science_test.cpp end_to_end/trace_test.cpp
  end_to_end/analysis_test.cpp end_to_end/inputs_test.cpp end_to_end/statistics_test.cpp
  end_to_end/audit_test.cpp end_to_end/resume_test.cpp end_to_end/shards_test.cpp
  end_to_end/estimators_test.cpp methods/derivatives/sensitivities_test.cpp frozen/frozen_test.cpp
  frozen/shipped_test.cpp model/toolchain_test.cpp end_to_end/doubts_test.cpp
  end_to_end/fast_test.cpp end_to_end/fused_test.cpp end_to_end/precision_test.cpp end_to_end/vectors_test.cpp
  end_to_end/lost_work_test.cpp stats/rare_paths_test.cpp stats/skewness_test.cpp
  api/session_test.cpp end_to_end/tutorial_test.cpp)
set(suites_on_both_back_ends authoring bad_input cache commands prices result_files results same_bits
    inputs science statistics trace audit resuming shards estimators sensitivities frozen shipped_1_0
    doubts lost_work toolchains fast_generator fused precision skewness sessions)
foreach(suite analysis debugging installing mistakes rare_paths readers tutorial vectors)
  add_test(NAME ${suite} COMMAND end_to_end_tests --run_test=${suite})
endforeach()

add_test(NAME soak COMMAND sh -c [["${MANYPATHS_PYTHON:-/usr/bin/python3}" soak.py ../bin/manypaths --kills 8]])
add_test(NAME machine_code COMMAND sh -c [["${MANYPATHS_PYTHON:-/usr/bin/python3}" machine_code.py ..]])
set_tests_properties(machine_code PROPERTIES SKIP_RETURN_CODE 77)
# These are compiled by hand or by tests/battery/run; here the linters find them.
add_executable(make_math_tables ../app/tools/make_math_tables.cpp)
target_link_libraries(make_math_tables PRIVATE manypaths::sdk)
add_executable(battery_words battery/words.cpp)
target_link_libraries(battery_words PRIVATE manypaths_internals)
add_test(NAME combinations
         COMMAND sh -c [["${MANYPATHS_PYTHON:-/usr/bin/python3}" combinations.py ../bin/manypaths --count 20]])

if(MANYPATHS_HAS_MPI)
  target_sources(end_to_end_tests PRIVATE end_to_end/ranks_test.cpp)
  set_source_files_properties(end_to_end/shards_test.cpp PROPERTIES COMPILE_DEFINITIONS MANYPATHS_HAS_MPI)
  list(APPEND suites_on_both_back_ends ranks)
  add_executable(large_message support/large_message.cpp)
  target_link_libraries(large_message PRIVATE manypaths_internals)
  add_dependencies(tests large_message)
endif()
if(MANYPATHS_HAS_CUDA)
  target_sources(unit_tests PRIVATE sdk/curand_test.cpp)
  target_link_libraries(unit_tests PRIVATE CUDA::curand)
  set_source_files_properties(sdk/curand_test.cpp  end_to_end/curand_test.cpp
                              PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(end_to_end_tests PRIVATE end_to_end/curand_test.cpp)
  list(APPEND suites_on_both_back_ends curand_generator)
  add_test_program(gpu_tests gpu/block_sums.cu gpu/block_sums_test.cpp gpu/kernel_test.cpp
                   gpu/normal_sums.cu gpu/normals_test.cpp gpu/shortcuts_test.cpp)
  add_gpu_test(kernels gpu_tests)
endif()
foreach(suite ${suites_on_both_back_ends})
  add_test(NAME cpu.${suite} COMMAND end_to_end_tests --run_test=${suite})
  add_gpu_test(${suite} end_to_end_tests --run_test=${suite})
endforeach()

if(TARGET _engine)
  add_dependencies(tests _engine)
  set(pytest ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_BINARY_DIR}/python
      MANYPATHS_TEST_PLUGINS=${CMAKE_CURRENT_BINARY_DIR} sh -c
      [["${MANYPATHS_PYTHON:-/usr/bin/python3}" -B -m pytest "$0" "$@"]])
  # Each file is an entry of its own, so that they can run side by side.
  file(GLOB python_tests CONFIGURE_DEPENDS python/test_*.py methods/*/test_*.py)
  foreach(file ${python_tests})
    cmake_path(GET file STEM name)
    string(REGEX REPLACE "^test_" cpu.python. name ${name})
    string(REPLACE cpu.python.coverage coverage name ${name})
    add_test(NAME ${name} COMMAND ${pytest} ${file})
    # A file that is skipped whole, for want of a module, ends with status 5.
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 5)
  endforeach()
  add_gpu_test(python ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/python ${CMAKE_CURRENT_SOURCE_DIR}/methods
               -k "not test_coverage")
  set_tests_properties(coverage cpu.python.adjoint PROPERTIES COST 1000)
endif()

# The longest tests start first, so that they do not end alone.
set_tests_properties(combinations installing vectors cpu.authoring cpu.precision cpu.same_bits
                     PROPERTIES COST 500)

add_subdirectory(benchmarks)
