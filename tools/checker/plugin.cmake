# The plug-in must be built against the very LLVM that the installed Oclgrind uses.
find_path(OCLGRIND_INCLUDE_DIR oclgrind/Plugin.h)
find_library(OCLGRIND_LIBRARY oclgrind)
if(OCLGRIND_INCLUDE_DIR AND OCLGRIND_LIBRARY)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${OCLGRIND_LIBRARY} OUTPUT_VARIABLE needs)
  string(REGEX MATCH "libLLVM(-|\\.so\\.)([0-9]+)" needs "${needs}")
  set(llvm_version ${CMAKE_MATCH_2})
  find_path(OCLGRIND_LLVM_INCLUDE_DIR llvm/IR/Instructions.h PATHS /usr/lib/llvm-${llvm_version}/include NO_DEFAULT_PATH)
  find_library(OCLGRIND_LLVM_LIBRARY LLVM-${llvm_version} PATHS /usr/lib/llvm-${llvm_version}/lib)
endif()

if(OCLGRIND_LLVM_INCLUDE_DIR AND OCLGRIND_LLVM_LIBRARY)
  wavecl_module(check)
  wavecl_sources(wavecl-check checker *.cpp)
  target_include_directories(wavecl-check SYSTEM PRIVATE ${OCLGRIND_INCLUDE_DIR} ${OCLGRIND_LLVM_INCLUDE_DIR})
  # Oclgrind has no type information for the class that a plug-in derives from.
  target_compile_options(wavecl-check PRIVATE -fno-rtti)
  target_link_libraries(wavecl-check PRIVATE wavecl-whole ${OCLGRIND_LIBRARY} ${OCLGRIND_LLVM_LIBRARY})

  wavecl_preloaded_module(late-calls checker/preload/late_calls.cpp)
else()
  message(STATUS "wavecl check is left out: it needs liboclgrind-dev and the llvm-dev that Oclgrind uses")
endif()
