# Small programs that the integration tests run under the tracer.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "-Wall;-Wextra;-O2;-g;$<$<BOOL:${WMPREDICT_WERROR}>:-Werror>" LINK_OPTIONS "")
find_package(PkgConfig REQUIRED)
pkg_check_modules(OPEN_MPI REQUIRED IMPORTED_TARGET ompi-c)
find_package(OpenMP REQUIRED COMPONENTS C)

# add_test_program(NAME SOURCE [LIBRARY...])
function(add_test_program name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

add_test_program(talk talk.c PkgConfig::OPEN_MPI)
add_executable(collective_peers EXCLUDE_FROM_ALL ../benchmarks/collective_peers.cpp)
target_link_libraries(collective_peers PRIVATE wmpredict_system PkgConfig::OPEN_MPI ${CMAKE_DL_LIBS})
add_executable(ping_pong EXCLUDE_FROM_ALL ../benchmarks/ping_pong.c)
target_link_libraries(ping_pong PRIVATE PkgConfig::OPEN_MPI)
add_library(yield_when_idle MODULE ../benchmarks/yield_when_idle.c)
target_link_libraries(yield_when_idle PRIVATE ${CMAKE_DL_LIBS})
# A test builds it as the tutorial says. This target is for editors and the linter.
add_executable(heat EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/docs/examples/heat.c)
target_link_libraries(heat PRIVATE PkgConfig::OPEN_MPI)
add_library(mpi_tool MODULE mpi_tool.c)
target_link_libraries(mpi_tool PRIVATE PkgConfig::OPEN_MPI)
add_test_program(turns turns.c PkgConfig::OPEN_MPI)
add_test_program(planted planted.c PkgConfig::OPEN_MPI OpenMP::OpenMP_C m)

add_subdirectory(tracer)

add_executable(scorep_archive scorep_archive.c)
target_link_libraries(scorep_archive PRIVATE wmpredict_otf2)
add_subdirectory(scopes)
