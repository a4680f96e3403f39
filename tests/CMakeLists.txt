find_package(doctest REQUIRED)
find_path(RAPIDCHECK_INCLUDE_DIR rapidcheck.h REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
find_library(CLBLAST_LIBRARY clblast)
find_path(CUDA_OCCUPANCY_DIR cuda_occupancy.h PATHS /usr/local/cuda/include)
option(WAVECL_TEST_MATRIX "Test every element type under every profile" OFF)
set(WAVECL_POCL7 "" CACHE PATH "A prefix with PoCL 7, on which the sub-group back end is tested too")

function(wavecl_test_program name)
  add_executable(${name} ${ARGN})
  wavecl_internal(${name})
  target_include_directories(${name} PRIVATE .)
  target_include_directories(${name} SYSTEM PRIVATE ${RAPIDCHECK_INCLUDE_DIR})
  # With g++, -Og compiles as quickly as -O0, and the references run five times as fast.
  target_compile_options(${name} PRIVATE $<IF:$<CXX_COMPILER_ID:GNU>,-Og,-O0>)
  target_link_libraries(${name} PRIVATE doctest::doctest ${RAPIDCHECK_LIBRARY})
endfunction()

# One CTest test: a command, what it costs in seconds so that long ones start first, and its environment.
function(wavecl_test name cost)
  cmake_parse_arguments(PARSE_ARGV 2 test "" "" "RUN;WITH;LABELS")
  add_test(NAME ${name} COMMAND ${test_RUN})
  set(cache ${CMAKE_CURRENT_BINARY_DIR}/cache)
  set(defaults WAVECL_SOURCE=${PROJECT_SOURCE_DIR} WAVECL_CACHE_DIR=${cache} WAVECL_EMULATE= "RC_PARAMS=seed=7 max_success=60"
               ASAN_OPTIONS=allocator_may_return_null=1 UBSAN_OPTIONS=halt_on_error=1
               LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.txt:print_suppressions=0)
  set_tests_properties(${name} PROPERTIES COST ${cost} TIMEOUT 900 ENVIRONMENT "${defaults};${test_WITH}" LABELS "${test_LABELS}"
                                          FAIL_REGULAR_EXPRESSION "test cases: +0 ")
endfunction()

wavecl_test_program(wavecl-tests main.cpp)
foreach(folder device program schedule memory launch tune algorithms kernels cli fuzz)
  wavecl_sources(wavecl-tests ${folder} *_test.cpp)
endforeach()
target_link_libraries(wavecl-tests PRIVATE wavecl-cli)
add_dependencies(wavecl-tests wavecl-command)
if(CUDA_OCCUPANCY_DIR)
  target_include_directories(wavecl-tests SYSTEM PRIVATE ${CUDA_OCCUPANCY_DIR})
endif()

set(suite $<TARGET_FILE:wavecl-tests>)
set(on_cpu WAVECL_DEVICE=cpu)
wavecl_test(host 15 RUN ${suite} -ts=host,tracker LABELS quick)
wavecl_test(oracle 10 RUN ${suite} -ts=oracle LABELS quick)
wavecl_test(runtime 40 RUN ${suite} -ts=runtime LABELS quick)
wavecl_test(runtime-emulated 40 RUN ${suite} -ts=runtime WITH ${on_cpu} WAVECL_EMULATE=nvidia LABELS quick)
wavecl_test(two-devices 10 RUN ${suite} -ts=devices WITH "POCL_DEVICES=pthread pthread" LABELS quick)
wavecl_test(command 20 RUN ${suite} -ts=command LABELS quick)
wavecl_test(large 90 RUN ${suite} -ts=large)
set_tests_properties(large PROPERTIES RESOURCE_LOCK memory)
if(CLBLAST_LIBRARY)
  target_link_libraries(wavecl-tests PRIVATE ${CLBLAST_LIBRARY})
  wavecl_test(clblast 10 RUN ${suite} -ts=clblast)
endif()
find_file(ROCM_DEVICE_LIBRARY ocml.bc PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} /opt/rocm PATH_SUFFIXES amdgcn/bitcode)
if(ROCM_DEVICE_LIBRARY)
  wavecl_test(amd-cross-compile 40 RUN ${suite} -ts=amd)
endif()

# The algorithms and the wave layer under one profile. Asking PoCL for a binary compiles each kernel a second time,
# so these run without WaveCL's cache.
function(wavecl_profile_test name cost types emulate)
  if(WAVECL_TEST_MATRIX)
    set(types all)
  endif()
  wavecl_test(algorithms-${name} ${cost} RUN ${suite} -ts=algorithms,wave
              WITH WAVECL_CACHE_LIMIT=0 WAVECL_TEST_TYPES=${types} WAVECL_EMULATE=${emulate} ${ARGN})
endfunction()
wavecl_profile_test(best-device 100 all "")
wavecl_profile_test(nvidia 80 three nvidia ${on_cpu})
# Most of their time is PoCL's compiler, whose optimiser is not the one that a card would use.
set(unoptimised ${on_cpu} POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable)
wavecl_profile_test(amd-cdna 80 three amd-cdna ${unoptimised})
wavecl_profile_test(amd-rdna 50 three amd-rdna ${unoptimised})
wavecl_profile_test(small-gpu 40 one amd-rdna,wave=8,group=128,kernel-group=64,local=24576,progress=0 ${unoptimised})
wavecl_profile_test(groups-of-64 30 one amd-cdna,group=64 ${unoptimised})
wavecl_profile_test(groups-of-12 5 one amd-rdna,wave=16,group=12 ${unoptimised})
wavecl_profile_test(groups-of-1 5 one amd-rdna,wave=16,group=1 ${unoptimised})
if(WAVECL_POCL7)
  set(pocl7 OCL_ICD_VENDORS=${WAVECL_POCL7}/etc/OpenCL/vendors ${on_cpu})
  wavecl_profile_test(sub-groups-32 40 one nvidia ${pocl7})
  wavecl_profile_test(sub-groups-64 40 one amd-cdna ${pocl7})
  wavecl_test(runtime-pocl7 30 RUN ${suite} -ts=runtime WITH ${pocl7})
endif()

if(TARGET wavecl-check)
  wavecl_test(check 20 RUN ${suite} -ts=check)
  wavecl_test(own-kernels-have-no-faults 90 RUN wavecl-command check --max-steps 1000000000 -- ${suite} -ts=algorithms,wave
              WITH WAVECL_TEST_TYPES=one WAVECL_EMULATE=nvidia,group=128)
endif()

wavecl_test_program(wavecl-fault-tests faults/faults_test.cpp faults/shim.cpp)
set_target_properties(wavecl-fault-tests PROPERTIES ENABLE_EXPORTS ON UNITY_BUILD OFF)
# The shim defines the driver's functions with other parameter types.
set_source_files_properties(faults/shim.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
target_link_libraries(wavecl-fault-tests PRIVATE wavecl ${CMAKE_DL_LIBS})
wavecl_test(faults 30 RUN wavecl-fault-tests LABELS quick)

wavecl_test_program(wavecl-endings endings/endings.cpp)
target_link_libraries(wavecl-endings PRIVATE wavecl)
foreach(way fork exit-on-thread launch-on-thread)
  wavecl_test(ending-${way} 3 RUN wavecl-endings ${way})
endforeach()

if(TARGET wavecl_mpi)
  wavecl_test_program(wavecl-mpi-tests mpi/mpi_test.cpp)
  target_link_libraries(wavecl-mpi-tests PRIVATE wavecl::mpi)
  set(mpi_settings OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
                   OMPI_MCA_btl=^tcp OMPI_MCA_oob_tcp_if_include=lo)
  foreach(ranks 1 2 3)
    wavecl_test(mpi-${ranks} 10 RUN ${MPIEXEC_EXECUTABLE} -n ${ranks} $<TARGET_FILE:wavecl-mpi-tests> -tse=large
                WITH ${mpi_settings} "POCL_DEVICES=pthread pthread" WAVECL_MPI_PATIENCE=0.2)
  endforeach()
  wavecl_test(mpi-large 15 RUN ${MPIEXEC_EXECUTABLE} -n 2 $<TARGET_FILE:wavecl-mpi-tests> -ts=large WITH ${mpi_settings})
  set_tests_properties(mpi-large PROPERTIES RESOURCE_LOCK memory)
  if(TARGET wavecl-heat)
    wavecl_test(heat 10 RUN ${CMAKE_CURRENT_SOURCE_DIR}/mpi/heat.sh ${MPIEXEC_EXECUTABLE} $<TARGET_FILE:wavecl-heat>
                WITH ${mpi_settings})
  endif()
endif()

# The tracker and the engine under ThreadSanitizer, built apart since they need no driver.
if(NOT CMAKE_CXX_FLAGS MATCHES sanitize)
  set(source ${PROJECT_SOURCE_DIR}/host/src)
  file(GLOB engine CONFIGURE_DEPENDS ${source}/schedule/*.cpp)
  list(FILTER engine EXCLUDE REGEX graph.cpp)
  wavecl_test_program(wavecl-tracker-tests main.cpp schedule/hazards_test.cpp schedule/placement_test.cpp ${engine} ${source}/support/driver.cpp
                      ${source}/support/process.cpp ${source}/support/warning.cpp)
  set_target_properties(wavecl-tracker-tests PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
  set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_include_directories(wavecl-tracker-tests PRIVATE ${PROJECT_SOURCE_DIR}/host/include)
  target_compile_options(wavecl-tracker-tests PRIVATE -fsanitize=thread)
  target_link_libraries(wavecl-tracker-tests PRIVATE -fsanitize=thread OpenCL::OpenCL)
  # Older ThreadSanitizers cannot start under the address randomisation of recent kernels.
  wavecl_test(tracker-tsan 5 RUN setarch -R $<TARGET_FILE:wavecl-tracker-tests>)
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  add_executable(wavecl-fuzzer fuzz/fuzzer.cpp)
  wavecl_internal(wavecl-fuzzer)
  target_include_directories(wavecl-fuzzer PRIVATE .)
  target_link_libraries(wavecl-fuzzer PRIVATE wavecl-cli -fsanitize=fuzzer)
endif()
