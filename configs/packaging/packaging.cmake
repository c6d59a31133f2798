# The module file, the bundled libraries, and CPack's .deb and tarball.
option(WMPREDICT_BUNDLE "Install the libraries that the program needs with it, all but glibc" OFF)

install(FILES ${CMAKE_CURRENT_LIST_DIR}/modulefile DESTINATION share/modulefiles/wmpredict RENAME ${PROJECT_VERSION})

if(WMPREDICT_BUNDLE)
  set(bundle_dir ${WMPREDICT_TRACER_DIR}/bundled)
  set_target_properties(wmpredict PROPERTIES INSTALL_RPATH "$ORIGIN/../${bundle_dir}")
  set_target_properties(wmpredict_tracer PROPERTIES INSTALL_RPATH "$ORIGIN")
  # conda's compiler adds the path of its own libraries to whatever it links.
  set_target_properties(wmpredict wmpredict_tracer PROPERTIES INSTALL_REMOVE_ENVIRONMENT_RPATH ON)
  # Unlike a RUNPATH, an RPATH wins over the older libraries that modules put on LD_LIBRARY_PATH.
  target_link_options(wmpredict PRIVATE LINKER:--disable-new-dtags)
  if(POLICY CMP0207)  # Or the install script warns of each doubled slash in conda's search paths.
    install(CODE "cmake_policy(SET CMP0207 NEW)")
  endif()
  install(RUNTIME_DEPENDENCY_SET wmpredict_libraries DESTINATION ${bundle_dir}
          PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so")
  # The MPI module belongs to this machine's MPI, and the static libraries to the compiler that made them.
  set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};wmpredict;Unspecified;/")
endif()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME wmpredict-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The wmpredict authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "It traces an unmodified program, or reads old job records, and predicts the\npeak memory and MPI buffer overhead of a larger job on an InfiniBand system.")
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_SOURCE_GENERATOR "")
include(CPack)
