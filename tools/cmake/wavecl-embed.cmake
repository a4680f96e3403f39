# wavecl_embed(TARGET FILES file... [TUNINGS file...]) puts OpenCL C files, all that they include, and files of tunings
# into a program or a library. ctx.load finds each by its path from the calling CMakeLists.txt.
#
# Run as a script, this file writes the C++ source that holds them.
cmake_policy(VERSION 3.12...3.22)

function(wavecl_embed target)
  if(CMAKE_VERSION VERSION_LESS 3.20)
    message(FATAL_ERROR "wavecl_embed needs CMake 3.20 or later. Use a newer CMake.")
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "FILES;TUNINGS")
  if(NOT TARGET "${target}" OR DEFINED given_UNPARSED_ARGUMENTS OR NOT (DEFINED given_FILES OR DEFINED given_TUNINGS))
    message(FATAL_ERROR "Call wavecl_embed(TARGET FILES file... [TUNINGS file...]), after the target has been added.")
  endif()
  set(named)
  foreach(file IN LISTS given_FILES given_TUNINGS)
    get_filename_component(file "${file}" ABSOLUTE)
    if(IS_DIRECTORY "${file}")
      message(FATAL_ERROR "wavecl_embed: '${file}' is a folder. Name the files in it.")
    endif()
    list(APPEND named "${file}")
  endforeach()

  string(MD5 call "${target} ${named}")
  set(symbol wavecl_embedded_${call})
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/${symbol}")
  add_custom_command(
    OUTPUT "${stem}.cpp"
    COMMAND "${CMAKE_COMMAND}" "-DROOT=${CMAKE_CURRENT_SOURCE_DIR}" "-DFILES=${given_FILES}" "-DTUNINGS=${given_TUNINGS}"
            "-DOWNER=${target}" "-DSYMBOL=${symbol}" "-DSTEM=${stem}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${named} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPFILE "${stem}.d"
    COMMENT "Embedding kernels in ${target}"
    VERBATIM)
  target_sources(${target} PRIVATE "${stem}.cpp")
  # A command's output has a rule only in the folder that declares the command.
  get_target_property(home ${target} SOURCE_DIR)
  if(NOT home STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    add_custom_target(${symbol} DEPENDS "${stem}.cpp")
    add_dependencies(${target} ${symbol})
    set_source_files_properties("${stem}.cpp" TARGET_DIRECTORY ${target} PROPERTIES GENERATED ON)
  endif()
  # Nothing calls that source, so a linker would leave it in a static library.
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "STATIC_LIBRARY")
    target_link_options(${target} INTERFACE "LINKER:-u,${symbol}")
  endif()
endfunction()

if(NOT CMAKE_SCRIPT_MODE_FILE STREQUAL CMAKE_CURRENT_LIST_FILE)
  return()
endif()

# A C++ literal for the bytes that `hex` spells, with their number.
function(literal_of hex result)
  string(LENGTH "${hex}" digits)
  math(EXPR size "${digits} / 2")
  string(REGEX REPLACE ".." "\\\\x\\0" escaped "${hex}")
  set(${result} "{\"${escaped}\", ${size}}" PARENT_SCOPE)
endfunction()

function(add_file path is_tunings)
  file(RELATIVE_PATH name "${ROOT}" "${path}")
  string(HEX "${name}" name)
  literal_of("${name}" name)
  file(READ "${path}" bytes HEX)
  literal_of("${bytes}" bytes)
  set(code "${code}  wavecl::detail::add_embedded(\"${OWNER}\", ${name}, ${bytes}, ${is_tunings});\n" PARENT_SCOPE)
  string(REGEX REPLACE "([ #])" "\\\\\\1" path "${path}")
  string(REPLACE "$" "$$" path "${path}")
  set(inputs "${inputs} ${path}" PARENT_SCOPE)
endfunction()

set(unread)
foreach(file IN LISTS FILES)
  get_filename_component(file "${file}" ABSOLUTE BASE_DIR "${ROOT}")
  list(APPEND unread "${file}")
endforeach()
set(read)
while(unread)
  list(POP_FRONT unread file)
  if(file IN_LIST read)
    continue()
  endif()
  list(APPEND read "${file}")
  add_file("${file}" false)
  # An include that is not beside its file may be WaveCL's own, be among the FILES, or lie in a branch that is left out.
  get_filename_component(folder "${file}" DIRECTORY)
  # CMake reads either the encoding that a byte order mark gives, or names that are not ASCII.
  file(STRINGS "${file}" marked REGEX "include")
  file(STRINGS "${file}" lines REGEX "include" ENCODING UTF-8)
  string(REGEX MATCHALL "#[ \t]*include[ \t]*\"[^\";]+\"" includes "${marked};${lines}")
  foreach(include IN LISTS includes)
    string(REGEX REPLACE "^[^\"]*\"(.*)\"$" "\\1" include "${include}")
    string(REPLACE "\\" "/" include "${include}")
    get_filename_component(include "${include}" ABSOLUTE BASE_DIR "${folder}")
    if(EXISTS "${include}" AND NOT IS_DIRECTORY "${include}")
      list(APPEND unread "${include}")
    endif()
  endforeach()
endwhile()
foreach(file IN LISTS TUNINGS)
  get_filename_component(file "${file}" ABSOLUTE BASE_DIR "${ROOT}")
  add_file("${file}" true)
endforeach()

# It runs before the constructors of the program's own statics, which may load kernels.
file(WRITE "${STEM}.cpp" "#include <wavecl/embedded.hpp>\n\nextern \"C\" void ${SYMBOL}();\n"
                         "__attribute__((constructor(101))) void ${SYMBOL}() {\n${code}}\n")
string(REGEX REPLACE "([ #])" "\\\\\\1" output "${STEM}.cpp")
file(WRITE "${STEM}.d" "${output}:${inputs}\n")
