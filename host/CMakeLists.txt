add_library(wavecl)
wavecl_sources(wavecl src *.cpp)
wavecl_embed(wavecl ${PROJECT_SOURCE_DIR}/kernels wavecl::detail embedded_file)
foreach(folder support device program program/preprocess program/analysis schedule memory launch tune algorithms)
  wavecl_sources(wavecl src/${folder} *.cpp)
endforeach()
add_library(wavecl::wavecl ALIAS wavecl)
wavecl_internal(wavecl)
target_include_directories(wavecl PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_include_directories(wavecl SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(wavecl PUBLIC OpenCL::OpenCL PRIVATE Threads::Threads)
set_target_properties(wavecl PROPERTIES VERSION ${PROJECT_VERSION}
                                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

if(WAVECL_WITH_MPI AND MPI_CXX_FOUND)
  add_library(wavecl_mpi)
  add_library(wavecl::mpi ALIAS wavecl_mpi)
  wavecl_sources(wavecl_mpi src/mpi *.cpp)
  wavecl_internal(wavecl_mpi)
  target_link_libraries(wavecl_mpi PUBLIC wavecl MPI::MPI_CXX)
  set_target_properties(wavecl_mpi PROPERTIES EXPORT_NAME mpi VERSION ${PROJECT_VERSION}
                                              SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endif()

# Unoptimised, the guide's linear algebra takes longer than the trials that it saves.
set_source_files_properties(src/tune/guide.cpp PROPERTIES COMPILE_OPTIONS -O2)
