# Shared by the program and its worker. Uses neither isl nor LLVM.
file(GLOB protocol_sources CONFIGURE_DEPENDS protocol/*.cpp)
add_library(protocol STATIC ${protocol_sources})
target_link_libraries(protocol PUBLIC support nlohmann_json::nlohmann_json Qt6::Core)

file(GLOB sources CONFIGURE_DEPENDS
     tasks/*.cpp c/*.cpp loops/*.cpp measurement/*.cpp search/*.cpp memory/*.cpp)
add_library(generation STATIC ${sources}) # CMake reserves the target name `codegen`.
target_link_libraries(generation PUBLIC model protocol PRIVATE PkgConfig::hwloc)
group_unity_by_directory(generation)
target_precompile_headers(generation REUSE_FROM model)

find_library(OMP_LIBRARY omp PATHS ${LOOPWRIGHT_LLVM_ROOT}/lib REQUIRED NO_DEFAULT_PATH)

file(GLOB worker_sources CONFIGURE_DEPENDS worker/*.cpp)
add_executable(loopwright-worker ${worker_sources})
target_include_directories(loopwright-worker SYSTEM PRIVATE ${LOOPWRIGHT_LLVM_ROOT}/include)
target_compile_definitions(loopwright-worker PRIVATE QT_NO_KEYWORDS) # LLVM has `emit` and `slots`.
target_link_libraries(loopwright-worker PRIVATE protocol ${CLANG_LIBRARY} ${LLVM_LIBRARY}
                                                ${OMP_LIBRARY} Threads::Threads)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64) # Only generated code calls libmvec.
  target_link_libraries(loopwright-worker PRIVATE -Wl,--no-as-needed mvec)
endif()
