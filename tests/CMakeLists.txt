find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests PRIVATE wmpredict_base GTest::gmock GTest::gtest_main)
target_compile_definitions(unit_tests PRIVATE WM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(unit_tests PRIVATE -O0)
gtest_discover_tests(unit_tests PROPERTIES LABELS unit)
