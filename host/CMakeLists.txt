file(GLOB_RECURSE kernel_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_kernels.cpp)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}/kernels -DOUTPUT=${embedded} -P ${PROJECT_SOURCE_DIR}/tools/cmake/embed.cmake
  DEPENDS ${kernel_files} ${PROJECT_SOURCE_DIR}/tools/cmake/embed.cmake
  VERBATIM)
set_source_files_properties(${embedded} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -Wno-overlength-strings)

add_library(wavecl src/context.cpp ${embedded})
foreach(folder support device program schedule memory launch tune algorithms)
  file(GLOB sources CONFIGURE_DEPENDS src/${folder}/*.cpp)
  target_sources(wavecl PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${folder})
endforeach()
add_library(wavecl::wavecl ALIAS wavecl)
wavecl_internal(wavecl)
target_include_directories(wavecl PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_include_directories(wavecl SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(wavecl PUBLIC OpenCL::OpenCL PRIVATE Threads::Threads)
set_target_properties(wavecl PROPERTIES UNITY_BUILD_MODE GROUP VERSION ${PROJECT_VERSION}
                                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
