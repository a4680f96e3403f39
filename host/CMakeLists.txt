# One of the two libraries. It exports only what the public headers mark, and its soname changes with each release.
function(wavecl_library target)
  add_library(${target})
  wavecl_internal(${target})
  set_target_properties(${target} PROPERTIES VERSION ${PROJECT_VERSION} CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                                             SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  if(BUILD_SHARED_LIBS)
    target_link_options(${target} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  endif()
endfunction()

wavecl_library(wavecl)
wavecl_sources(wavecl src *.cpp)
wavecl_builtin_files(wavecl ${PROJECT_SOURCE_DIR}/kernels wavecl::detail compiled_in_file)
foreach(folder support formats device compiler/preprocess compiler/ir compiler/parse compiler/analysis compiler/flat compiler/jam compiler/passes transfer
        program schedule memory launch tune adapt algorithms/core algorithms algorithms/erased algorithms/samples)
  wavecl_sources(wavecl src/${folder} *.cpp)
endforeach()
add_library(wavecl::wavecl ALIAS wavecl)
target_include_directories(wavecl PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_include_directories(wavecl SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(wavecl PUBLIC OpenCL::OpenCL PRIVATE Threads::Threads)

# The same code with nothing hidden, for the command and the tests.
if(BUILD_SHARED_LIBS)
  add_library(wavecl-whole STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:wavecl>)
  set_target_properties(wavecl-whole PROPERTIES LINKER_LANGUAGE CXX)
  target_include_directories(wavecl-whole INTERFACE include)
  target_link_libraries(wavecl-whole INTERFACE OpenCL::OpenCL Threads::Threads fmt::fmt)
else()
  add_library(wavecl-whole ALIAS wavecl)
endif()

if(WAVECL_WITH_MPI AND MPI_CXX_FOUND)
  wavecl_library(wavecl_mpi)
  add_library(wavecl::mpi ALIAS wavecl_mpi)
  wavecl_sources(wavecl_mpi src/mpi *.cpp)
  target_link_libraries(wavecl_mpi PUBLIC wavecl MPI::MPI_CXX)
  set_target_properties(wavecl_mpi PROPERTIES EXPORT_NAME mpi)
endif()

# Unoptimised, the guide's linear algebra takes longer than the trials that it saves.
set_source_files_properties(src/tune/guide.cpp PROPERTIES COMPILE_OPTIONS -O2)
