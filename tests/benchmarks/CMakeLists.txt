set(MANYPATHS_BENCHMARK_ARCH native CACHE STRING "-march of the naive loop")

# The baselines take none of the SDK's flags: they are built as their authors would build them.
add_library(baselines OBJECT naive_loop.cpp)
set_target_properties(baselines PROPERTIES UNITY_BUILD OFF)
target_include_directories(baselines PRIVATE .. ../../app)
target_compile_options(baselines PRIVATE -std=c++20
  "$<$<COMPILE_LANGUAGE:CXX>:-O3;-march=${MANYPATHS_BENCHMARK_ARCH};-ffp-contract=fast>")

foreach(file commands.py estimators.py features.py networks.py overheads.py peers.py scale.py heston_euler.cpp
             linear.cpp lorenz96_rk4.cpp photon_slab.cu ../python/sbml_files.py ../../data/oscillator.xml)
  configure_file(${file} .. COPYONLY)
endforeach()
# The part `users` compiles its models and their twins when it runs.
file(GLOB_RECURSE users_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  users/*.cpp users/*.cuh users/*.hpp users/*.py)
foreach(file IN LISTS users_files)
  configure_file(${file} ../${file} COPYONLY)
endforeach()
add_executable(benchmark authoring.cpp comparison.cpp main.cpp prices.cpp speed.cpp studies.cpp
  warm_session.cpp)
target_link_libraries(benchmark PRIVATE baselines test_support)
set_target_properties(benchmark PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(benchmark manypaths shipped_models)
add_dependencies(tests benchmark)

if(MANYPATHS_HAS_CUDA)
  target_sources(baselines PRIVATE hand_written_kernels.cu hand_written_models.cu)
endif()
