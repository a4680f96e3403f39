# The layer has OpenCL's functions of its own, which lead to what is below it, so it needs no loader.
wavecl_module(layer)
wavecl_sources(wavecl-layer layer *.cpp)
target_link_libraries(wavecl-layer PRIVATE wavecl-cli)
target_link_options(wavecl-layer PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map LINKER:--as-needed
                                         LINKER:-z,nodelete)

wavecl_preloaded_module(preload layer/preload/preload.cpp)
target_include_directories(wavecl-preload SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
foreach(target wavecl-layer wavecl-preload)
  target_compile_definitions(${target} PRIVATE CL_USE_DEPRECATED_OPENCL_2_0_APIS CL_USE_DEPRECATED_OPENCL_2_2_APIS)
endforeach()
