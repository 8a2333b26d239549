find_package(GTest REQUIRED)
find_package(OpenCL REQUIRED)
find_package(Qt6 REQUIRED COMPONENTS Test)
include(GoogleTest)

file(GLOB_RECURSE support_sources CONFIGURE_DEPENDS support/*.cpp)
list(FILTER support_sources EXCLUDE REGEX /window_driver[.]cpp$)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC session PRIVATE OpenCL::OpenCL)
target_compile_definitions(test_support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                               PROGRAM_PATH="$<TARGET_FILE:loopwright>")
target_precompile_headers(test_support REUSE_FROM model)

add_library(window_driver STATIC support/window_driver.cpp)
target_link_libraries(window_driver PUBLIC test_support app Qt6::Test)
target_precompile_headers(window_driver REUSE_FROM views)

# Builds the test program `name` from the sources that match the patterns in ARGN, at any depth.
function(add_test_program name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE GTest::gmock GTest::gtest)
  target_compile_options(${name} PRIVATE -O1) # The run time is spent in the code under test.
  add_dependencies(${name} loopwright)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 600 LABELS ${name})
endfunction()

# Links neither the views nor the window. The command line is tested by running the program, and
# Qt Gui only decodes the images that it renders.
add_test_program(loopwright-tests model/*.cpp codegen/*.cpp app/session/*.cpp app/cli/*.cpp
                 peers/*.cpp fuzz/entries.cpp fuzz/*_test.cpp)
target_link_libraries(loopwright-tests PRIVATE test_support Qt6::Gui GTest::gtest_main)
precompile(loopwright-tests <gmock/gmock.h> <isl/cpp.h> <nlohmann/json.hpp>)
# Each unit instantiates GoogleTest's templates again, so a unit is a whole top-level directory.
set_target_properties(loopwright-tests PROPERTIES UNITY_BUILD_MODE GROUP)
get_target_property(test_sources loopwright-tests SOURCES)
foreach(source IN LISTS test_sources)
  cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE relative_path)
  string(REGEX MATCH "^[^/]+" group ${relative_path})
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()

add_test_program(loopwright-gui-tests views/*.cpp app/window/*.cpp)
target_link_libraries(loopwright-gui-tests PRIVATE window_driver)
precompile(loopwright-gui-tests <QApplication> <gmock/gmock.h> <nlohmann/json.hpp>)

# Built by scripts/fuzz, with sanitizers.
add_executable(loopwright-fuzz EXCLUDE_FROM_ALL fuzz/main.cpp fuzz/entries.cpp fuzz/mutator.cpp)
target_link_libraries(loopwright-fuzz PRIVATE model protocol -fsanitize=fuzzer)
target_compile_definitions(loopwright-fuzz PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")

file(GLOB bench_sources CONFIGURE_DEPENDS bench/*.cpp)
add_executable(loopwright-bench ${bench_sources})
target_link_libraries(loopwright-bench PRIVATE window_driver)
add_dependencies(loopwright-bench loopwright)

# Like the worker, the runner links LLVM and so must not link the system's isl.
add_executable(loopwright-peer-runner bench/peers/runner/main.cpp
                                      ${PROJECT_SOURCE_DIR}/codegen/worker/buffer.cpp)
target_include_directories(loopwright-peer-runner SYSTEM PRIVATE ${LOOPWRIGHT_LLVM_ROOT}/include)
target_link_libraries(loopwright-peer-runner PRIVATE protocol ${LLVM_LIBRARY})

file(GLOB peers_sources CONFIGURE_DEPENDS bench/peers/*.cpp)
add_executable(loopwright-peers ${peers_sources})
target_link_libraries(loopwright-peers PRIVATE test_support CLI11::CLI11)
target_compile_options(loopwright-peers PRIVATE -O1) # Only the runner is timed.
target_compile_definitions(loopwright-peers PRIVATE
                           RUNNER_PATH="$<TARGET_FILE:loopwright-peer-runner>")
add_dependencies(loopwright-peers loopwright loopwright-peer-runner)
add_dependencies(loopwright-tests loopwright-peers)

# In a build with `sanitizer`, links sanitizers/SANITIZER.cpp into every program that uses `library`.
# ARGN lists the libraries whose headers it includes.
function(add_sanitizer_support sanitizer library)
  add_library(${sanitizer}_support OBJECT EXCLUDE_FROM_ALL sanitizers/${sanitizer}.cpp)
  target_link_libraries(${sanitizer}_support PRIVATE ${ARGN})
  if(CMAKE_CXX_FLAGS MATCHES -fsanitize=${sanitizer})
    target_link_libraries(${library} INTERFACE $<TARGET_OBJECTS:${sanitizer}_support>)
  endif()
endfunction()
add_sanitizer_support(address model PkgConfig::isl)
add_sanitizer_support(thread protocol Qt6::Core)
