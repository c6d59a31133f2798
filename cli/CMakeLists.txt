find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(wmpredict ${sources})
target_link_libraries(wmpredict PRIVATE wmpredict_analysis wmpredict_plan wmpredict_calibrate CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(wmpredict PRIVATE WM_VERSION="${PROJECT_VERSION}" WM_TRACER_DIR="${WMPREDICT_TRACER_DIR}"
                           WM_DATA_DIR="${WMPREDICT_DATA_DIR}")
# Parsing and printing take no time to run, but long to optimise.
target_compile_options(wmpredict PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(wmpredict PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_link_libraries(wmpredict PRIVATE wmpredict_exporters wmpredict_study)
install(TARGETS wmpredict RUNTIME_DEPENDENCY_SET wmpredict_libraries RUNTIME DESTINATION bin)

add_custom_command(TARGET wmpredict POST_BUILD VERBATIM
                   COMMAND wmpredict --man-page > wmpredict.1
                   COMMAND wmpredict --bash-completion > wmpredict.bash
                   BYPRODUCTS wmpredict.1 wmpredict.bash)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/wmpredict.1 DESTINATION share/man/man1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/wmpredict.bash DESTINATION share/bash-completion/completions RENAME wmpredict)
