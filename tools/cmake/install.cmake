include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/wavecl)

install(TARGETS wavecl EXPORT wavecl-targets)
install(EXPORT wavecl-targets NAMESPACE wavecl:: DESTINATION ${package_dir})
if(TARGET wavecl_mpi)
  install(TARGETS wavecl_mpi EXPORT wavecl-mpi-targets)
  install(EXPORT wavecl-mpi-targets NAMESPACE wavecl:: DESTINATION ${package_dir})
endif()
install(DIRECTORY host/include/ TYPE INCLUDE)
install(DIRECTORY kernels DESTINATION ${CMAKE_INSTALL_DATADIR}/wavecl)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

write_basic_package_version_file(wavecl-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES tools/cmake/wavecl-config.cmake tools/cmake/wavecl-embed.cmake ${PROJECT_BINARY_DIR}/wavecl-config-version.cmake
        DESTINATION ${package_dir})

# The paths in the pkg-config file are relative to it, so the installation can move.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(tools/cmake/wavecl.pc.in wavecl.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/wavecl.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
