# Run by manypaths_add_plugin. Writes `output`, a source that defines mp_model_headers and
# mp_model_definitions for the model in `source`, and `output`.d, the files that it depends on.
cmake_minimum_required(VERSION 3.22)

list(REMOVE_ITEM folders "")
list(REMOVE_ITEM definitions "")
list(TRANSFORM folders PREPEND -I)
list(TRANSFORM definitions PREPEND -D)
separate_arguments(flags UNIX_COMMAND "${flags}")
list(APPEND definitions ${options})
# The first level at which the model compiles, as the program finds it; see math/fused.hpp.
if(fused_header)
  foreach(level RANGE 1 4)
    file(WRITE "${fused_header}" "#define MP_FUSED ${level}\n")
    execute_process(COMMAND "${compiler}" ${flags} -std=c++20 ${folders} ${definitions} -DMP_FUSED=${level}
                            -fsyntax-only "${source}" RESULT_VARIABLE status ERROR_QUIET)
    if(status EQUAL 0)
      break()
    endif()
  endforeach()
endif()
# -MM leaves out the system's headers, and would count those of CPLUS_INCLUDE_PATH among them.
if(NOT "$ENV{CPLUS_INCLUDE_PATH}" STREQUAL "")
  string(JOIN : search_path $ENV{CPATH} $ENV{CPLUS_INCLUDE_PATH})
  set(ENV{CPATH} "${search_path}")
  unset(ENV{CPLUS_INCLUDE_PATH})
endif()
# If it fails, the compiler usually does too, with a better message.
execute_process(COMMAND "${compiler}" ${flags} -std=c++20 ${folders} ${definitions}
                        -MM -MQ "${output}" -MF "${output}.d" "${source}"
                RESULT_VARIABLE status ERROR_QUIET)
if(NOT status EQUAL 0)
  file(WRITE "${output}" "#error the headers of the model could not be listed\n")
  file(WRITE "${output}.d" "")
  return()
endif()

file(READ "${output}.d" rule)
string(REPLACE "\\\n" " " rule "${rule}")
string(REPLACE "$$" "$" rule "${rule}")
string(REGEX REPLACE "(['\"])" "\\\\\\1" rule "${rule}")
separate_arguments(headers UNIX_COMMAND "${rule}")
list(REMOVE_AT headers 0 1) # the target and the source
list(REMOVE_DUPLICATES headers)

set(sdk ${headers})
list(FILTER sdk INCLUDE REGEX "/manypaths/abi\\.h$")
list(GET sdk 0 sdk)
cmake_path(GET sdk PARENT_PATH sdk)
cmake_path(GET source PARENT_PATH source_folder)

set(digits "")
foreach(header IN LISTS headers)
  cmake_path(IS_PREFIX sdk "${header}" NORMALIZE is_in_sdk)
  if(NOT is_in_sdk)
    cmake_path(IS_PREFIX source_folder "${header}" is_beside_source)
    if(is_beside_source)
      cmake_path(RELATIVE_PATH header BASE_DIRECTORY "${source_folder}" OUTPUT_VARIABLE name)
    else()
      cmake_path(GET header FILENAME name)
    endif()
    string(HEX "${name}" name)
    file(READ "${header}" text HEX)
    string(APPEND digits "${name}00${text}00")
  endif()
endforeach()
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${digits}")

# The program adds the SDK's own macros itself, whenever it compiles the model again.
list(APPEND definitions ${flags})
list(FILTER definitions INCLUDE REGEX "^-D.")
list(FILTER definitions EXCLUDE REGEX "^-D(MP_(DERIVATIVES|SINGLE|FUSED|CPU_ONLY|TRY_LOCKSTEP)(=|$)|.*_EXPORTS$)")
list(TRANSFORM definitions APPEND =1 REGEX "^[^=]*$")
list(TRANSFORM definitions REPLACE "^-D([^=]*)=(.*)" "#define \\1 \\2\n")
string(JOIN "" lines ${definitions})
string(HEX "${lines}" digits)
string(REGEX REPLACE "(..)" "\\\\x\\1" lines "${digits}")
file(WRITE "${output}" "#include <manypaths/extensions.h>
static const char bytes[] = \"${bytes}\";
extern \"C\" const mp_headers mp_model_headers{bytes, sizeof bytes - 1};
extern \"C\" const char mp_model_definitions[] = \"${lines}\";
")
