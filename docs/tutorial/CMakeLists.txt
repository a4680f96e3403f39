# Builds against an installed WaveCL: cmake -S docs/tutorial -B build-tutorial -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.22)
project(wavecl_tutorial LANGUAGES C CXX)
find_package(wavecl REQUIRED)

foreach(name first_kernel group_sums data_flow algorithms mirror)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE wavecl::wavecl)
endforeach()

# This one does not link WaveCL.
add_executable(product product.cpp)
target_link_libraries(product PRIVATE OpenCL::OpenCL)
