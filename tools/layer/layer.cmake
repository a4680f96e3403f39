# The layer has OpenCL's functions of its own, which lead to the drivers, so it needs no loader.
wavecl_module(layer)
foreach(part core profile capture adapt cache memory start)
  wavecl_sources(wavecl-layer layer/${part} *.cpp)
endforeach()
target_link_libraries(wavecl-layer PRIVATE wavecl-exchange)
target_link_options(wavecl-layer PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map LINKER:--as-needed
                                         LINKER:--gc-sections)
target_compile_definitions(wavecl-layer PRIVATE CL_USE_DEPRECATED_OPENCL_2_0_APIS CL_USE_DEPRECATED_OPENCL_2_2_APIS)

wavecl_preloaded_module(preload layer/preload/preload.cpp)
target_compile_options(wavecl-preload PRIVATE -O2 -foptimize-sibling-calls -fno-exceptions)
