# Builds against an installed WaveCL: cmake -S docs/examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.22)
project(wavecl_examples LANGUAGES C CXX)
find_package(wavecl REQUIRED)
find_package(PNG REQUIRED)

foreach(name saxpy image_filters conjugate_gradient adopt group_by k_means nearest_neighbours monte_carlo particles breadth_first)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE wavecl::wavecl)
  target_compile_definitions(${name} PRIVATE KERNELS="${CMAKE_CURRENT_SOURCE_DIR}")
endforeach()
target_link_libraries(image_filters PRIVATE PNG::PNG)
