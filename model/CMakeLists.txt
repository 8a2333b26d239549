# The part of support/ that every program uses.
set(support_sources support/diagnostic.cpp support/errors.cpp support/text.cpp)
add_library(support STATIC ${support_sources})
target_link_libraries(support PUBLIC fmt::fmt)

# Routine and its JSON form, which the front ends share with the model. Uses neither isl nor LLVM.
set(routine_sources support/json_input.cpp expression/c_text.cpp expression/expression.cpp
                    expression/polynomial.cpp formats/polly/lifted_line.cpp
                    lifting/routine.cpp lifting/routine_json.cpp)
add_library(routine STATIC ${routine_sources})
target_link_libraries(routine PUBLIC support nlohmann_json::nlohmann_json)

# Compiles in the option table from Clang's headers, but links no LLVM library.
set(flag_filter_sources formats/compile_commands/driver_options.cpp
                        formats/compile_commands/flag_filter.cpp)
add_library(flag_filter STATIC ${flag_filter_sources})
target_include_directories(flag_filter SYSTEM PRIVATE ${LOOPWRIGHT_LLVM_ROOT}/include)
target_compile_definitions(flag_filter PRIVATE LLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING=1)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(REMOVE_ITEM sources ${support_sources} ${routine_sources} ${flag_filter_sources})
add_library(model STATIC ${sources})
target_link_libraries(model PUBLIC routine flag_filter PkgConfig::isl Threads::Threads)
group_unity_by_directory(model)
merge_unity_groups(kernel support expression polyhedral kernel)
merge_unity_groups(reports vectorization history reports)
merge_unity_groups(formats formats formats/common formats/compile_commands)
precompile(model <isl/cpp.h> <nlohmann/json.hpp>)
