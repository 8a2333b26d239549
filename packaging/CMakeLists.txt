include(GNUInstallDirs)

# The program looks for its worker and its front ends in its own directory, so they are installed together.
set(private_directory ${CMAKE_INSTALL_LIBEXECDIR}/loopwright)
get_target_property(frontends frontends MANUALLY_ADDED_DEPENDENCIES)
set_target_properties(loopwright loopwright-worker ${frontends} PROPERTIES
                      INSTALL_RPATH "$ORIGIN;${LOOPWRIGHT_LLVM_ROOT}/lib")
install(TARGETS loopwright loopwright-worker ${frontends} DESTINATION ${private_directory})

# Debian 12's own C++ library is older than the one that the programs are built against.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.so.6
                OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
file(REAL_PATH ${runtime} runtime)
install(FILES ${runtime} DESTINATION ${private_directory} RENAME libstdc++.so.6)

file(RELATIVE_PATH program ${CMAKE_INSTALL_FULL_BINDIR}
     ${CMAKE_INSTALL_FULL_LIBEXECDIR}/loopwright/loopwright)
file(CREATE_LINK ${program} ${CMAKE_CURRENT_BINARY_DIR}/loopwright SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/loopwright TYPE BIN)

set(data_directory ${CMAKE_INSTALL_DATADIR})
install(FILES loopwright.desktop DESTINATION ${data_directory}/applications)
install(FILES loopwright.xml DESTINATION ${data_directory}/mime/packages)
install(FILES ${PROJECT_SOURCE_DIR}/resources/loopwright.svg
        DESTINATION ${data_directory}/icons/hicolor/scalable/apps)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/resources/examples DESTINATION ${data_directory}/loopwright)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
        DESTINATION ${data_directory}/doc/loopwright)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${data_directory}/doc/loopwright)
# The program embeds Bootstrap Icons, whose licence requires this notice.
install(FILES ${LOOPWRIGHT_ICON_DIRECTORY}/../../doc/bootstrap-icons/copyright
        DESTINATION ${data_directory}/doc/loopwright RENAME bootstrap-icons.copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME loopwright)
set(CPACK_PACKAGE_CONTACT "The Loopwright maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "explore, check and measure loop schedules")
set(CPACK_PACKAGE_DESCRIPTION
    "Open a loop nest, drag its loops into a new order, see whether that is legal,
and get a measured, output-checked speedup. Export the result as C, or for the
compiler that it came from.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Dependencies that dpkg-shlibdeps cannot find: the headers that C files include, and a font for `render`.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-22, fonts-dejavu-core")
# Their triggers register the desktop entry, the icon and the file types.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "desktop-file-utils, hicolor-icon-theme, shared-mime-info")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS qt6-wayland)
include(CPack)
