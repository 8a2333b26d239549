cmake_minimum_required(VERSION 4.4)
project(Loopwright VERSION 0.2.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_AUTOGEN_ORIGIN_DEPENDS OFF) # moc need not wait for the libraries.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(CMAKE_UNITY_BUILD "Compile the files of each directory as one unit" ON)
option(BUILD_TESTING "Build the tests and the benchmarks" ON)
option(LOOPWRIGHT_WERROR "Treat compiler warnings as errors" OFF)
set(LOOPWRIGHT_LLVM_ROOT /usr/lib/llvm-22 CACHE PATH "Where LLVM and Clang 22 are installed")

include(CheckSourceCompiles)
check_source_compiles(CXX "#include <version>\nstatic_assert(_GLIBCXX_RELEASE >= 16);\nint main() {}"
                      LOOPWRIGHT_HAS_GCC_16)
if(NOT LOOPWRIGHT_HAS_GCC_16)
  message(FATAL_ERROR "Loopwright needs GCC 16 or later, or Clang with its standard library.")
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(Qt6 6.4 REQUIRED COMPONENTS Core Widgets Svg)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(CLI11 2.1 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(GIF REQUIRED)
find_path(DTL_INCLUDE_DIRECTORY dtl/dtl.hpp REQUIRED)
find_path(LOOPWRIGHT_ICON_DIRECTORY bootstrap.svg PATHS /usr/share/bootstrap-icons/svg REQUIRED)
pkg_check_modules(isl REQUIRED IMPORTED_TARGET isl>=0.25)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)
pkg_check_modules(graphviz REQUIRED IMPORTED_TARGET libgvc libcgraph)
find_library(LLVM_LIBRARY LLVM-22 PATHS ${LOOPWRIGHT_LLVM_ROOT}/lib REQUIRED NO_DEFAULT_PATH)
find_library(CLANG_LIBRARY clang-cpp PATHS ${LOOPWRIGHT_LLVM_ROOT}/lib REQUIRED NO_DEFAULT_PATH)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    $<$<BOOL:${LOOPWRIGHT_WERROR}>:-Werror>)
# GCC wrongly assumes that a view such as JsonField owns the object that its methods return.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-dangling-reference>)
add_compile_definitions(QT_NO_FOREACH) # isl has methods named foreach.
# JSON holds enumerators by name, so converting one to its ordinal must not compile.
add_compile_definitions(JSON_DISABLE_ENUM_SERIALIZATION=1)
include_directories(${PROJECT_SOURCE_DIR})

# Parsing other projects' headers would otherwise take a third of the build and of the lint.
function(precompile target)
  target_precompile_headers(${target} PRIVATE <algorithm> <chrono> <filesystem> <functional> <map>
                            <ranges> <set> <sstream> <fmt/core.h> ${ARGN})
  # ccache cannot cache a precompiled header that contains a timestamp.
  target_compile_options(${target} PRIVATE
                         "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endfunction()

# Compiles the sources of each directory as one translation unit. They then share their template
# instantiations, which saves two thirds of the time, but must not define the same name twice.
function(group_unity_by_directory target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH directory)
    cmake_path(GET directory FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Puts the sources of the directories in ARGN into the one translation unit `group`. Each unit has
# a fixed cost of several seconds, which dominates for a small directory.
function(merge_unity_groups group)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
endfunction()

add_subdirectory(model)
add_subdirectory(codegen)
add_subdirectory(views)
add_subdirectory(app)
add_dependencies(loopwright frontends)
add_subdirectory(packaging)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
