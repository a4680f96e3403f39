# `tools/dev package` runs CPack with these settings.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_VENDOR WaveCL)
set(CPACK_PACKAGE_CONTACT "The WaveCL project" CACHE STRING "The maintainer that the .deb names")
set(CPACK_PACKAGE_DESCRIPTION "WaveCL runs ordinary OpenCL C files on GPUs and CPUs, and adapts hot kernels to their launches.
This package has the C++20 library with its headers, and the wavecl command.")
string(TOLOWER wavecl-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR} CPACK_PACKAGE_FILE_NAME)
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
# The libraries that the binaries load are found by dpkg-shlibdeps. These are a driver, and what a program that links
# WaveCL is built with.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "pocl-opencl-icd | opencl-icd, ocl-icd-opencl-dev | opencl-dev, opencl-clhpp-headers, libfmt-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS oclgrind)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libopenmpi-dev, bash-completion")
include(CPack)
