# The package is put together in python/ of the build folder, with the layout that the wheel has.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(wavecl-python NB_SUPPRESS_WARNINGS)
wavecl_sources(wavecl-python . *.cpp)
wavecl_internal(wavecl-python)
target_link_libraries(wavecl-python PRIVATE wavecl-whole)
# Another copy of WaveCL may be in the process, as the layer of `wavecl adapt`.
target_link_options(wavecl-python PRIVATE LINKER:--exclude-libs,ALL)
set(package ${PROJECT_BINARY_DIR}/python/wavecl)
set_target_properties(wavecl-python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH "")

file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/wavecl wavecl/*.py wavecl/*.pyi wavecl/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(file IN LISTS files)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/wavecl/${file} ${package}/${file} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS wavecl-python LIBRARY DESTINATION .)
  install(FILES _wavecl_command.py DESTINATION ${SKBUILD_PLATLIB_DIR})
endif()
