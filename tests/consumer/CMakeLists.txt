# A project that takes WaveCL from a git URL.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)
include(FetchContent)
FetchContent_Declare(wavecl GIT_REPOSITORY ${WAVECL_URL} GIT_TAG ${WAVECL_COMMIT})
FetchContent_MakeAvailable(wavecl)
if(TARGET wavecl-tests)
  message(FATAL_ERROR "WaveCL must not build its tests for a consumer")
endif()

add_executable(saxpy ${wavecl_SOURCE_DIR}/docs/examples/saxpy.cpp)
target_link_libraries(saxpy PRIVATE wavecl::wavecl)
target_compile_definitions(saxpy PRIVATE KERNELS="${wavecl_SOURCE_DIR}/docs/examples")

add_subdirectory(shipped)
