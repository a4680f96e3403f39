# The project's warnings and private headers, for one of its own targets.
function(wavecl_internal target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wpedantic -Wshadow
                                           $<$<BOOL:${WAVECL_WERROR}>:-Werror>>)
  target_compile_definitions(${target} PRIVATE $<$<BOOL:${WAVECL_ASSERTIONS}>:WAVECL_ASSERTIONS>)
  target_include_directories(${target} PRIVATE ${wavecl_SOURCE_DIR}/host/src ${wavecl_SOURCE_DIR}/tools)
  target_link_libraries(${target} PRIVATE ${wavecl_fmt} $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
endfunction()

# Adds a folder's files, but for a main.cpp. With CMAKE_UNITY_BUILD they compile as one, which saves most of the build's time.
# Joining a target's folders too is quicker from scratch on few cores, and slower after an edit.
function(wavecl_sources target folder pattern)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/${pattern})
  list(FILTER sources EXCLUDE REGEX /main.cpp$)
  get_filename_component(group ${folder} NAME)
  if(WAVECL_UNITY_BY_TARGET)
    set(group all)
    # The library's compiler stays apart. It is the longest job of a build otherwise, and clang-tidy's search for
    # escaping exceptions would never end, since it follows each path from a destructor into the recursive parser.
    if(folder MATCHES "^src/compiler/")
      set(group compiler)
    endif()
  endif()
  target_sources(${target} PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
endfunction()

# Compiles the files under `root` into the target, behind a function that gives their text.
function(wavecl_builtin_files target root namespace function)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${root}/*)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  set(script ${wavecl_SOURCE_DIR}/tools/cmake/builtin-files.cmake)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DROOT=${root} -DOUTPUT=${output} -DNAMESPACE=${namespace} -DFUNCTION=${function} -P ${script}
    DEPENDS ${files} ${script}
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()

# An optional part of the command, which it looks for in lib/wavecl when it needs it.
function(wavecl_module name)
  add_library(wavecl-${name} MODULE ${ARGN})
  wavecl_internal(wavecl-${name})
  target_include_directories(wavecl-${name} PRIVATE ${wavecl_SOURCE_DIR}/host/include)
  set_target_properties(wavecl-${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/wavecl
                                                  INSTALL_RPATH "$ORIGIN/..")
  add_dependencies(wavecl-command wavecl-${name})
  install(TARGETS wavecl-${name} DESTINATION ${CMAKE_INSTALL_LIBDIR}/wavecl)
endfunction()

# A module for LD_PRELOAD. It is loaded into shells and other programs too, which have no sanitizer.
function(wavecl_preloaded_module name)
  wavecl_module(${name} ${ARGN})
  target_link_libraries(wavecl-${name} PRIVATE ${CMAKE_DL_LIBS})
  target_link_options(wavecl-${name} PRIVATE LINKER:--as-needed)
  if(CMAKE_CXX_FLAGS MATCHES sanitize)
    target_compile_options(wavecl-${name} PRIVATE -fno-sanitize=all)
  endif()
endfunction()
