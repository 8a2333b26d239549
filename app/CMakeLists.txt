add_subdirectory(frontends)

# The logic that the command line and the window share. Does not link Qt Widgets.
file(GLOB session_sources CONFIGURE_DEPENDS session/*.cpp)
add_library(session STATIC ${session_sources})
target_link_libraries(session PUBLIC generation PRIVATE ZLIB::ZLIB)
target_compile_definitions(session PUBLIC LOOPWRIGHT_VERSION="${PROJECT_VERSION}")
target_precompile_headers(session REUSE_FROM model)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cli/*.cpp window/*.cpp window/*.h)
add_library(app STATIC ${sources})
set_target_properties(app PROPERTIES AUTOMOC ON)
target_link_libraries(app PUBLIC session views PRIVATE CLI11::CLI11)
group_unity_by_directory(app)
merge_unity_groups(window window window/dialogs window/document window/presenters)
target_precompile_headers(app REUSE_FROM views)

file(GLOB_RECURSE resources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/*)
qt_add_resources(app resources PREFIX / BASE ${PROJECT_SOURCE_DIR}/resources FILES ${resources})
file(GLOB_RECURSE manual CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*)
qt_add_resources(app manual PREFIX / BASE ${PROJECT_SOURCE_DIR} FILES ${manual})

add_executable(loopwright main.cpp)
target_link_libraries(loopwright PRIVATE app)
add_dependencies(loopwright loopwright-worker)
