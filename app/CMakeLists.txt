# One target a folder. They depend one way: cli -> run -> {backend, comm, compile, io} -> {plugin, stats} -> core.
find_package(Boost 1.74 REQUIRED COMPONENTS program_options CONFIG)
find_package(fmt REQUIRED)
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C HL)
find_package(hwy REQUIRED CONFIG)
find_package(ICU REQUIRED COMPONENTS uc i18n)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)

# The program's own code alone is instrumented: not the plugins, and not the tests.
if(MANYPATHS_SANITIZE)
  set(sanitizer -fsanitize=${MANYPATHS_SANITIZE})
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${sanitizer};-fno-sanitize-recover=all;-O1;-g1>")
endif()

# manypaths_add_layer(FOLDER SOURCES ... [PUBLIC libraries...] [PRIVATE libraries...])
function(manypaths_add_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC;PRIVATE")
  list(TRANSFORM arg_SOURCES PREPEND ${folder}/)
  add_library(manypaths_${folder} STATIC ${arg_SOURCES})
  target_link_libraries(manypaths_${folder} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

configure_file(core/config.hpp.in generated/core/config.hpp)
manypaths_add_layer(core
  SOURCES digest.cpp files.cpp limits.cpp numbers.cpp process.cpp signals.cpp text.cpp
  PUBLIC manypaths::sdk fmt::fmt PRIVATE OpenSSL::Crypto)
target_compile_options(manypaths_core PUBLIC
  "$<$<COMPILE_LANGUAGE:CXX>:${MANYPATHS_CXX_FLAGS};${MANYPATHS_CXX_EXACT_FLAGS}>"
  "$<$<COMPILE_LANGUAGE:CUDA>:${MANYPATHS_CUDA_FLAGS};${MANYPATHS_CUDA_EXACT_FLAGS}>")
target_link_options(manypaths_core PUBLIC ${sanitizer})
target_include_directories(manypaths_core PUBLIC . ${CMAKE_CURRENT_BINARY_DIR}/generated)

manypaths_add_layer(plugin
  SOURCES catalog.cpp design.cpp elf_check.cpp estimator.cpp fields.cpp notices.cpp parameters.cpp
          plugin.cpp simulation.cpp variation.cpp
  PUBLIC manypaths_core PRIVATE ${CMAKE_DL_LIBS})

manypaths_add_layer(stats
  SOURCES distribution.cpp reduce.cpp regression.cpp summary.cpp totals.cpp
  PUBLIC manypaths_core PRIVATE Boost::headers)

manypaths_add_layer(backend
  SOURCES batch_runner.cpp endings.cpp engine.cpp jobs.cpp leg.cpp pace.cpp series_plan.cpp
          sobol.cpp cpu/cpu_backend.cpp cpu/processor.cpp cpu/tile_noise.cpp cpu/tile_walker.cpp
          cpu/tile_words.cpp cpu/traced_path.cpp cpu/vector_noise.cpp
  PUBLIC manypaths_plugin manypaths_stats PRIVATE Boost::headers hwy::hwy Threads::Threads)
# Highway includes this file in itself.
set_source_files_properties(backend/cpu/vector_noise.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(MANYPATHS_HAS_CUDA)
  target_sources(manypaths_backend PRIVATE
    backend/cuda/bridge.cu backend/cuda/counting.cu backend/cuda/cuda_backend.cpp
    backend/cuda/cuda_worker.cpp backend/cuda/curand_host.cpp backend/cuda/curand_normals.cu
    backend/cuda/devices.cpp backend/cuda/reduce.cu)
  # This one compiles cuRAND's device headers as host code.
  set_source_files_properties(backend/cuda/curand_host.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_link_libraries(manypaths_backend PUBLIC CUDA::cudart_static)
else()
  target_sources(manypaths_backend PRIVATE backend/cuda/absent.cpp)
endif()

manypaths_add_layer(comm
  SOURCES launcher.cpp
  PUBLIC manypaths_core)
if(MANYPATHS_HAS_MPI)
  target_sources(manypaths_comm PRIVATE comm/mpi_post.cpp)
  target_link_libraries(manypaths_comm PRIVATE MPI::MPI_CXX Threads::Threads)
else()
  target_sources(manypaths_comm PRIVATE comm/absent.cpp)
endif()

manypaths_add_layer(compile
  SOURCES cache.cpp compiler.cpp own_headers.cpp reports.cpp toolchain.cpp
  PUBLIC manypaths_plugin)

manypaths_add_layer(io
  SOURCES array_file.cpp column_names.cpp csv_cells.cpp csv_layout.cpp csv_table.cpp hdf5_handle.cpp
          hdf5_reader.cpp hdf5_writer.cpp initial_file.cpp named_columns.cpp output_file.cpp
          parameter_file.cpp path_data.cpp result_file.cpp result_layout.cpp results.cpp settings.cpp
          stored_notes.cpp stored_result.cpp table_columns.cpp table_file.cpp text_file.cpp
  PUBLIC manypaths_plugin manypaths_stats hdf5::hdf5
  PRIVATE hdf5::hdf5_hl ICU::i18n ICU::uc tomlplusplus::tomlplusplus)

manypaths_add_layer(run
  SOURCES blank_results.cpp checkpoint.cpp checkpoint_record.cpp collect.cpp continuation.cpp crew.cpp
          driver.cpp estimates.cpp estimator_rules.cpp failures.cpp inputs.cpp jumps.cpp kinks.cpp legs.cpp
          merge.cpp path_sample.cpp pilot.cpp plan.cpp probing.cpp restore.cpp rounding.cpp run.cpp
          team.cpp tolerance.cpp verify.cpp warnings.cpp
  PUBLIC manypaths_backend manypaths_comm manypaths_io)

manypaths_add_layer(cli
  SOURCES arguments.cpp authoring_commands.cpp check_command.cpp commands.cpp crash_report.cpp
          describe_command.cpp estimator_report.cpp export_command.cpp json.cpp json_report.cpp
          listing_commands.cpp merge_command.cpp model_loader.cpp plot_command.cpp progress_bar.cpp
          repeat.cpp resume_command.cpp run_command.cpp run_options.cpp running.cpp show_command.cpp
          table.cpp text_report.cpp trace_command.cpp verify_command.cpp
  PUBLIC manypaths_compile manypaths_run PRIVATE Boost::program_options nlohmann_json::nlohmann_json)

add_executable(manypaths cli/main.cpp)
target_link_libraries(manypaths PRIVATE manypaths_cli)
set_target_properties(manypaths PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/Install.cmake)
