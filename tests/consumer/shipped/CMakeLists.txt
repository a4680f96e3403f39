# A program that carries its kernels and tunings, some of them in a static library of another folder.
cmake_minimum_required(VERSION 3.22)
project(shipped LANGUAGES CXX)
if(NOT TARGET wavecl::wavecl)
  find_package(wavecl REQUIRED)
endif()

add_subdirectory(library)
wavecl_embed(shipped-library FILES library/negate.cl)

add_executable(shipped shipped.cpp)
target_link_libraries(shipped PRIVATE shipped-library)
wavecl_embed(shipped FILES "my kernels/scale.cl" TUNINGS tunings.json)
