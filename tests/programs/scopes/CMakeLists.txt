# Subjects for named scopes, OpenSHMEM and watch. The Fortran one is compiled by its test.
find_package(Threads REQUIRED)
add_compile_options(-fno-optimize-sibling-calls -fno-builtin)
add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/tracer/include)

add_test_program(labelled labelled.c Threads::Threads ${CMAKE_DL_LIBS})
add_test_program(guards guards.cpp ${CMAKE_DL_LIBS})
add_test_program(growing growing.c PkgConfig::OPEN_MPI ${CMAKE_DL_LIBS})
add_test_program(scope_cost ${PROJECT_SOURCE_DIR}/tests/benchmarks/scope_cost.c ${CMAKE_DL_LIBS})

find_library(OSHMEM_LIBRARY oshmem HINTS ${OPEN_MPI_LIBRARY_DIRS} REQUIRED)
add_test_program(symmetric symmetric.c PkgConfig::OPEN_MPI ${OSHMEM_LIBRARY} ${CMAKE_DL_LIBS})
add_library(lookalike SHARED lookalike.c)
add_library(sma SHARED sma.c)
add_test_program(other_shmem other_shmem.c sma)
add_test_program(not_shmem not_shmem.c lookalike)

add_test_program(flood flood.cpp)
