# The extension module. The package's folder is laid out like an installation, with the module in lib/.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind 3 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(_engine NB_SUPPRESS_WARNINGS NB_DOMAIN manypaths ${sources})
set_target_properties(nanobind-static PROPERTIES UNITY_BUILD OFF)
target_compile_options(nanobind-static PRIVATE -w)
target_link_libraries(_engine PRIVATE manypaths_internals)
# Only the entry point shows, so that our CUDA runtime cannot meet another library's.
target_link_options(_engine PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(_engine PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

if(SKBUILD)
  install(TARGETS _engine DESTINATION lib)
  install(FILES manypaths_command.py DESTINATION ${SKBUILD_PLATLIB_DIR})
  return()
endif()

# With build/python on its path, Python imports the package from the checkout.
set(package ${PROJECT_BINARY_DIR}/python/manypaths)
file(REMOVE_RECURSE ${package})
file(MAKE_DIRECTORY ${package})
file(CREATE_LINK ../../lib ${package}/lib SYMBOLIC)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/manypaths manypaths/*.py)
foreach(module ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/manypaths/${module} ${package}/${module} SYMBOLIC)
endforeach()
